// Writes what a sort has left of the outputs.
#pragma once

#include <jitprim/device/top_k/results.h>

// clang-format off
JPI_DECLARE_KERNEL(top_k, top_k_finish,
    (USES, top_k)
    (PARAMETER, int64_t, bound, query_threads)
    (PARAMETER, const JPI_POINTER(Position), sorted) // indices in their segments; optional
    (PARAMETER, int64_t, stride, row_length)         // of those, in a top-k
)
