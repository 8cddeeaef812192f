// The bin of each sample of one channel, for a jp_histogram with weights.
#pragma once

#include <jitprim/device/common/declare.h>

// clang-format off
JPI_DECLARE_KERNEL(histogram, histogram_bins,
    (OPERANDS, View, n_device, in, lower, upper)
    (OPERANDS, None, edges)
    (CONSTANT, closed, false)
    (PARAMETER, int64_t, bound, width, pitch)
    (PARAMETER, uint32_t, *found) // `bins` for a sample that is dropped
    (PARAMETER, uint32_t, bins)
    (PARAMETER, int, channel, channel_count, tree_levels)
)
