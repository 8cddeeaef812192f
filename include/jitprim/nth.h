/* The items at given ranks of an order. jitprim.h has the rules that all primitives keep. */
#ifndef JITPRIM_NTH_H
#define JITPRIM_NTH_H

#include "sort.h"

JP_BEGIN_DECLS

enum { JP_KIND_nth = 24 };

/* The items that jp_sort would put at each of `ranks`: medians, quantiles and splitters. Rank 0 is
 * the first, and rank -1 the last. Each rank gives `k` items in order, its own and those that
 * follow. Set the outputs that you want. It does not work in place.
 *
 * The outputs have room for rank_count * k items a segment, and those of rank j of segment s
 * start at (s * rank_count + j) * k. All segments have the same ranks, unless `ranks` is
 * computed by code that uses `segment`.
 *
 * Empty input is refused, and so is a JP_VALUE rank that no segment can have. Any other rank whose
 * items a segment lacks is bad data; see jp_wait. Its indices are then -1, and its keys and values
 * are left as they were.
 *
 * The keys are read about once, whatever they are, with scratch of a little over one byte a key for
 * each rank. For neighbours, one rank with a larger `k` is faster than several. It takes the time
 * and scratch of a sort for more than 12 ranks, a `k` above about 250, keys that compare by more
 * than 128 bits, or `less`.
 *
 *     int64_t middle = (n - 1) / 2;
 *     JP_ARGS(nth, .keys = JP_ARRAY(JP_F32, d_x), .keys_out = JP_ARRAY(JP_F32, d_median), .n = n,
 *             .ranks = JP_VALUE(&middle), .rank_count = 1)
 */
typedef struct jp_nth_args {
    uint32_t size, kind;
    jp_view keys;
    jp_view keys_out;
    jp_view values; /* optional; with values_out, they go where their keys do */
    jp_view values_out;
    jp_view indices; /* where each key came from; 32- or 64-bit integers that can hold n - 1 */
    int64_t n;
    jp_view n_device;
    jp_view ranks;               /* 32- or 64-bit integers, in any order */
    int64_t rank_count;          /* required */
    int64_t k;                   /* by default 1 */
    const jp_segments *segments; /* optional: choose from each on its own */
    const jp_code *less;         /* these four are as in jp_sort */
    const jp_key_fields *fields;
    const jp_bit_range *bits;
    uint32_t descending;
    uint32_t reserved;
} jp_nth_args;

JP_API jp_status jp_nth(jp_queue *queue, const jp_nth_args *args);

JP_END_DECLS
#endif
