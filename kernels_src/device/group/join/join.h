// What the kernels of jp_join share.
//
// The right keys are sorted, so that equal ones form a run, and a hash table leads from a key to its
// run. Each left key looks up its match, a scan places each tile of them in the output, and the
// last launch expands matches into pairs.
#pragma once

#include <jitprim/device/common/declare.h>

enum { JPI_JOIN_ROWS = 8, JPI_JOIN_TILE_ITEMS = 32 * JPI_JOIN_ROWS }; // of a warp
enum { JPI_JOIN_MAX_PROBES = 32 };

// The sorted right side.
typedef struct jpi_right_side {
    int64_t bound;
    void *keys;        // or their hashes
    void *positions;   // that they came from
    void *run_lengths; // at the start of each run of more than one
    void *table;       // zeros at first
    int slot_eighths;  // of the table, for each key
} jpi_right_side;

// The match of each left key, and the results that it gives.
typedef struct jpi_matches {
    int64_t bound;
    void *of_key;
    int64_t *of_tile; // how many; once they are scanned, where they start, and the total
    int64_t tiles;
    bool is_paired;       // one for each right key; else just one
    bool keeps_matched;   // else none
    bool keeps_unmatched; // one result
} jpi_matches;

// The slots at which a probe may start, in pairs. The table has JPI_JOIN_MAX_PROBES more.
JPI_SHARED int64_t jpi_join_homes(int64_t keys, int slot_eighths) {
    return (keys * slot_eighths / 16 + 1) * 2;
}
