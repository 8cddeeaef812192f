// The kernel of a sample sort; see sample_sort.cu.
#pragma once

#include <jitprim/device/common/sizes.h>
#include <jitprim/device/engines/onesweep.h>
#include <jitprim/device/engines/records.h>
#include <jitprim/device/sort/turns.h>

enum {
    JPI_MAP_CELLS = 2048,
    JPI_LEAF_BINS_EACH = 16,    // for each thread
    JPI_SAMPLE_ENTRY_BYTES = 32 // a Job or a Segment
};

// For a BucketMap, and for a Split, which holds one.
JPI_SHARED int64_t jpi_bucket_map_bytes(int bits_bytes) {
    return 128 + 4 * JPI_MAP_CELLS + JPI_RADIX_BINS * bits_bytes;
}

JPI_SHARED int64_t jpi_split_bytes(int bits_bytes) {
    return jpi_bucket_map_bytes(bits_bytes) + 128 + JPI_RADIX_BINS * 9;
}

// The shared memory for a sample, and for a leaf.
JPI_SHARED int64_t jpi_sample_bytes(int bits_bytes) {
    return JPI_MAP_CELLS * (4 + bits_bytes);
}

JPI_SHARED int64_t jpi_leaf_bytes(int64_t block_threads, int thread_items, int bits_bytes,
                                  int key_bytes, int payload_bytes, bool is_bare) {
    int entry_bytes = is_bare ? bits_bytes : bits_bytes + 4;
    int record_bytes = (entry_bytes > key_bytes ? entry_bytes : key_bytes) + payload_bytes;
    return block_threads * (2 * JPI_LEAF_BINS_EACH + thread_items * record_bytes) + 192;
}

// The most leaves that one round makes of `n` records in `splits` segments; see make_runs.
JPI_SHARED int64_t jpi_most_leaves(int64_t n, int64_t splits, int leaf_spacing) {
    return 13 * (n / leaf_spacing + 1) + 2 * splits;
}

typedef struct jpi_sample_memory {
    void *pending, *splits, *tiles, *leaves;
    void *tile_counts, *chunk_counts; // a row of counts, one a bucket, for each tile and each block
    jpi_workspace spare, work;        // with a gather to come, positions are left in `work`
} jpi_sample_memory;

// clang-format off
JPI_DECLARE_KERNEL(sort, sample_sort,
    (USES, sorted)
    (USES, records)
    (TYPE, Count, uint32_t)         // holds twice any count
    (CONSTANT, items, 7)            // of a thread, in a tile
    (CONSTANT, leaf_items, 5)       // and in a leaf
    (CONSTANT, resident_blocks, 2)
    (CONSTANT, test_force_rerank, false)
    (PARAMETER, int64_t, bound)
    (PARAMETER, jpi_turns, *turns)
    (PARAMETER, jpi_sample_memory, memory)
    (PARAMETER, int, most_splits)   // in one round
    (PARAMETER, int, leaf_spacing)  // small buckets that start within so many records share a leaf
    (PARAMETER, int, in_place)
    (PARAMETER, int, work_is_output) // what lies in `work` needs no copy to the outputs
)
