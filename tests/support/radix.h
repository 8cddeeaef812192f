/* Sorts in a built-in order, checked against a serial stable sort. */
#ifndef TEST_RADIX_H
#define TEST_RADIX_H

#include "fixture.h"

typedef enum KeyPattern {
    RANDOM_KEYS,
    RISING_KEYS,
    FALLING_KEYS,
    EQUAL_KEYS,
    FEW_KEYS,    /* seven different ones */
    SKEWED_KEYS, /* most bits are 0 */
    GAPPED_KEYS, /* a random choice of bytes is the same in all */
    KEY_PATTERNS
} KeyPattern;

/* Of any bits, so floats include NaNs; some are zeros and infinities of both signs. */
void *patterned_keys(const jp_type *type, int64_t n, KeyPattern pattern);

typedef struct RadixCase {
    const jp_type *type;
    int64_t n;
    const void *keys;       /* random ones by default */
    const jp_type *values;  /* if any */
    const jp_type *indices; /* if wanted */
    const jp_key_fields *fields;
    const jp_bit_range *bits;
    bool descending, in_place, without_keys_out;
    int64_t beyond; /* if not 0, `n` is on the device and the bound is this much more */
    int misaligned; /* items by which all arrays start past an aligned address */
} RadixCase;

/* Where each item of the sorted keys comes from. */
int64_t *stable_order(const RadixCase *sort);

#define CHECK_RADIX_SORT(queue, ...) check_radix_sort(queue, (RadixCase){__VA_ARGS__})
void check_radix_sort(jp_queue *queue, RadixCase sort);

/* items[order[0]], items[order[1]], ... */
void *in_order(const jp_type *type, const void *items, const int64_t *order, int64_t n);

#endif
