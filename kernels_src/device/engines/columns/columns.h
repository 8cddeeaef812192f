// How the column engine cuts segments that have an `inner` into tiles; see columns.cuh.
#pragma once

#include <jitprim/device/common/declare.h>
#include <jitprim/device/common/divisor.h>

// A node of the look-back's tree has 2^3 children, and a launch has fewer than 2^31 tiles.
enum { JPI_COLUMN_TREE_BITS = 3, JPI_MAX_COLUMN_LEVELS = 11 };

// The stretches of a tile that are consecutive in the views: its rows, its matrices, or all of it.
typedef struct jpi_column_lines {
    int64_t stride;          // from one to the next in the views
    int count, items, pitch; // the last is the stride in shared memory
    int packs;               // that one can hold
    jpi_small_divisor by_packs;
    int has_edges; // one may start or end within a pack
} jpi_column_lines;

// The tree over the tiles of a strip; see look_back.cuh. Its levels are shared out among teams of
// whole warps, which have a thread for each column.
typedef struct jpi_column_tree {
    uint64_t *state;
    int levels; // 0 where no tile needs another
    int teams, team_threads, team_levels;
    jpi_small_divisor by_team_threads;
    uint32_t first_node[JPI_MAX_COLUMN_LEVELS];
} jpi_column_tree;

// The items are rows of `inner` columns, and each `length` rows are one matrix of segments.
typedef struct jpi_column_tiling {
    int64_t bound; // the items that segments cover
    int64_t inner, length, rows;
    int64_t strips, tiles; // how many tiles lie side by side, and above each other
    jpi_divisor by_inner, by_length, by_strips, by_tile_rows;
    jpi_small_divisor by_cells_across;
    int width, tile_rows; // of a tile
    int groups, height;   // its rows are cut into groups of that height; the last may be short
    int row_pitch, group_pitch; // in shared memory
    int folds_at, prefixes_at;  // the bytes there before the cells' folds, and the look-back's
    jpi_column_lines lines;
    jpi_column_tree tree;
} jpi_column_tiling;

// clang-format off
JPI_DECLARE_GROUP(columns,
    (OPERANDS, Number, segments_count)
    (OPERANDS, None, segments_count_device)
    (TYPE, Staged, int)               // what shared memory holds
    (CONSTANT, pack, 4)               // the items that move at once
    (CONSTANT, cell_width, 1)         // the columns of a thread; 1 if counts can cut segments off
    (CONSTANT, whole_segments, false) // the height is the length, so nothing is carried
    (CONSTANT, reverse, false)
    (CONSTANT, residents, 4)          // blocks that a multiprocessor should have registers for
)
