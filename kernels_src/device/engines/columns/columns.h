// How the column engine cuts segments that have an `inner` into tiles; see columns.cuh.
#pragma once

#include <jitprim/device/common/declare.h>
#include <jitprim/device/common/divisor.h>

enum { JPI_COLUMN_TREE_BITS = 3 }; // a node of the look-back's tree has 2^3 children

// The items are rows of `inner` columns, and each `length` rows are one matrix of segments.
typedef struct jpi_column_tiling {
    int64_t bound; // the items that segments cover
    int64_t inner, length;
    int64_t strips, tiles; // how many tiles lie side by side, and above each other
    jpi_divisor by_inner, by_length, by_strips, by_tile_rows, by_cells_across;
    int width, groups, height; // a tile is `width` columns by `groups` * `height` rows
    int levels;                // of the look-back's tree; 0 where a strip is one tile
    uint64_t *state;
} jpi_column_tiling;

// A tile's shared memory holds its items, then the fold of each cell, then the look-back's results.
JPI_SHARED int jpi_column_folds_at(const jpi_column_tiling *tiling, int vector, int item_bytes) {
    return ((tiling->width * tiling->groups * tiling->height + vector) * item_bytes + 127) & -128;
}

JPI_SHARED int jpi_column_prefixes_at(const jpi_column_tiling *tiling, int vector, int item_bytes,
                                      int partial_bytes) {
    return jpi_column_folds_at(tiling, vector, item_bytes) +
           ((tiling->width * tiling->groups * partial_bytes + 127) & -128);
}

// The look-back's levels are shared out among teams of whole warps, with a thread for each column.
JPI_SHARED int jpi_column_teams(const jpi_column_tiling *tiling, int block_threads) {
    int most = block_threads / ((tiling->width + 31) & -32);
    return tiling->levels < most ? tiling->levels : most;
}

// The nodes of one column's tree that lie below `level`.
JPI_SHARED int64_t jpi_column_nodes(int64_t tiles, int level) {
    int64_t nodes = 0;
    for (int k = 0; k < level; k++)
        nodes += tiles >> (k * JPI_COLUMN_TREE_BITS);
    return nodes;
}

// clang-format off
JPI_DECLARE_GROUP(columns,
    (OPERANDS, Number, segments_count)
    (OPERANDS, View, segments_count_device)
    (CONSTANT, pack, 4)               // the items that move at once where a tile is consecutive
    (CONSTANT, cell_width, 1)         // the columns of a thread; 1 if counts can cut segments off
    (CONSTANT, whole_segments, false) // the height is the length, so nothing is carried
    (CONSTANT, reverse, false)
    (CONSTANT, residents, 4)          // blocks that a multiprocessor should have registers for
)
