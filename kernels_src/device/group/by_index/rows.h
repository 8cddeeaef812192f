// What the kernels that fold rows share; see row_tree.cuh.
#pragma once

#include <jitprim/device/group/by_index/by_index.h>

// clang-format off
JPI_DECLARE_GROUP(rows,
    (OPERANDS, View, values)
    (USES, folding)
    (TYPE, Word, uint32_t) // of indices and positions
    (CONSTANT, pack, 4)    // the columns of a thread
)
