// Measures the runs of the sorted right keys, and puts each in the table.
#pragma once

#include <jitprim/device/common/order.h>
#include <jitprim/device/group/join/join.h>

// clang-format off
JPI_DECLARE_KERNEL(group, join_build,
    (OPERANDS, View, n_right_device)
    (USES, order)
    (TYPE, Word, uint32_t) // holds twice any right position
    (PARAMETER, jpi_right_side, right)
)
