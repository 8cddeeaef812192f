// Builds one level of the tree of row_tree.cuh.
#pragma once

#include <jitprim/device/group/by_index/rows.h>

// clang-format off
JPI_DECLARE_KERNEL(group, fold_row_nodes,
    (OPERANDS, View, n_device)
    (USES, rows)
    (PARAMETER, int64_t, bound)
    (PARAMETER, jpi_row_tree, tree)
    (PARAMETER, JPI_POINTER(Word), keys) // the sorted indices
    (PARAMETER, int, level)
)
