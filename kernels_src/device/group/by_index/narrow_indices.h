// Checks the indices of jp_reduce_by_index and copies them, as the keys of a sort.
#pragma once

#include <jitprim/device/common/packs.h>

// clang-format off
JPI_DECLARE_KERNEL(group, narrow_indices,
    (OPERANDS, View, n_device, bins_device, indices)
    (USES, packs)
    (TYPE, Word, uint32_t)
    (PARAMETER, int64_t, bound, bins)
    (PARAMETER, JPI_POINTER(Word), keys)
    (PARAMETER, int, drop_outside)
)
