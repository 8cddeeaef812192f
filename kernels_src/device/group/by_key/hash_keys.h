// One attempt of hashed.h.
#pragma once

#include <jitprim/device/group/by_key/hashed.h>

// clang-format off
JPI_DECLARE_KERNEL(group, hash_keys,
    (OPERANDS, View, n_device, keys)
    (OPERANDS, Predicate, keep)
    (USES, order)
    (CONSTANT, rows, 4) // of 32 keys, that a warp loads at once
    (CONSTANT, resident_blocks, 4)
    (PARAMETER, int64_t, bound)
    (PARAMETER, jpi_hashed, hashed)
    (PARAMETER, uint64_t, *table) // zeros
    (PARAMETER, int, attempt, slot_bits)
    (PARAMETER, int, part_bits, size_bits) // log2 of the parts, and of the ids in each
)
