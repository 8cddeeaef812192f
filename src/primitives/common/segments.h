/* The `segments` of a call; kernels_src/device/common/segments.cuh reads them. */
#ifndef JPI_SEGMENTS_H
#define JPI_SEGMENTS_H

#include "runtime/primitive.h"

#include <jitprim/device/common/segment_map.h>
#include <jitprim/device/common/segments.h>
#include <jitprim/segments.h>

typedef enum jpi_segment_form { JPI_FIXED, JPI_OFFSETS, JPI_RANGES } jpi_segment_form;

typedef struct jpi_segments {
    jpi_segment_form form;
    int64_t count;  /* a bound, if the count is on the device */
    int64_t length; /* of JPI_FIXED ones; else 0 */
    int64_t inner;  /* at least 1 */
    jpi_segments_group group;
} jpi_segments;

/* Checks and adds `given`, which is not NULL, for `n` items. */
jp_status jpi_add_segments(jpi_plan *plan, const jp_segments *given, int64_t n,
                           jpi_segments *segments);

/* Adds a single segment of all `n` items. */
jp_status jpi_add_one_segment(jpi_plan *plan, int64_t n, jpi_segments *segments);

/* For kernels that find the segment of a position, which begins and ends do not allow. `name` is
 * that of the segments' field. */
jp_status jpi_map_segments(const char *name, const jpi_segments *segments, int64_t n,
                           jpi_segment_map *map);

/* Whether all segments have the same length, and all of their items are below `n`. */
static inline bool jpi_segments_are_full(const jpi_segments *segments, int64_t n) {
    return segments->length && segments->count <= n / segments->length;
}

/* How many of the first `n` items JPI_FIXED segments hold. */
static inline int64_t jpi_covered_items(const jpi_segments *segments, int64_t n) {
    return jpi_segments_are_full(segments, n) ? segments->count * segments->length : n;
}

/* A length that no segment exceeds. */
static inline int64_t jpi_longest_segment(const jpi_segments *segments, int64_t n) {
    return segments->form == JPI_FIXED
               ? jpi_min(segments->length, jpi_divide_up(n, segments->inner))
               : n;
}

#endif
