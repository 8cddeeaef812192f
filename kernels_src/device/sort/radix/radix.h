// What the launches of a radix sort share.
#pragma once

#include <jitprim/device/engines/onesweep.h>
#include <jitprim/device/engines/records.h>
#include <jitprim/device/sort/turns.h>

// clang-format off
JPI_DECLARE_GROUP(radix,
    (USES, sorted)
    (USES, records)
    (TYPE, Count, uint32_t)      // holds four times any count
    (CONSTANT, may_finish, true) // see schedule.cuh
)
// clang-format on

enum { JPI_SCHEDULE_STEPS_BYTES = 512 }; // beside its counts of digits

// The scratch that the steps work in. With a gather to come, positions are left in `work`.
typedef struct jpi_radix_memory {
    void *schedule;
    JPI_POINTER(Count) tile_words; // of the decoupled look-back, and then the finish's Stretches
    jpi_workspace spare, work;
    jpi_turns *turns; // null if no other launch could sort the keys
} jpi_radix_memory;
