// The first launch of a radix sort.
#pragma once

#include <jitprim/device/common/packs.h>
#include <jitprim/device/sort/radix/radix.h>

// clang-format off
JPI_DECLARE_KERNEL(sort, radix_count,
    (USES, radix)
    (USES, packs)
    (CONSTANT, may_sample, true)  // launches of the sample sort follow
    (CONSTANT, may_be_bare, false) // and launches for bare floats
    (PARAMETER, int64_t, bound)
    (PARAMETER, int64_t, least_sampled, least_uneven)
    (PARAMETER, int, test_force_sample)
    (PARAMETER, uint64_t, *state)
    (PARAMETER, jpi_radix_memory, memory)
    (PARAMETER, int, tile_items, in_place)
)
