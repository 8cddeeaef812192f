/* What both sides of a case see. The peers include nothing else of the harness, so that a change to
 * it does not rebuild them. */
#ifndef BENCH_DATA_H
#define BENCH_DATA_H

#include <stdint.h>

enum { BENCH_MAX_ARRAYS = 8 };

typedef struct bench_data {
    int64_t n;
    int64_t parameter;          /* the case's own, such as a number of bins */
    int64_t count;              /* a second count that the set-up may give, such as of segments */
    const struct jp_type *type; /* the case's item type */
    /* Device arrays, in the order in which the set-up made them. */
    const void *in[BENCH_MAX_ARRAYS];
    void *out[BENCH_MAX_ARRAYS];
} bench_data;

#endif
