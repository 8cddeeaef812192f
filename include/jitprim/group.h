/* Primitives on keys in any order. jitprim.h has the rules that all of them keep.
 *
 * None uses a float atomic or needs a hint of how many groups there are. A fold takes its own values
 * alone, in their order unless the operator is built in or JP_COMMUTATIVE. Counts and positions are
 * of a 32- or 64-bit integer type that can hold any that the call allows, and -1 wraps if that is
 * unsigned. A count stays on the device, where it can be the next call's `n_device`.
 */
#ifndef JITPRIM_GROUP_H
#define JITPRIM_GROUP_H

#include "sort.h"

JP_BEGIN_DECLS

enum { JP_KIND_reduce_by_index = 25, JP_KIND_group_by = 26, JP_KIND_join = 27 };

/* out[j] = init op the values whose index is j, for each j below `bins`: a scatter-add with any
 * operator. A bin with no values follows the rule for empty input. An index outside [0, bins) is bad
 * data, see jp_wait, unless `drop_outside` is set; either way its value goes into no bin.
 *
 *     JP_ARGS(reduce_by_index, .indices = JP_ARRAY(JP_I64, d_shop), .n = n, .bins = shops,
 *             .values = JP_ARRAY(JP_F32, d_price), .out = JP_ARRAY(JP_F32, d_sales), .op = JP_SUM)
 *
 * With `width` each index has a row of values, and each bin a row of results: out[j * width + c]
 * folds values[i * width + c]. Only `inits` may overlap `out`, and so adds to what is there.
 *
 * Up to about 4000 bins of 4 bytes take one read of the input and a few megabytes of scratch. More
 * bins, rows, and accumulators over 64 bytes also sort the indices. */
typedef struct jp_reduce_by_index_args {
    uint32_t size, kind;
    jp_view indices; /* of any integer type */
    jp_view values;
    jp_view out;
    int64_t n; /* of indices */
    jp_view n_device;
    int64_t bins;        /* required: 0 writes nothing */
    jp_view bins_device; /* is to bins what n_device is to n */
    int64_t width;       /* optional: the items in a row */
    const jp_code *op;
    jp_view init;       /* optional: one value, which enters each result once */
    jp_view inits;      /* optional, in place of `init`: one for each item of `out` */
    const jp_type *acc; /* optional */
    uint32_t drop_outside;
    uint32_t require_results; /* as in jp_reduce_args */
} jp_reduce_by_index_args;

JP_API jp_status jp_reduce_by_index(jp_queue *queue, const jp_reduce_by_index_args *args);

/* A group for each distinct key, in the order of jp_sort with the same `less`, `fields` and
 * `descending`. Keys that tie there are one group: so are all NaNs, and -0 and +0. The key of a group
 * is its first, bit for bit. `less` must be a strict weak order.
 *
 * Set the outputs that you want. All but `groups` need room for as many groups as there are, at most
 * `n`, and the rest of them is left alone. No output may overlap an input. For several folds at once,
 * make the values a struct.
 *
 *     JP_ARGS(group_by, .keys = JP_ARRAY(JP_I64, d_user), .keys_out = JP_ARRAY(JP_I64, d_users),
 *             .values = JP_ARRAY(JP_F32, d_price), .values_out = JP_ARRAY(JP_F32, d_spent), .n = n,
 *             .keep = JP_CODE("day >= 100", JP_COLUMN("day", JP_I32, d_day)), .op = JP_SUM,
 *             .count = JP_ARRAY(JP_I64, d_count))
 *
 * Up to about 200,000 groups are found by hashing, or 900,000 in a long input, and more by a sort, as
 * are all with `less` or with fields of over 128 bits.
 * Scratch is about one copy of the keys and values beyond that sort's. */
typedef struct jp_group_by_args {
    uint32_t size, kind;
    jp_view keys, keys_out;
    jp_view values, values_out; /* both, with `op`, or neither */
    int64_t n;
    jp_view n_device;
    /* Optional: a predicate of x = keys[i] and i. An item that fails it is in no group, though its
     * value may still be read. */
    const jp_code *keep;
    const jp_code *op;
    jp_view init;                /* optional: one value, which enters each group once */
    const jp_type *acc;          /* optional */
    const jp_code *less;         /* optional: whether a goes strictly before b */
    const jp_key_fields *fields; /* optional; not with `less` */
    jp_view counts;              /* output: the number of items in each group */
    jp_view groups;              /* output: for each item the number of its group, or -1 */
    jp_view count;               /* output: the number of groups */
    uint32_t descending;
    /* Non-zero: the groups may come in any order, and in another on each run. The bits of each
     * group's fold stay the same. */
    uint32_t unordered;
    const jp_comm *comm; /* optional: the input is spread over ranks; see comm.h */
} jp_group_by_args;

JP_API jp_status jp_group_by(jp_queue *queue, const jp_group_by_args *args);

enum {
    JP_JOIN_INNER = 0, /* each pair of a left and a right position whose keys are equal */
    JP_JOIN_LEFT = 1,  /* those, and each left position that has no match, paired with -1 */
    JP_JOIN_SEMI = 2,  /* each left position that has a match, once; there are no right_indices */
    JP_JOIN_ANTI = 3   /* each left position that has none; the same */
};

/* The positions of equal keys in two arrays, by left and then by right position. Either side may
 * repeat keys, and the work is spread evenly however often it does. Keys are equal where they tie
 * in jp_sort with the same `less` or `fields`, except that a NaN, in a field too, equals nothing.
 *
 * It writes the first `capacity` results, and leaves the rest of the outputs alone. To size them,
 * call it first for `total` alone. No output may overlap an input.
 *
 *     JP_ARGS(join, .left = JP_ARRAY(JP_I64, d_buyer), .n_left = orders,
 *             .right = JP_ARRAY(JP_I64, d_id), .n_right = customers, .capacity = orders,
 *             .left_indices = JP_ARRAY(JP_I32, d_order), .right_indices = JP_ARRAY(JP_I32, d_customer),
 *             .count = JP_ARRAY(JP_I64, d_count))
 *
 * The right side is sorted and hashed, so put the smaller there. Scratch is 4 bytes for each left
 * key, and about six times the size of each right one. */
typedef struct jp_join_args {
    uint32_t size, kind;
    jp_view left;
    int64_t n_left;
    jp_view n_left_device;
    jp_view right; /* of the type of `left` */
    int64_t n_right;
    jp_view n_right_device;
    int64_t capacity; /* required: the room in each output of positions; 0 writes none */
    jp_view left_indices, right_indices; /* outputs */
    jp_view count;               /* output: the number of results written, at most `capacity` */
    jp_view total;               /* output: how many there are, or its type's greatest if less */
    const jp_code *less;         /* optional: whether a goes strictly before b */
    const jp_key_fields *fields; /* optional; not with `less` */
    uint32_t how;                /* JP_JOIN_ */
    uint32_t unordered;          /* non-zero: the results may come in any order */
} jp_join_args;

JP_API jp_status jp_join(jp_queue *queue, const jp_join_args *args);

JP_END_DECLS
#endif
