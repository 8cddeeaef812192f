// Finds where each window of bins starts among sorted indices.
#pragma once

#include <jitprim/device/group/by_index/by_index.h>

// clang-format off
JPI_DECLARE_KERNEL(group, window_starts,
    (OPERANDS, View, n_device)
    (TYPE, Word, uint32_t)
    (PARAMETER, int64_t, bound, windows)
    (PARAMETER, jpi_index_order, order)
    (PARAMETER, JPI_POINTER(Word), keys)
    (PARAMETER, JPI_POINTER(Word), starts) // one more than the windows
)
