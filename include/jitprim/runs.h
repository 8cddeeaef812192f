/* Primitives on runs of equal keys. jitprim.h has the rules that all of them keep.
 *
 * A run starts at position 0, and wherever `equal` fails for a = keys[i - 1] and b = keys[i].
 * Without `equal` keys are compared with ==, so each NaN is a run of its own and -0 joins +0;
 * struct keys need one. The key of a run is its first, bit for bit.
 *
 * Outputs are optional unless marked otherwise. The data decide how many items each gets, and the
 * rest of it is left alone. Counts, starts, lengths and indices are of a 32- or 64-bit integer type
 * that can hold any that `n` allows. A count stays on the device, where it can be the next call's
 * `n_device`.
 */
#ifndef JITPRIM_RUNS_H
#define JITPRIM_RUNS_H

#include "queue.h"
#include "views.h"

JP_BEGIN_DECLS

enum {
    JP_KIND_unique = 9,
    JP_KIND_reduce_by_key = 10,
    JP_KIND_run_length_encode = 11,
    JP_KIND_run_length_decode = 12
};

/* The first key of each run and the value beside it, in one launch and with no scratch. Keys and
 * values both work in place.
 *
 *     JP_ARGS(unique, .keys = JP_ARRAY(JP_U32, d_ids), .keys_out = JP_ARRAY(JP_U32, d_ids), .n = n,
 *             .count = JP_ARRAY(JP_I64, d_count))
 */
typedef struct jp_unique_args {
    uint32_t size, kind;
    jp_view keys, keys_out;
    jp_view values, values_out; /* both or neither */
    int64_t n;
    jp_view n_device;
    const jp_code *equal; /* optional */
    jp_view count;        /* output: the number of runs */
} jp_unique_args;

JP_API jp_status jp_unique(jp_queue *queue, const jp_unique_args *args);

/* The key of each run, and the fold of the values beside it: init op v[0] op v[1] op ... It takes
 * one launch and no scratch. No output may overlap an input.
 *
 *     JP_ARGS(reduce_by_key, .keys = JP_ARRAY(JP_I32, d_day), .keys_out = JP_ARRAY(JP_I32, d_days),
 *             .values = JP_ARRAY(JP_F32, d_rain), .values_out = JP_ARRAY(JP_F32, d_sums), .n = n,
 *             .op = JP_SUM, .count = JP_ARRAY(JP_I64, d_count))
 */
typedef struct jp_reduce_by_key_args {
    uint32_t size, kind;
    jp_view keys, keys_out;
    jp_view values, values_out; /* both required */
    int64_t n;
    jp_view n_device;
    const jp_code *op;
    jp_view init;         /* optional; one value, which enters each run once */
    const jp_type *acc;   /* optional */
    const jp_code *equal; /* optional */
    jp_view count;        /* output: the number of runs */
} jp_reduce_by_key_args;

JP_API jp_status jp_reduce_by_key(jp_queue *queue, const jp_reduce_by_key_args *args);

/* The key, the first position and the length of each run, in one launch and with no scratch. No
 * output may overlap an input. */
typedef struct jp_run_length_encode_args {
    uint32_t size, kind;
    jp_view keys, keys_out;
    jp_view starts, lengths; /* outputs */
    int64_t n;
    jp_view n_device;
    const jp_code *equal;  /* optional */
    jp_view count;         /* output: the number of runs that were written */
    uint32_t repeats_only; /* non-zero: leave out the runs of one item */
    uint32_t reserved;
} jp_run_length_encode_args;

JP_API jp_status jp_run_length_encode(jp_queue *queue, const jp_run_length_encode_args *args);

/* The inverse: writes keys[r] lengths[r] times, for each of `n` runs in turn, and stops at
 * `capacity` items. A negative length counts as 0. The work is spread evenly whatever the lengths.
 * Writing items takes two launches and 4 bytes of scratch a run, or 8 for a capacity over 2^31. No
 * output may overlap an input.
 *
 *     JP_ARGS(run_length_decode, .keys = JP_ARRAY(JP_U8, d_colours),
 *             .keys_out = JP_ARRAY(JP_U8, d_pixels), .lengths = JP_ARRAY(JP_I32, d_lengths),
 *             .n = runs, .capacity = pixels)
 */
typedef struct jp_run_length_decode_args {
    uint32_t size, kind;
    jp_view keys, keys_out; /* both or neither */
    jp_view lengths;
    int64_t n; /* of runs */
    jp_view n_device;
    int64_t capacity; /* required: the room in `keys_out` and `indices`; 0 writes no item */
    jp_view indices;  /* output: the number of the run that each item comes from */
    jp_view count;    /* output: the number of items written, at most `capacity` */
    jp_view total;    /* output: the sum of the lengths, or its type's greatest value if less */
} jp_run_length_decode_args;

JP_API jp_status jp_run_length_decode(jp_queue *queue, const jp_run_length_decode_args *args);

JP_END_DECLS
#endif
