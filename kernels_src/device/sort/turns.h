// A long whole sort has several launches, of which the data choose one.
//
// The radix sort's count decides whether the sample sort would end sooner than its own passes. And
// floats with no -0 and no NaN are *bare*: as with integers, their bits are all that there is to them.
// Without payloads nothing then shows the order of ties, so each algorithm has a faster launch for them.
#pragma once

#include <jitprim/device/common/declare.h>

enum { JPI_BY_SAMPLE_SORT = 1, JPI_NOT_BARE = 2 }; // the bits of a verdict

// The count clears it, and writes the verdict.
typedef struct jpi_turns {
    uint32_t verdict, unused[31];
    uint64_t boards[2][16]; // of the sample sort's launches
} jpi_turns;
