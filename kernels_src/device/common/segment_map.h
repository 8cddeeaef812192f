// What segment_map.cuh needs to divide by, for segments of one length.
#pragma once

#include <jitprim/device/common/divisor.h>

typedef struct jpi_segment_map {
    int64_t span; // the items of a matrix: length * inner
    jpi_divisor by_span, by_inner;
} jpi_segment_map;
