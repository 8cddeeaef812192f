// Folds the partials of fold_bins.cu into the results.
#pragma once

#include <jitprim/device/group/by_index/by_index.h>

// clang-format off
JPI_DECLARE_KERNEL(group, merge_bins,
    (OPERANDS, View, n_device, bins_device)
    (USES, folding)
    (USES, results)
    (TYPE, Word, uint32_t) // of the windows' starts
    (PARAMETER, int64_t, bound, bins)
    (PARAMETER, jpi_windows, windows)
    (PARAMETER, int, window_bits)
    (PARAMETER, int, team) // the threads of each bin: 1, or 32 where all blocks share one window
    (PARAMETER, int, require_results)
)
