// Moves the items of segments with an `inner` to or from scratch, where each segment is a row.
#pragma once

#include <jitprim/device/common/divisor.h>
#include <jitprim/device/common/segments.h>

enum { JPI_MAX_TRANSPOSED_CELLS = 16 }; // of a thread

// The shape of the side with columns, and of a tile as powers of two.
typedef struct jpi_transposition {
    int64_t matrices, length, inner;
    int64_t tiles_down, tiles_across; // of a matrix
    jpi_divisor by_tiles_down, by_tiles_across;
    int row_bits, column_bits; // the rest of the tile's bits count matrices
} jpi_transposition;

// Where a cell is. All of it is linear in the bits of the cell's number, so the places of two
// numbers that share no bit add up to the place of their sum, with `slot` added bit by bit.
typedef struct jpi_cell_place {
    int64_t in_columns, in_rows, segment;
    uint32_t slot;
    uint32_t coordinates; // within the tile
} jpi_cell_place;

// One word with a spare bit above each of the three.
JPI_SHARED uint32_t jpi_cell_coordinates(const jpi_transposition *shape, uint32_t matrix,
                                         uint32_t row, uint32_t column) {
    return (((matrix << (shape->row_bits + 1)) + row) << (shape->column_bits + 1)) + column;
}

JPI_SHARED jpi_cell_place jpi_cell_at(const jpi_transposition *shape, int64_t matrix, int64_t row,
                                      int64_t column) {
    int64_t segment = matrix * shape->inner + column;
    jpi_cell_place place = {(matrix * shape->length + row) * shape->inner + column,
                            segment * shape->length + row, segment, 0, 0};
    return place;
}

// Cells are numbered in the order of one side's memory. Folding a slot onto its lowest five bits
// spreads any five adjoining bits over the banks.
JPI_SHARED jpi_cell_place jpi_cell_numbered(const jpi_transposition *shape, uint32_t number,
                                            int in_rows) {
    int fast_bits = in_rows ? shape->row_bits : shape->column_bits;
    int matrix_bits = shape->row_bits + shape->column_bits;
    uint32_t fast = number & ((1U << fast_bits) - 1), matrix = number >> matrix_bits;
    uint32_t slow = (number & ((1U << matrix_bits) - 1)) >> fast_bits;
    uint32_t row = in_rows ? fast : slow, column = in_rows ? slow : fast;
    uint32_t slot = matrix << matrix_bits | row << shape->column_bits | column;
    jpi_cell_place place = jpi_cell_at(shape, matrix, row, column);
    place.slot = slot ^ ((slot >> 5 ^ slot >> 10) & 31);
    place.coordinates = jpi_cell_coordinates(shape, matrix, row, column);
    return place;
}

// clang-format off
JPI_DECLARE_KERNEL(engines, transpose_columns,
    (OPERANDS, View, n_device, in, out)
    (OPERANDS, View, picks) // optional, in rows: an item is left out where this is negative
    (USES, segments)
    (CONSTANT, to_rows, false)
    (CONSTANT, tile_bits, 12)
    (PARAMETER, jpi_transposition, shape)
    // Of cell k * threads, in the order of columns and in that of rows.
    (PARAMETER, jpi_cell_place, steps[2][JPI_MAX_TRANSPOSED_CELLS])
    (PARAMETER, int64_t, last_cell) // how far it is from the first, in columns
    (PARAMETER, int64_t, bound)
    (PARAMETER, int64_t, *begins, *ends) // null, or where the rows' ranges are wanted
    (PARAMETER, int, is_whole)           // the rows are whole segments, so the counts cut them off
)
