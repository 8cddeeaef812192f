// The segments of a call; see segments.cuh.
#pragma once

#include <jitprim/device/common/declare.h>

// clang-format off
JPI_DECLARE_GROUP(segments,
    (OPERANDS, Number, segments_count, segments_length)
    (OPERANDS, View, segments_count_device, segments_offsets)
    (OPERANDS, None, segments_begins, segments_ends)
    (OPERANDS, None, segments_inner)    // given if it is above 1
    (OPERANDS, None, segments_reversed) // given if each is taken from its end
)
