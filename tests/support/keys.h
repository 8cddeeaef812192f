/* Unsorted keys, for the primitives of group.h. */
#ifndef TEST_KEYS_H
#define TEST_KEYS_H

#include "fixture.h"

typedef enum Spread {
    SPREAD_EVEN,   /* each number comes at least once, if there is room */
    SPREAD_ZIPF,   /* floor((limit + 1)^u) - 1 */
    SPREAD_RISING, /* in long runs */
    SPREAD_ENDS,   /* only the first and the last */
    SPREADS
} Spread;

/* `n` numbers below `limit`. */
int64_t *random_below(int64_t limit, int64_t n, Spread spread);

/* The 64-bit key whose hash in kernels_src/device/group/key_hash.cuh is `hash`. Keys with small
 * hashes all collide. */
int64_t key_with_hash(uint64_t hash);

/* Where each of the keys' stable sort comes from. Their type has an order built in. */
int64_t *order_by_value(const jp_type *type, const void *keys, int64_t n);

#endif
