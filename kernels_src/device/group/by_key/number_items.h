// Turns the id of each item into the number of its group.
#pragma once

#include <jitprim/device/group/by_key/hashed.h>

// clang-format off
JPI_DECLARE_KERNEL(group, number_items,
    (OPERANDS, View, groups)
    (PARAMETER, jpi_hashed, hashed)
    (PARAMETER, uint32_t, *groups_by_id)
)
