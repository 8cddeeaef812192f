// Moves the items of segments with an `inner` to or from scratch, where each segment is a row.
#pragma once

#include <jitprim/device/common/divisor.h>
#include <jitprim/device/common/segments.h>

// The shape of the side with columns, and of a tile as powers of two.
typedef struct jpi_transposition {
    int64_t matrices, length, inner;
    int64_t tiles_down, tiles_across; // of a matrix
    jpi_divisor by_tiles_down, by_tiles_across;
    int row_bits, column_bits; // the rest of the tile's bits count matrices
} jpi_transposition;

// clang-format off
JPI_DECLARE_KERNEL(engines, transpose_columns,
    (OPERANDS, View, n_device, in, out)
    (OPERANDS, View, picks) // optional, in rows: an item is left out where this is negative
    (USES, segments)
    (CONSTANT, to_rows, false)
    (CONSTANT, tile_bits, 12)
    (PARAMETER, jpi_transposition, shape)
    (PARAMETER, int64_t, bound)
    (PARAMETER, int, is_whole) // the rows are whole segments, so the counts cut them off
    (PARAMETER, int64_t, *begins, *ends)    // null, or where the rows' ranges are wanted
)
