// jp_adjacent_difference.
#pragma once

#include <jitprim/device/transform/difference.h>

// clang-format off
JPI_DECLARE_KERNEL(transform, adjacent_difference,
    (USES, differences)
    (PARAMETER, int64_t, bound)
    (PARAMETER, uint64_t, *state) // null unless the call is in place and has several tiles
)
