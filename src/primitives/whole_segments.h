/* The host side of kernels_src/device/whole_segments.cuh, where each segment gets a block. */
#ifndef JPI_WHOLE_SEGMENTS_H
#define JPI_WHOLE_SEGMENTS_H

#include "primitives/walker.h"

/* If that suits the call, it launches `kernel` and sets *done. Else the call is for the walker. */
jp_status jpi_try_whole_segments(jpi_call *call, const char *kernel, const char *variant,
                                 const jpi_walk *walk, bool *done);

/* The twin of Walking there, which is a parameter of all kernels that can go that way. */
typedef struct jpi_walking {
    int64_t bound;
    void *state;
    int64_t *packed;
    int32_t pieces, piece_steps, ahead;
} jpi_walking;

#endif
