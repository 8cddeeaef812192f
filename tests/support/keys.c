#include "keys.h"

#include "buffers.h"
#include "numbers.h"

#include <math.h>
#include <stdlib.h>

int64_t *random_below(int64_t limit, int64_t n, Spread spread) {
    int64_t *numbers = blank_host(JP_I64, n);
    const int32_t *places = spread == SPREAD_EVEN ? random_permutation(n) : NULL;
    for (int64_t i = 0; i < n; i++) {
        double u = (double)(random_bits() >> 11) * 0x1p-53;
        int64_t even =
            places && places[i] < limit && limit <= n ? places[i] : random_between(0, limit - 1);
        numbers[i] = spread == SPREAD_ZIPF     ? ((int64_t)pow((double)limit + 1, u) - 1) % limit
                     : spread == SPREAD_RISING ? i * limit / n
                     : spread == SPREAD_ENDS   ? (u < 0.5 ? 0 : limit - 1)
                                               : even;
    }
    return numbers;
}

int64_t key_with_hash(uint64_t hash) {
    const uint64_t factor = 0xD6E8FEB86659FD93;
    uint64_t inverse = factor;
    while (inverse * factor != 1)
        inverse *= 2 - factor * inverse;
    uint64_t word = hash * inverse;
    return (int64_t)((word ^ word >> 32) * inverse ^ UINT64_C(1) << 63);
}

typedef struct Keys {
    const jp_type *type;
    const void *items;
} Keys;

static int compare_positions(const void *left, const void *right, void *argument) {
    const Keys *keys = argument;
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    int order = compare_numbers(keys->type, item_at(keys->type, keys->items, a),
                                item_at(keys->type, keys->items, b));
    return order ? order : (a > b) - (a < b);
}

int64_t *order_by_value(const jp_type *type, const void *keys, int64_t n) {
    int64_t *order = blank_host(JP_I64, n);
    for (int64_t i = 0; i < n; i++)
        order[i] = i;
    qsort_r(order, (size_t)n, sizeof *order, compare_positions, &(Keys){type, keys});
    return order;
}
