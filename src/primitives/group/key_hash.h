/* The host side of kernels_src/device/group/key_hash.cuh. */
#ifndef JPI_KEY_HASH_H
#define JPI_KEY_HASH_H

#include "primitives/common/order.h"

/* The type of the bits that are hashed, for an order that is_radix. */
static inline const jp_type *jpi_bits_type(const jpi_order *order) {
    return order->key_bits <= 32 ? JP_U32 : order->key_bits <= 64 ? JP_U64 : JP_U128;
}

#endif
