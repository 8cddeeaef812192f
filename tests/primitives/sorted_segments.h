/* What the tests of the segmented sort, top-k and jp_nth share: keys, orders, segments, and the stable
 * order of a segment found serially. */
#ifndef TEST_SORTED_SEGMENTS_H
#define TEST_SORTED_SEGMENTS_H

#include "support/test.h"

typedef struct Order {
    const jp_type *type;
    const jp_code *less;
    const jp_key_fields *fields;
    const jp_bit_range *bits;
    bool descending;
    /* The host's twin of the three above: -1, 0 or 1. By default compare_numbers. */
    int (*compare)(const jp_type *type, const void *a, const void *b);
} Order;

/* An order of any type with many ties that its items can tell apart. */
#define BY_FIRST_BYTE(key_type)                                                                    \
    (Order) {                                                                                      \
        .type = (key_type), .less = JP_CODE("*(const uint8_t *)&a < *(const uint8_t *)&b"),        \
        .compare = compare_first_bytes                                                             \
    }

static inline int compare_first_bytes(const jp_type *type, const void *a, const void *b) {
    (void)type;
    return compare_numbers(JP_U8, a, b);
}

/* As compare_numbers, which would take most of the time of the large tests. */
static inline int compare_keys(const jp_type *type, const void *a, const void *b) {
    if (type->name[0] != 'u' || type->size != 4)
        return compare_numbers(type, a, b);
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

typedef struct Ranking {
    const Order *order;
    const void *keys;
} Ranking;

static inline int compare_places(const void *a, const void *b, void *context) {
    const Ranking *ranking = context;
    const Order *order = ranking->order;
    int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    int sign = (order->compare ? order->compare
                               : compare_keys)(order->type, item_at(order->type, ranking->keys, i),
                                               item_at(order->type, ranking->keys, j));
    return sign ? (order->descending ? -sign : sign) : (i > j) - (i < j);
}

/* Writes the places of `n` keys in their stable order. */
static inline void argsort_serially(const Order *order, const void *keys, int64_t n,
                                    int64_t *places) {
    for (int64_t i = 0; i < n; i++)
        places[i] = i;
    qsort_r(places, (size_t)n, sizeof *places, compare_places, &(Ranking){order, keys});
}

static inline void copy_item(const jp_type *type, void *to, int64_t i, const void *from,
                             int64_t j) {
    memcpy(item_at(type, to, i), item_at(type, from, j), type->size);
}

enum { RANDOM, RISING, FALLING, ALL_EQUAL, FEW_DISTINCT, SKEWED, DISTRIBUTIONS };

static inline uint32_t *distributed_keys(int64_t distribution, int64_t n) {
    uint32_t *keys = random_items(JP_U32, n);
    for (int64_t i = 0; i < n; i++)
        keys[i] = distribution == RISING         ? (uint32_t)i
                  : distribution == FALLING      ? (uint32_t)(n - i)
                  : distribution == ALL_EQUAL    ? UINT32_MAX
                  : distribution == FEW_DISTINCT ? keys[i] % 5 * 0x01020304
                  : distribution == SKEWED       ? keys[i] >> random_between(0, 31)
                                                 : keys[i];
    return keys;
}

/* Random keys with ties. Floats also have zeros, infinities and NaNs of both signs. */
static inline void *keys_with_ties(const jp_type *type, int64_t n) {
    static const long double special[] = {0.0L, -0.0L, INFINITY, -INFINITY, NAN, -NAN};
    void *keys = random_items(type, n);
    for (int64_t i = 1; i < n; i++) {
        int64_t choice = random_between(0, 40);
        if (choice < LENGTH(special) && kind_of(type) == REAL)
            store_number(type, keys, i, real_number(special[choice]));
        else if (choice > 30)
            copy_item(type, keys, i, keys, random_between(0, i - 1));
    }
    return keys;
}

/* Segments as the host knows them, and as a call is given them. */
typedef struct Layout {
    int64_t n, count;
    int64_t *begins, *ends;
    jp_segments given;
} Layout;

static inline Layout by_offsets(const int64_t *lengths, int64_t count) {
    int64_t *offsets = blank_host(JP_I64, count + 1);
    offsets[0] = random_between(0, 3);
    for (int64_t s = 0; s < count; s++)
        offsets[s + 1] = offsets[s] + lengths[s];
    void *d_offsets = to_device(JP_I64, offsets, count + 1);
    return (Layout){offsets[count] + random_between(0, 3),
                    count,
                    offsets,
                    host_copy(JP_I64, offsets + 1, count),
                    {.count = count, .offsets = JP_ARRAY(JP_I64, d_offsets)}};
}

static inline Layout given_as_ranges(Layout layout) {
    void *begins = convert_items(JP_I32, JP_I64, layout.begins, layout.count);
    void *ends = convert_items(JP_I32, JP_I64, layout.ends, layout.count);
    layout.given =
        (jp_segments){.count = layout.count,
                      .begins = JP_ARRAY(JP_I32, to_device(JP_I32, begins, layout.count)),
                      .ends = JP_ARRAY(JP_I32, to_device(JP_I32, ends, layout.count))};
    return layout;
}

/* In a random order, with gaps. An empty one ends before it begins. */
static inline Layout by_ranges(const int64_t *lengths, int64_t count) {
    Layout layout = {0, count, blank_host(JP_I64, count), blank_host(JP_I64, count)};
    const int32_t *places = random_permutation(count);
    for (int64_t s = 0; s < count; s++) {
        layout.begins[places[s]] = layout.n + random_between(0, 2);
        layout.n = layout.begins[places[s]] + lengths[s];
        layout.ends[places[s]] = lengths[s] ? layout.n : 0;
    }
    return given_as_ranges(layout);
}

static inline Layout by_length(int64_t count, int64_t length, int64_t n) {
    Layout layout = {n,
                     count,
                     blank_host(JP_I64, count),
                     blank_host(JP_I64, count),
                     {.count = count, .length = length}};
    for (int64_t s = 0; s < count; s++) {
        layout.begins[s] = s * length;
        layout.ends[s] = (s + 1) * length < n ? (s + 1) * length : n;
    }
    return layout;
}

static inline Layout whole(int64_t n) {
    return by_length(1, n, n);
}

static inline int64_t length_of(const Layout *layout, int64_t s) {
    return layout->ends[s] > layout->begins[s] ? layout->ends[s] - layout->begins[s] : 0;
}

/* Gives counts on the device that leave out the last segment and the last tenth of the items. */
static inline jp_view cut_on_device(Layout *layout) {
    int64_t n = layout->n - layout->n / 10;
    layout->given.count_device = DEVICE_VALUE(JP_I64, int64_t, --layout->count);
    for (int64_t s = 0; s < layout->count; s++)
        layout->ends[s] = layout->ends[s] < n ? layout->ends[s] : n;
    return DEVICE_VALUE(JP_I64, int64_t, n);
}

/* Lengths of every order of magnitude up to 2^`most_shift`, one of which is at least that. */
static inline int64_t *random_lengths(int64_t count, int most_shift) {
    int64_t *lengths = blank_host(JP_I64, count);
    for (int64_t s = 0; s < count; s++)
        lengths[s] = random_between(0, 1L << random_between(0, most_shift));
    lengths[random_between(0, count - 1)] = (1L << most_shift) + random_between(0, 100);
    return lengths;
}

/* Ranges that overlap, and reach outside [0, n]. */
static inline Layout broken_ranges(int64_t count, int64_t n) {
    Layout layout = {n, count, random_whole(JP_I64, count, -n / 8, n),
                     random_whole(JP_I64, count, 0, n + n / 8)};
    layout.begins[0] = n / 2;
    layout.ends[0] = n + 1;
    return given_as_ranges(layout);
}

/* It is no order at all. */
static const char chaotic_less[] = "(a * 2654435761u + b * 40503u) >> 15 & 1";

#endif
