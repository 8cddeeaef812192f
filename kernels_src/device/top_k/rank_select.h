// The last step of a selection, and for most segments the only one.
#pragma once

#include <jitprim/device/top_k/floyd_rivest.h>

// clang-format off
JPI_DECLARE_KERNEL(top_k, rank_select,
    (USES, selection)
    (CONSTANT, sorts_many, true) // over JPI_MOST_COUNTED; without that it compiles sooner
    (PARAMETER, jpi_selection, work)
    (PARAMETER, int, capacity) // of a block's list
    (PARAMETER, int, spare)    // how many it may sort beyond each end of a window
    (PARAMETER, int, deviations, ordered, prefetches)
)
