// The first half of a round of a selection.
#pragma once

#include <jitprim/device/top_k/floyd_rivest.h>

// clang-format off
JPI_DECLARE_KERNEL(top_k, rank_sample,
    (USES, selection)
    (PARAMETER, jpi_selection, work)
    (PARAMETER, int, capacity) // the largest sample
    (PARAMETER, int, deviations, round, is_last)
)
