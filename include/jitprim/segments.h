/* Segments: one call treats many stretches of its input, each on its own.
 *
 * Segments are disjoint and lie within [0, n). One whose end is not past its begin is empty. Items
 * in no segment are not read, and their outputs are left alone. Indices that come out count from
 * the segment's start, and the code of a computed input also sees the int64_t `segment`. A
 * segment that reaches outside [0, n), or offsets that fall, are bad data; see jp_wait. With
 * `n_device`, segments are cut off at that count. That begins and ends give disjoint segments is
 * yours to ensure, since only a sort could tell.
 *
 * For the middle axis of an array of shape (outer, length, inner), give `length`, `inner` and a
 * `count` of outer * inner. Outputs have the same layout, and indices count along that axis.
 *
 * Except in small calls, work is shared out by items and segments together, so any mix of lengths
 * keeps the device busy. For a reduce, extrema, scan or sparse product, offsets and a fixed length
 * are the fastest forms: begins with ends take one more launch, and 8 bytes of scratch a segment.
 */
#ifndef JITPRIM_SEGMENTS_H
#define JITPRIM_SEGMENTS_H

#include "views.h"

/* Give `count`, and one of `offsets`, `begins` with `ends`, and `length`. The views are of 32- or
 * 64-bit integers. Without views, a `count` or `length` of 0 is refused unless `n` is 0. */
typedef struct jp_segments {
    int64_t count;        /* required: 0 is no segments, and nothing is written */
    jp_view count_device; /* optional; read on the device and clamped to [0, count] */
    jp_view offsets;      /* count + 1 that never fall: s is [offsets[s], offsets[s + 1]) */
    jp_view begins, ends; /* count of each, in any order: s is [begins[s], ends[s]) */
    int64_t length;       /* with no views, s is [s * length, (s + 1) * length), cut off at n */
    /* With `length`: the items of a segment lie this far apart, and 0 stands for 1. Item t of s is
     * at (s / inner * length + t) * inner + s % inner, and `count` is a multiple of `inner`. */
    int64_t inner;
    uint64_t reserved[3];
} jp_segments;

/* Gives a `const jp_segments *`:
 *
 *     .segments = JP_SEGMENTS(.count = rows, .offsets = JP_ARRAY(JP_I32, d_row_starts))
 *     .segments = JP_SEGMENTS(.count = rows, .length = columns)
 *     .segments = JP_SEGMENTS(.count = columns, .length = rows, .inner = columns)
 */
#define JP_SEGMENTS(...) JP_NEW_(jp_segments, __VA_ARGS__)

#endif
