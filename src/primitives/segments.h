/* The `segments` of a call; kernels_src/device/segments.cuh reads them. */
#ifndef JPI_SEGMENTS_H
#define JPI_SEGMENTS_H

#include "runtime/primitive.h"

#include <jitprim/segments.h>

typedef enum jpi_segment_form { JPI_FIXED, JPI_OFFSETS, JPI_RANGES } jpi_segment_form;

typedef struct jpi_segments {
    jpi_segment_form form;
    int64_t count;  /* a bound, if the count is on the device */
    int64_t length; /* of JPI_FIXED ones */
} jpi_segments;

/* Checks `given`, which is not NULL, for `n` items, and adds all that a kernel's Segments needs to Args. */
jp_status jpi_add_segments(jpi_call *call, const jp_segments *given, int64_t n,
                           jpi_segments *segments);

#endif
