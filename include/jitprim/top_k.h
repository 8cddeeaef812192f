/* The first few items of an order. jitprim.h has the rules that all primitives keep. */
#ifndef JITPRIM_TOP_K_H
#define JITPRIM_TOP_K_H

#include "sort.h"

JP_BEGIN_DECLS

enum { JP_KIND_top_k = 22 };

/* The first k items that jp_sort would give: the least, or with `descending` the greatest. Of keys
 * that tie the earliest are taken, and NaNs count as the greatest. Set the outputs that you want.
 * If `less` is no strict weak order, it gives as many different items, but any.
 *
 * keys_out, values_out and indices have room for k items a segment, and segment s goes to s * k.
 * Where there are fewer than k, the other indices are -1, which in an unsigned type is its greatest
 * value, and the other keys and values are left as they were. It does not work in place.
 *
 * The keys are read about once, whatever they are and for any k, and only the first k are sorted.
 * With `less`, or keys that compare by more than 128 bits, it is a merge sort that stops at k, and
 * takes the scratch of a sort.
 *
 *     JP_ARGS(top_k, .keys = JP_ARRAY(JP_BF16, d_logits), .indices = JP_ARRAY(JP_I32, d_tokens),
 *             .n = rows * columns, .k = 50,
 *             .segments = JP_SEGMENTS(.count = rows, .length = columns), .descending = 1)
 */
typedef struct jp_top_k_args {
    uint32_t size, kind;
    jp_view keys;
    jp_view keys_out;
    jp_view values; /* optional; with values_out, they go where their keys do */
    jp_view values_out;
    jp_view indices; /* where each key came from; 32- or 64-bit integers that can hold n - 1 */
    jp_view count;   /* output: how many were found, one a segment; 32- or 64-bit integers */
    int64_t n;
    jp_view n_device;
    int64_t k;                   /* required: 0 takes no item */
    const jp_segments *segments; /* optional: choose from each on its own */
    const jp_code *less;         /* these four are as in jp_sort */
    const jp_key_fields *fields;
    const jp_bit_range *bits;
    uint32_t descending;
    /* Non-zero: the same items in any order, which is faster and may differ from run to run. */
    uint32_t unordered;
    const jp_comm *comm; /* optional: the input is spread over ranks; see comm.h */
} jp_top_k_args;

JP_API jp_status jp_top_k(jp_queue *queue, const jp_top_k_args *args);

JP_END_DECLS
#endif
