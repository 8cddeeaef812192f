// Finds the groups among sorted keys.
#pragma once

#include <jitprim/device/common/order.h>

// clang-format off
JPI_DECLARE_KERNEL(group, find_heads,
    (OPERANDS, View, n_device, keys_out, groups)
    (USES, order)
    (TYPE, Word, uint32_t)
    (CONSTANT, rows, 16) // of 32 keys, that a warp has
    (PARAMETER, int64_t, bound)
    (PARAMETER, uint64_t, *state)
    (PARAMETER, JPI_POINTER(Key), keys)
    (PARAMETER, JPI_POINTER(Word), origins) // for `groups`: each sorted key's place among the kept
    (PARAMETER, JPI_POINTER(Word), kept)    // the position of each of those; null if all are kept
    (PARAMETER, JPI_POINTER(Word), starts)  // outputs: where each group starts, and the last ends
    (PARAMETER, JPI_POINTER(Word), count)
)
