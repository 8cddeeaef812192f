// The second half of a round of a selection.
#pragma once

#include <jitprim/device/top_k/floyd_rivest.h>

// clang-format off
JPI_DECLARE_KERNEL(top_k, rank_filter,
    (USES, selection)
    (CONSTANT, resident_blocks, 2)
    (PARAMETER, jpi_selection, work)
    (PARAMETER, int, cell_blocks)
    (PARAMETER, int, buffer_items) // in shared memory, for each warp and list
)
