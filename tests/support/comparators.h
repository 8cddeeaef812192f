/* Comparators with a twin on the host. Each looks at only a part of a key, its rank, so that the
 * rest shows the order of ties. */
#ifndef TEST_COMPARATORS_H
#define TEST_COMPARATORS_H

#include "fixture.h"

typedef struct Comparator {
    const jp_type *type;
    const jp_code *code;
    size_t rank_offset, rank_bytes; /* of an unsigned number */
} Comparator;

/* For an unsigned integer of two to eight bytes, or a struct of operators.h that has `w`. */
Comparator comparator_of(const jp_type *type);

uint64_t rank_of(const Comparator *order, const void *keys, int64_t i);

typedef enum RankPattern {
    RANKS_RANDOM,
    RANKS_RISING,
    RANKS_FALLING,
    RANKS_EQUAL,
    RANKS_FEW,
    RANKS_SKEWED,
    RANKS_DENSE, /* random, and about as many as there are keys */
    RANK_PATTERNS
} RankPattern;

/* Keys whose other bits are random. */
void *ranked_keys(const Comparator *order, int64_t n, RankPattern pattern);

/* Where each key of their stable sort comes from. */
int64_t *order_by_rank(const Comparator *order, const void *keys, int64_t n, bool descending);

/* Item k of the result is items[positions[k]]. */
void *items_at(const jp_type *type, const void *items, const int64_t *positions, int64_t n);

#endif
