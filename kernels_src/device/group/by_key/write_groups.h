// Writes the groups that hashing found.
#pragma once

#include <jitprim/device/group/by_key/hashed.h>

// clang-format off
JPI_DECLARE_KERNEL(group, write_groups,
    (OPERANDS, View, keys, keys_out, values_out, counts)
    (OPERANDS, View, folds_by_id, counts_by_id)
    (USES, order)
    (PARAMETER, jpi_hashed, hashed)
    (PARAMETER, uint32_t, *groups_by_id) // an output
)
