// Folds values by index in shared memory.
#pragma once

#include <jitprim/device/group/by_index/by_index.h>

// The shared memory of a warp's bins.
JPI_SHARED int64_t jpi_warp_bins_bytes(int window_bits, uint64_t acc_bytes, bool has_flags) {
    return (int64_t)(acc_bytes + has_flags) << window_bits;
}

// clang-format off
JPI_DECLARE_KERNEL(group, fold_bins,
    (OPERANDS, View, n_device, bins_device, indices, values)
    (USES, folding)
    (TYPE, Word, uint32_t) // of the windows' starts
    (CONSTANT, window_bits, 10)
    (CONSTANT, rows, 8)    // of 32 items, that a warp loads at once
    (CONSTANT, resident_blocks, 4)
    (PARAMETER, int64_t, bound, bins)
    (PARAMETER, jpi_windows, windows)
    (PARAMETER, uint64_t, sorted_mask)
    (PARAMETER, int, drop_outside)
)
