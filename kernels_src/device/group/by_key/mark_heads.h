// The first launch of heads.h.
#pragma once

#include <jitprim/device/common/order.h>
#include <jitprim/device/group/by_key/heads.h>

// clang-format off
JPI_DECLARE_KERNEL(group, mark_heads,
    (OPERANDS, View, n_device)
    (USES, order)
    (TYPE, Word, uint32_t)
    (PARAMETER, jpi_heads, heads)
)
