// Before the first round of a selection, unless segments have one length.
#pragma once

#include <jitprim/device/top_k/floyd_rivest.h>

// clang-format off
JPI_DECLARE_KERNEL(top_k, rank_owners,
    (USES, selection)
    (PARAMETER, jpi_selection, work)
)
