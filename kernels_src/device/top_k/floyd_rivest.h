// What the kernels of a Floyd-Rivest selection share; see floyd_rivest.cuh.
#pragma once

#include <jitprim/device/top_k/results.h>

enum {
    JPI_MAX_SEARCH_DEPTH = 16,
    JPI_MAX_SEARCHED_RANKS = 12,
    JPI_SEARCH_BYTES = 128,
    JPI_MOST_COUNTED = 96,     // so few are ranked by counting those that go before
    JPI_LANE_BATCH_BYTES = 128 // of the candidates that a lane holds
};

typedef struct jpi_selection {
    int64_t bound;
    int64_t reach;   // the most candidates that are left to one block
    int64_t *owners; // of each cell: its long segment, or anything if it has none
    void *searches;  // for each cell, one for each rank
    // A search at depth d has its candidates in lists[d - 1]. There each rank has bound >> shift
    // slots, of which a segment has those from its begin >> shift on.
    void *lists[JPI_MAX_SEARCH_DEPTH];
    uint8_t shifts[JPI_MAX_SEARCH_DEPTH];
    void *listed; // with lists_first, a row of candidates for each segment
    int64_t row_length;
} jpi_selection;

// clang-format off
JPI_DECLARE_GROUP(selection,
    (USES, top_k)
    (CONSTANT, pack, 4)
    (CONSTANT, lists_first, false) // the first k are too many for a block to sort
)
