// Writes the results of a join.
#pragma once

#include <jitprim/device/group/join/join.h>

// clang-format off
JPI_DECLARE_KERNEL(group, join_expand,
    (OPERANDS, View, n_left_device, left_indices, right_indices, count, total)
    (TYPE, Word, uint32_t)
    (PARAMETER, jpi_right_side, right)
    (PARAMETER, jpi_matches, matches)
    (PARAMETER, int64_t, capacity)
)
