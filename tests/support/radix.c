#include "radix.h"

#include "test.h"

typedef unsigned __int128 Wide;

static void plant_special_floats(const jp_type *type, void *keys, int64_t n) {
    static const long double specials[] = {0.0L, -0.0L, INFINITY, -INFINITY};
    for (int64_t k = 0; k < n / 8; k++)
        store_number(type, keys, random_between(0, n - 1), real_number(specials[k % 4]));
}

static void *any_keys(const jp_type *type, int64_t n) {
    if (kind_of(type) != REAL)
        return random_items(type, n);
    void *keys = random_items(JP_U8, n * (int64_t)type->size);
    plant_special_floats(type, keys, n);
    return keys;
}

void *patterned_keys(const jp_type *type, int64_t n, KeyPattern pattern) {
    uint8_t *keys = any_keys(type, n);
    int64_t size = (int64_t)type->size;
    uint64_t gaps = random_bits();
    if (pattern == RISING_KEYS || pattern == FALLING_KEYS) {
        RadixCase sort = {type, n, keys, .descending = pattern == FALLING_KEYS};
        return in_order(type, keys, stable_order(&sort), n);
    }
    for (int64_t i = 0; pattern == FEW_KEYS && i + 7 < n; i++)
        memcpy(keys + (i + 7) * size, keys + random_between(0, 6) * size, type->size);
    for (int64_t k = size; k < n * size; k++)
        if (pattern == EQUAL_KEYS || (pattern == GAPPED_KEYS && gaps >> k % size % 64 & 1))
            keys[k] = keys[k % size];
    for (int64_t k = 0; pattern == SKEWED_KEYS && k < n * size; k++) {
        uint64_t bits = random_bits();
        keys[k] &= (uint8_t)(bits & bits >> 8 & bits >> 16);
    }
    return keys;
}

static Wide low_bits(int count) {
    return count ? (Wide)-1 >> (128 - count) : 0;
}

/* The unsigned number that the header describes. */
static Wide number_of(const jp_type *type, const void *item) {
    Wide bits = 0, sign = (Wide)1 << (8 * type->size - 1), all = low_bits(8 * (int)type->size);
    memcpy(&bits, item, type->size);
    if (kind_of(type) != REAL)
        return kind_of(type) == SIGNED ? bits ^ sign : bits;
    long double value = load_number(type, &bits, 0).re;
    return isnan(value) ? all : value < 0 ? bits ^ all : bits | sign;
}

static Wide range_of(const RadixCase *sort, const char *key) {
    Wide number = sort->fields ? 0 : number_of(sort->type, key);
    for (uint64_t k = 0; sort->fields && k < sort->fields->count; k++) {
        const jp_key_field *field = &sort->fields->fields[k];
        int width = 8 * (int)field->type->size;
        number = number << (width - 1) << 1 | (number_of(field->type, key + field->offset) ^
                                               (field->descending ? low_bits(width) : 0));
    }
    return number >> sort->bits->begin % 128 & low_bits(sort->bits->end - sort->bits->begin);
}

static int compare_keys(const RadixCase *sort, const char *a, const char *b) {
    if (sort->bits) {
        Wide x = range_of(sort, a), y = range_of(sort, b);
        return (x > y) - (x < y);
    }
    if (!sort->fields)
        return compare_numbers(sort->type, a, b);
    for (uint64_t k = 0; k < sort->fields->count; k++) {
        const jp_key_field *field = &sort->fields->fields[k];
        int sign = compare_numbers(field->type, a + field->offset, b + field->offset);
        if (sign)
            return field->descending ? -sign : sign;
    }
    return 0;
}

static int compare_positions(const void *left, const void *right, void *context) {
    const RadixCase *sort = context;
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    int sign =
        compare_keys(sort, item_at(sort->type, sort->keys, a), item_at(sort->type, sort->keys, b));
    return sign ? (sort->descending ? -sign : sign) : (a > b) - (a < b);
}

int64_t *stable_order(const RadixCase *sort) {
    int64_t *order = blank_host(JP_I64, sort->n);
    for (int64_t i = 0; i < sort->n; i++)
        order[i] = i;
    RadixCase context = *sort;
    qsort_r(order, (size_t)sort->n, sizeof *order, compare_positions, &context);
    return order;
}

void *in_order(const jp_type *type, const void *items, const int64_t *order, int64_t n) {
    void *moved = blank_host(type, n);
    for (int64_t i = 0; i < n; i++)
        memcpy(item_at(type, moved, i), item_at(type, items, order[i]), type->size);
    return moved;
}

/* An array that holds `items`, if given, and is otherwise blank. */
static jp_view array_for(const RadixCase *sort, const jp_type *type, const void *items) {
    void *device =
        blank_device_at(type, sort->n + sort->beyond, (size_t)sort->misaligned * type->size);
    if (items)
        upload(type, device, items, sort->n);
    return JP_ARRAY(type, device);
}

static void expect_array(const RadixCase *sort, const jp_view *view, const void *expected) {
    EXPECT_ITEMS(view->type, view->data, expected, sort->n);
    EXPECT_BLANK(view->type, item_at(view->type, view->data, sort->n), sort->beyond);
}

void check_radix_sort(jp_queue *queue, RadixCase sort) {
    int64_t scope = begin_scope(), n = sort.n;
    describe_size(n);
    sort.keys = sort.keys ? sort.keys : any_keys(sort.type, n);
    void *values = sort.values ? random_items(sort.values, n) : NULL;
    jp_sort_args args =
        *JP_ARGS(sort, .keys = array_for(&sort, sort.type, sort.keys), .n = n + sort.beyond,
                 .fields = sort.fields, .bits = sort.bits, .descending = sort.descending);
    if (!sort.without_keys_out)
        args.keys_out = sort.in_place ? args.keys : array_for(&sort, sort.type, NULL);
    if (sort.values) {
        args.values = array_for(&sort, sort.values, values);
        args.values_out = sort.in_place ? args.values : array_for(&sort, sort.values, NULL);
    }
    if (sort.indices)
        args.indices = array_for(&sort, sort.indices, NULL);
    if (sort.beyond)
        args.n_device = DEVICE_VALUE(JP_I64, int64_t, n);
    OK(jp_sort(queue, &args));

    const int64_t *order = stable_order(&sort);
    if (!sort.without_keys_out)
        expect_array(&sort, &args.keys_out, in_order(sort.type, sort.keys, order, n));
    if (sort.values)
        expect_array(&sort, &args.values_out, in_order(sort.values, values, order, n));
    if (sort.indices)
        expect_array(&sort, &args.indices, convert_items(sort.indices, JP_I64, order, n));
    if (!sort.in_place || sort.without_keys_out)
        expect_array(&sort, &args.keys, sort.keys);
    if (!sort.in_place && sort.values)
        expect_array(&sort, &args.values, values);
    end_scope(scope);
}
