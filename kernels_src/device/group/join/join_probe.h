// Finds the match of each left key, and counts the results of each tile.
#pragma once

#include <jitprim/device/common/order.h>
#include <jitprim/device/group/join/join.h>

// clang-format off
JPI_DECLARE_KERNEL(group, join_probe,
    (OPERANDS, View, n_left_device, n_right_device, left)
    (USES, order)
    (TYPE, Word, uint32_t)
    (PARAMETER, jpi_right_side, right)
    (PARAMETER, jpi_matches, matches)
)
