// jp_adjacent_difference with segments.
#pragma once

#include <jitprim/device/common/segment_map.h>
#include <jitprim/device/common/segments.h>
#include <jitprim/device/transform/difference.h>

// clang-format off
JPI_DECLARE_KERNEL(transform, segmented_difference,
    (USES, differences)
    (USES, segments)
    (CONSTANT, only_copies, false) // the segments' items go to `out` as they are
    (PARAMETER, int64_t, bound)
    (PARAMETER, jpi_segment_map, map)
)
