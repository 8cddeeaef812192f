/* Primitives that sort items into parts by a test, and keep their order. jitprim.h has the rules
 * that all of them keep.
 *
 * The data decide how many items an output gets, and the rest of it is left alone. It needs room
 * for as many as it gets, which is at most `n`. Counts and indices are of a 32- or 64-bit integer
 * type that can hold any that `n` allows. A count stays on the device, where it can be the
 * `n_device` of the next call.
 */
#ifndef JITPRIM_SELECT_H
#define JITPRIM_SELECT_H

#include "queue.h"
#include "views.h"

JP_BEGIN_DECLS

enum { JP_KIND_select = 7, JP_KIND_partition = 8 };

/* Writes the items that pass a test one after another, in one launch and with no scratch. Set the
 * outputs that you want. It works in place: `out` or `indices` may be the same array as `in`, as
 * `flags` or as a column of their code, and `count` the same as `n_device`.
 *
 *     given            item i passes if
 *     keep             keep holds for x = in[i]
 *     flags            flags[i] is not zero
 *     flags and keep   keep holds for x = flags[i]
 *
 *     JP_ARGS(select, .in = JP_ARRAY(JP_F32, d_x), .out = JP_ARRAY(JP_F32, d_kept), .n = n,
 *             .keep = JP_CODE("x > 0"), .count = JP_ARRAY(JP_I64, d_count))
 */
typedef struct jp_select_args {
    uint32_t size, kind;
    jp_view in; /* may be left out where there are `flags` and no `out` */
    jp_view out;
    int64_t n;
    jp_view n_device;
    jp_view flags;       /* of any number type, or with `keep` of any type */
    const jp_code *keep; /* a predicate of x and i */
    jp_view indices;     /* output: the position in the input of each item that passes */
    jp_view count;       /* output: how many pass */
} jp_select_args;

JP_API jp_status jp_select(jp_queue *queue, const jp_select_args *args);

/* Splits the items into the first part, which passes the test `first`, and the rest. With `second`
 * there is a part between them: the items that pass it and not `first`. `flags` and `first` make a
 * test as in jp_select, and with flags `second` sees them too. Both predicates may be run on any
 * item, and more than once. No output may overlap an input.
 *
 * Give `out` for the parts end to end, which costs a pass to count them. Or give any of
 * `first_out`, `second_out` and `rest_out`, which takes one launch and drops the other parts.
 *
 *     JP_ARGS(partition, .in = JP_ARRAY(JP_I32, d_x), .out = JP_ARRAY(JP_I32, d_sides), .n = n,
 *             .first = JP_CODE("x < pivot", JP_SCALAR("pivot", JP_I32, &pivot)),
 *             .count = JP_ARRAY(JP_I64, d_count))
 */
typedef struct jp_partition_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out;
    jp_view first_out, second_out, rest_out;
    int64_t n;
    jp_view n_device;
    jp_view flags;         /* optional */
    const jp_code *first;  /* a predicate of x and i; optional with `flags` */
    const jp_code *second; /* optional; another */
    jp_view count;         /* optional output: the size of the first part */
    jp_view second_count;  /* optional output: the size of the second part */
    /* Non-zero: the rest goes into `out` backwards from the last position below the count. Two
     * parts then need no counting pass. */
    uint32_t reverse_rest;
    uint32_t reserved;
} jp_partition_args;

JP_API jp_status jp_partition(jp_queue *queue, const jp_partition_args *args);

JP_END_DECLS
#endif
