// What kernels can find wrong with their data. The host is C and includes this file too.
#pragma once

// Each cause has a name, and a message that takes a number, such as where it was met.
#define JPI_BAD_DATA_CAUSES(X)                                                                     \
    X(SEGMENT_OUTSIDE, "segments: segment %lld does not lie within the n items")                   \
    X(OFFSETS_FALL, "segments.offsets fall: segment %lld ends before it begins")                   \
    X(RANGES_OVERLAP, "segments overlap: together they have more than the %lld items")             \
    X(NOT_SORTED,                                                                                  \
      "keys_a or keys_b is not sorted in the given order, near item %lld of their merge")          \
    X(NOTHING_TO_FOLD, "result %lld has no items, and the operator has no identity; give `init`")  \
    X(NOTHING_TO_COMPARE, "result %lld has no items, so it has no least or greatest")              \
    X(RANK_OUTSIDE, "ranks: one is out of range for segment %lld, which has too few items")        \
    X(EDGES_FALL, "edges: bin %lld ends before it begins, or has a NaN as an edge")                \
    X(BOUNDS_FALL, "lower and upper: bin %lld has bounds that fall or are not finite")             \
    X(INDEX_OUTSIDE, "indices: the index %lld is not within [0, bins)")                            \
    X(COLUMN_OUTSIDE, "indices: the column %lld is not within [0, columns)")

#define JPI_BAD_DATA_NAME(name, message) JPI_##name,
enum jpi_bad_data_cause { JPI_GOOD_DATA, JPI_BAD_DATA_CAUSES(JPI_BAD_DATA_NAME) };

// A report is one word: from the top, the primitive's kind, the cause and that number.
enum { JPI_REPORT_KIND_SHIFT = 56, JPI_REPORT_CAUSE_SHIFT = 48 };
