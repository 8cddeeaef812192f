// jp_search with segments.
#pragma once

#include <jitprim/device/common/segment_map.h>
#include <jitprim/device/common/segments.h>
#include <jitprim/device/search/queries.h>

// clang-format off
JPI_DECLARE_KERNEL(search, segmented_search,
    (USES, queries)
    (USES, segments)
    (OPERANDS, Number, query_segments_count, query_length)
    (OPERANDS, View, query_segments_count_device, query_offsets)
    (OPERANDS, None, query_inner)
    (PARAMETER, int64_t, key_bound, query_bound)
    (PARAMETER, jpi_segment_map, map) // of the queries
)
