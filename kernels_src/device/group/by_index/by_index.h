// What the kernels of jp_reduce_by_index share.
#pragma once

#include <jitprim/device/common/declare.h>

// clang-format off
JPI_DECLARE_GROUP(folding,
    (OPERANDS, Operator, op)
    (TYPE, Acc, int)
)

JPI_DECLARE_GROUP(results,
    (OPERANDS, View, out, inits)
    (OPERANDS, None, init)
)
// clang-format on

// Indices are sorted by their bits under `mask`. All that lie outside the bins may be all ones.
typedef struct jpi_index_order {
    uint64_t mask;
    int window_bits; // the low bits, which are left unsorted
} jpi_index_order;

// The folds of each block's items in each window of bins; see fold_bins.cu.
typedef struct jpi_partials {
    void *folds;
    uint8_t *filled;
} jpi_partials;

typedef struct jpi_windows {
    int64_t count;
    void *starts; // count + 1 positions in the sorted items; null for a single window
    jpi_partials partials;
    int64_t blocks; // of fold_bins
} jpi_windows;

enum { JPI_ROW_TREE_BITS = 4, JPI_MAX_ROW_TREE_LEVELS = 15 };

// See row_tree.cuh.
typedef struct jpi_row_tree {
    void *positions; // of the rows, in the order of their indices
    void *nodes;
    int64_t first_node[JPI_MAX_ROW_TREE_LEVELS + 1]; // of each level but 0
    int levels;
    int64_t width;
    int team_bits;          // log2 of the threads of a block that share a row
    uint32_t column_blocks; // the blocks that share a row
} jpi_row_tree;
