// The shared memory of kernels that rank keys by digits; see onesweep.cuh.
#pragma once

#include <jitprim/device/common/declare.h>

enum { JPI_RADIX_BINS = 256 };

// For a BlockRadixRank.
JPI_SHARED int64_t jpi_block_rank_bytes(int64_t block_threads) {
    return block_threads / 32 * JPI_RADIX_BINS * 4 + 32;
}

// For a BlockRadixSort of keys with a 16-bit origin.
JPI_SHARED int64_t jpi_block_sort_bytes(int64_t block_threads, int64_t thread_items, int key_bits) {
    int bits_bytes = key_bits <= 32 ? 4 : key_bits <= 64 ? 8 : 16;
    return jpi_block_rank_bytes(block_threads) +
           block_threads / 32 * 33 * thread_items * (bits_bytes + 2) + 16;
}

// For a OnesweepStorage. A stable pass keeps the origin of each record, too.
JPI_SHARED int64_t jpi_onesweep_bytes(int64_t block_threads, int64_t thread_items, int record_bytes,
                                      bool is_stable, uint64_t count_bytes) {
    return jpi_block_rank_bytes(block_threads) + JPI_RADIX_BINS * (int64_t)count_bytes +
           block_threads * thread_items * (record_bytes + 2 * is_stable) + 64;
}
