/* Primitives that fold items into one. jitprim.h has the rules that all of them keep. */
#ifndef JITPRIM_REDUCE_H
#define JITPRIM_REDUCE_H

#include "comm.h"
#include "queue.h"
#include "segments.h"

JP_BEGIN_DECLS

enum { JP_KIND_reduce = 4, JP_KIND_extrema = 5 };

/* out[0] = init op in[0] op in[1] op ..., in one launch and with no scratch.
 *
 *     JP_ARGS(reduce, .in = JP_ARRAY(JP_F32, d_x), .out = JP_ARRAY(JP_F64, d_sum), .n = n,
 *             .op = JP_SUM)
 *
 * With `segments`, out[s] is the fold of segment s. Each starts from `init`, which `out` must not
 * overlap, or from its own item of `inits`, which may be `out`. segments.h says how the work is
 * shared and when it needs scratch.
 */
typedef struct jp_reduce_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out;
    int64_t n;
    jp_view n_device;
    const jp_segments *segments; /* optional */
    const jp_code *op;
    jp_view init;       /* optional */
    const jp_type *acc; /* optional */
    /* Non-zero: group the items in the same way on every GPU model and on the cpu back end, so that
     * operators made of + - * / and comparisons give the same bits on all of them. */
    uint32_t portable;
    /* Non-zero: a result that would be left alone, for want of items, an initial value and an
     * identity, is bad data instead; see jp_wait. */
    uint32_t require_results;
    const jp_comm *comm; /* optional: the input is spread over ranks; see comm.h */
    jp_view inits; /* optional, with `segments` and in place of `init`: one for each segment */
} jp_reduce_args;

JP_API jp_status jp_reduce(jp_queue *queue, const jp_reduce_args *args);

/* The least and the greatest item and their positions, in one pass: set the outputs that you want.
 * Of items that tie, the first wins. Without `less`, a NaN is both the least and the greatest.
 *
 * Empty input gives the position -1, which in an unsigned type is its greatest value. It gives the
 * identity of JP_MIN or JP_MAX as the value, or with `less` leaves the value as it was.
 *
 * With `segments`, each output has an item for each segment, and positions count from its start. */
typedef struct jp_extrema_args {
    uint32_t size, kind;
    jp_view in;
    jp_view min;
    jp_view min_index; /* of a 32- or 64-bit integer type that can hold any position */
    jp_view max;
    jp_view max_index;
    int64_t n;
    jp_view n_device;
    const jp_segments *segments; /* optional */
    /* Whether a goes strictly before b; needed for structs and complex types. */
    const jp_code *less;
    uint32_t last_max; /* non-zero: of greatest items that tie, the last wins */
    /* Non-zero: a `min` or `max` that would be left as it was is bad data instead; see jp_wait. */
    uint32_t require_results;
    const jp_comm *comm; /* optional: the input is spread over ranks; see comm.h */
} jp_extrema_args;

JP_API jp_status jp_extrema(jp_queue *queue, const jp_extrema_args *args);

JP_END_DECLS
#endif
