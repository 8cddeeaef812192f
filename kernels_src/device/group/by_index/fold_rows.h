// Folds the rows of each bin, with the help of the tree of row_tree.cuh.
#pragma once

#include <jitprim/device/group/by_index/rows.h>

// clang-format off
JPI_DECLARE_KERNEL(group, fold_rows,
    (OPERANDS, View, bins_device)
    (USES, rows)
    (USES, results)
    (PARAMETER, int64_t, bins)
    (PARAMETER, jpi_row_tree, tree)
    (PARAMETER, JPI_POINTER(Word), starts) // of each bin among the sorted rows, and the end
    (PARAMETER, int, skips_empty)          // `out` is `inits`, so an empty bin has its result
    (PARAMETER, int, require_results)
)
