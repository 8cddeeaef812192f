// What the kernels share that find the groups among sorted keys.
//
// The head of a group is a key that goes after the one before it. Each warp has a fixed share of the
// keys: in one launch it marks and counts its heads, and in the next it writes them. With no look-back
// the grid can be small, and so costs little when hashing has left it no keys.
#pragma once

#include <jitprim/device/common/declare.h>

enum { JPI_MARK_WORD_KEYS = 32, JPI_HEADS_STEP_KEYS = 32 * JPI_MARK_WORD_KEYS }; // of a warp
enum { JPI_HEADS_RESIDENT_BLOCKS = 4 };

typedef struct jpi_heads {
    int64_t bound;
    void *keys;
    uint32_t *marks; // a bit for each key
    void *of_warp;   // how many heads
} jpi_heads;
