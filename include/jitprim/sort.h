/* Sorting. jitprim.h has the rules that all primitives keep. */
#ifndef JITPRIM_SORT_H
#define JITPRIM_SORT_H

#include "comm.h"
#include "queue.h"
#include "segments.h"
#include "views.h"

JP_BEGIN_DECLS

enum { JP_KIND_sort = 19 };

enum { JP_MAX_KEY_FIELDS = 8 };

/* A part of a key that takes part in its order. */
typedef struct jp_key_field {
    const jp_type *type; /* bool, an integer or a real float */
    uint64_t offset;     /* in bytes, from the start of the key */
    uint32_t descending;
    uint32_t reserved[3];
} jp_key_field;

/* Keys are compared by the first field, ties by the second, and so on. */
typedef struct jp_key_fields {
    const jp_key_field *fields;
    uint64_t count; /* from 1 to JP_MAX_KEY_FIELDS */
    uint64_t reserved[2];
} jp_key_fields;

/* Bits [begin, end) of a key, counted from the least significant. They are those of the unsigned
 * number that has the key's order: the sign bit is inverted, and so are the other bits of a
 * negative float. Fields, of at most 128 bits together, are joined with the first on top. */
typedef struct jp_bit_range {
    int32_t begin, end;
    uint64_t reserved;
} jp_bit_range;

/* A stable sort: keys that tie keep their order, also when descending. Set the outputs that you
 * want. It works in place, and the inputs are otherwise left as they were.
 *
 * Bool, integers and real floats have an order built in, in which -0 ties with +0 and all NaNs tie
 * as the greatest; every bit of a key is kept. Other keys need `fields` or `less`, and `fields` is
 * the faster. There is no need to give `bits` for speed: bytes that are the same in all keys are
 * found on the device and skipped. Scratch is about one copy of the keys and values.
 *
 * `less` is a truth value such as "a < b", not qsort's "a - b": any result but 0 means that a goes
 * first. If it is not a strict weak order, as "a < b" is not among NaNs, the output is still a
 * permutation, with each value beside its key, but in no promised order. The code of a computed
 * output may then run twice for a position. Other segments are not affected.
 *
 *     JP_ARGS(sort, .keys = JP_ARRAY(JP_F32, d_x), .keys_out = JP_ARRAY(JP_F32, d_x), .n = n)
 *
 *     JP_ARGS(sort, .keys = JP_ARRAY(JP_TYPE(Player), d_players),
 *             .indices = JP_ARRAY(JP_I32, d_ranking), .n = n,
 *             .fields = JP_FIELDS(JP_DESCENDING(JP_F32, Player, score),
 *                                 JP_ASCENDING(JP_U8, Player, age)))
 */
typedef struct jp_sort_args {
    uint32_t size, kind;
    jp_view keys;
    jp_view keys_out;
    jp_view values; /* optional; with values_out, they move as their keys do */
    jp_view values_out;
    jp_view indices; /* where each key came from; 32- or 64-bit integers that can hold n - 1 */
    int64_t n;
    jp_view n_device;
    const jp_segments *segments; /* optional: sort each on its own */
    const jp_code *less;         /* optional: whether a goes strictly before b */
    const jp_key_fields *fields; /* optional; not with `less` */
    const jp_bit_range *bits;    /* optional: only these are compared; not with `less` */
    uint32_t descending;         /* non-zero reverses the order, whichever way it is given */
    uint32_t reserved;
    const jp_comm *comm; /* optional: the input is spread over ranks; see comm.h */
} jp_sort_args;

JP_API jp_status jp_sort(jp_queue *queue, const jp_sort_args *args);

JP_END_DECLS

/* Give a `const jp_bit_range *` and a `const jp_key_fields *`. */
#define JP_BITS(begin, end) JP_NEW_(jp_bit_range, begin, end, 0)
#define JP_FIELDS(...)                                                                             \
    JP_NEW_(jp_key_fields, JP_LIST_(jp_key_field, __VA_ARGS__),                                    \
            JP_LENGTH_(jp_key_field, __VA_ARGS__), {0, 0})

#define JP_ASCENDING(type, key_struct, member) JP_KEY_FIELD_(type, offsetof(key_struct, member), 0)
#define JP_DESCENDING(type, key_struct, member) JP_KEY_FIELD_(type, offsetof(key_struct, member), 1)

#define JP_KEY_FIELD_(type, offset, descending)                                                    \
    JP_MAKE_(jp_key_field, type, offset, descending, {0, 0, 0})

#endif
