/* Primitives that treat each position on its own. jitprim.h has the rules that all of them keep. */
#ifndef JITPRIM_TRANSFORM_H
#define JITPRIM_TRANSFORM_H

#include "queue.h"
#include "segments.h"

JP_BEGIN_DECLS

enum { JP_KIND_transform = 1, JP_KIND_for_each = 2, JP_KIND_adjacent_difference = 3 };

/* out[i] = in[i] for each i below the count. The views do the computing, so this is also fill,
 * sequence, convert, zip, gather, scatter and reverse. It works in place, from a column too.
 *
 *     JP_ARGS(transform, .in = JP_COMPUTED(JP_F32, JP_CODE("2 * x", JP_COLUMN("x", JP_F32, d_x))),
 *             .out = JP_ARRAY(JP_F32, d_x), .n = n)
 *
 * With `op`, out[i] is what that gives for x = in[i]. It is not run where `where` is false.
 */
typedef struct jp_transform_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out;
    int64_t n;
    jp_view n_device;
    const jp_code *where; /* optional predicate of x = in[i]; where false, out[i] is left alone */
    const jp_code *op;    /* optional; of x = in[i] and i, giving the output's type */
} jp_transform_args;

JP_API jp_status jp_transform(jp_queue *queue, const jp_transform_args *args);

/* Runs the statement `body` once for each i below the count, in no promised order. Its tables are
 * writable. For an extent of several dimensions give `rank` and `extent` in place of `n`: `i`
 * counts through the extent, and i0 to i3 are its int64_t coordinates (0 past the rank).
 *
 *     JP_ARGS(for_each, .body = JP_CODE("m[i] = i0 == i1", JP_TABLE("m", JP_F32, d_m)),
 *             .rank = 2, .extent = {rows, columns})
 */
typedef struct jp_for_each_args {
    uint32_t size, kind;
    const jp_code *body;
    int64_t n;
    jp_view n_device;      /* bounds i, with an extent too */
    uint32_t rank;         /* 1 to 4; 0 for plain `n` */
    uint32_t column_major; /* non-zero: i0 varies fastest, not the last coordinate */
    int64_t extent[4];
} jp_for_each_args;

JP_API jp_status jp_for_each(jp_queue *queue, const jp_for_each_args *args);

/* out[i] = op(in[i], in[i - 1]), and the first item is copied. With `right` it is
 * op(in[i], in[i + 1]), and the last item is copied. It works in place. The default operator
 * subtracts in the common type of input and output, and exactly for integers that become floats.
 *
 * With `segments`, which are given by offsets or a length, that holds within each. In place it then
 * takes scratch for a copy of the input. */
typedef struct jp_adjacent_difference_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out;
    int64_t n;
    jp_view n_device;
    const jp_code *op; /* a and b have the input's type, the result the output's; default a - b */
    uint32_t right;
    uint32_t reserved;
    const jp_segments *segments; /* optional */
} jp_adjacent_difference_args;

JP_API jp_status jp_adjacent_difference(jp_queue *queue, const jp_adjacent_difference_args *args);

JP_END_DECLS
#endif
