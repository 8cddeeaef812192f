// Lists the ids that an attempt of hashed.h gave out.
#pragma once

#include <jitprim/device/group/by_key/hashed.h>

// clang-format off
JPI_DECLARE_KERNEL(group, list_ids,
    (TYPE, Bits, uint64_t)
    (PARAMETER, jpi_hashed, hashed)
    (PARAMETER, JPI_POINTER(Bits), listed_bits) // beside the ids that are yet to be sorted
)
