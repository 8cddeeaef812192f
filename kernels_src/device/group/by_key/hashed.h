// What the kernels share that find groups by hashing.
//
// There are two attempts: one for few groups, and if it fails, one for many. Each gives every item
// the id of its group, by which jp_reduce_by_index then folds. The ids are in parts, each a window of
// that fold. A key's hash says in which part its id is, and timing only which of the part's ids it
// gets. So timing changes neither a fold's bits nor whether an attempt fails.
#pragma once

#include <jitprim/device/common/order.h>

enum { JPI_FEW_GROUPS, JPI_MANY_GROUPS, JPI_ATTEMPTS };
enum { JPI_MAX_ID_PARTS = 256, JPI_BUCKET_SLOTS = 32 };

// It fills a cache line, since atomics on one line take turns.
typedef struct jpi_id_part {
    uint32_t size, padding[31];
} jpi_id_part;

// It starts as zeros. The first two are the `n_device` of later launches.
typedef struct jpi_attempt {
    int64_t items;     // that got ids; negative if it failed
    int64_t left_over; // if it failed, the items for the next method
    int64_t padding[14];
    jpi_id_part parts[JPI_MAX_ID_PARTS];
} jpi_attempt;

typedef struct jpi_hash_outcome {
    jpi_attempt attempts[JPI_ATTEMPTS];
    int64_t groups;   // that either attempt found
    int64_t unsorted; // how many of those are yet to be sorted
} jpi_hash_outcome;

// The tables by id have those of the first attempt, one part, and then those of the second.
typedef struct jpi_hashed {
    jpi_hash_outcome *outcome;
    int window_bits;  // log2 of the room for each part
    void *ids;        // of each item: 16 bits in the first attempt, else 32; null if not needed
    void *key_bits;   // by id
    uint64_t *firsts; // by id: the complement of the first position; null if not needed
    uint32_t *order;  // the ids, by group
} jpi_hashed;
