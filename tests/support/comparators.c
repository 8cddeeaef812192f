#include "comparators.h"

#include "test.h"

Comparator comparator_of(const jp_type *type) {
    static const jp_code high_bytes = {.text = "a >> 8 < b >> 8"};
    static const jp_code first_word = {.text = "a.w[0] < b.w[0]"};
    if (kind_of(type) == UNSIGNED)
        return (Comparator){type, &high_bytes, 1, type->size - 1};
    return (Comparator){type, &first_word, 0, type->alignment > 8 ? 4 : type->alignment};
}

uint64_t rank_of(const Comparator *order, const void *keys, int64_t i) {
    uint64_t rank = 0;
    memcpy(&rank, (char *)item_at(order->type, keys, i) + order->rank_offset, order->rank_bytes);
    return rank;
}

static uint64_t next_rank(RankPattern pattern, int64_t i, int64_t n) {
    switch (pattern) {
    case RANKS_RISING:
        return (uint64_t)i;
    case RANKS_FALLING:
        return (uint64_t)(n - i);
    case RANKS_EQUAL:
        return 7;
    case RANKS_FEW:
        return random_bits() % 5;
    case RANKS_SKEWED:
        return random_bits() >> random_between(44, 63);
    case RANKS_DENSE:
        return (uint64_t)random_between(0, n);
    default:
        return random_bits();
    }
}

void *ranked_keys(const Comparator *order, int64_t n, RankPattern pattern) {
    void *keys = random_items(order->type, n);
    for (int64_t i = 0; i < n; i++) {
        uint64_t rank = next_rank(pattern, i, n);
        memcpy((char *)item_at(order->type, keys, i) + order->rank_offset, &rank,
               order->rank_bytes);
    }
    return keys;
}

static int by_rank_then_position(const void *x, const void *y, void *ranks) {
    int64_t i = *(const int64_t *)x, j = *(const int64_t *)y;
    uint64_t a = ((const uint64_t *)ranks)[i], b = ((const uint64_t *)ranks)[j];
    return a != b ? (a > b) - (a < b) : (i > j) - (i < j);
}

int64_t *order_by_rank(const Comparator *order, const void *keys, int64_t n, bool descending) {
    int64_t *positions = blank_host(JP_I64, n);
    uint64_t *ranks = blank_host(JP_U64, n);
    for (int64_t i = 0; i < n; i++) {
        positions[i] = i;
        ranks[i] = descending ? ~rank_of(order, keys, i) : rank_of(order, keys, i);
    }
    qsort_r(positions, (size_t)n, sizeof *positions, by_rank_then_position, ranks);
    return positions;
}

void *items_at(const jp_type *type, const void *items, const int64_t *positions, int64_t n) {
    void *picked = blank_host(type, n);
    for (int64_t k = 0; k < n; k++)
        memcpy(item_at(type, picked, k), item_at(type, items, positions[k]), type->size);
    return picked;
}
