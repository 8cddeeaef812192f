/* The calls of the cases of whole sorts. */
#ifndef BENCH_SORT_H
#define BENCH_SORT_H

#include "case.h"

static inline jp_status keys(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, sort, .keys = JP_ARRAY(d->type, d->in[0]),
                      .keys_out = JP_ARRAY(d->type, d->out[0]), .n = d->n);
}

static inline jp_status pairs(bench_target *target, const bench_data *d) {
    return BENCH_CALL(
        target, sort, .keys = JP_ARRAY(d->type, d->in[0]), .keys_out = JP_ARRAY(d->type, d->out[0]),
        .values = JP_ARRAY(JP_I32, d->in[1]), .values_out = JP_ARRAY(JP_I32, d->out[1]), .n = d->n);
}

static inline void add_values(bench_data *d) {
    bench_input(d, JP_I32, d->n, "i");
    bench_output(d, JP_I32, d->n);
}

#endif
