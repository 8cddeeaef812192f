// The hash of each right key, for the sort.
#pragma once

#include <jitprim/device/common/order.h>

// clang-format off
JPI_DECLARE_KERNEL(group, join_hash,
    (OPERANDS, View, n_right_device, right)
    (USES, order)
    (PARAMETER, int64_t, bound)
    (PARAMETER, void, *hashes)
)
