/* Segments along the middle axis of an array of shape (outer, length, inner). */
#ifndef TEST_AXES_H
#define TEST_AXES_H

#include "fixture.h"

typedef struct Axis {
    jp_segments segments;
    int64_t bound;    /* the call's `n` */
    jp_view n_device; /* may be left out */
    int64_t n, count; /* what the counts on the device leave */
} Axis;

/* These name the case. */
Axis full_axis(int64_t outer, int64_t length, int64_t inner);

/* Of at most about `most` items, with an `inner` above 1. Narrow, short and round shapes are common. */
Axis random_axis(int64_t most);

typedef enum Cut { CUT_ON_HOST, CUT_ON_DEVICE, CUT_SEGMENTS_TOO } Cut;

/* With a lower `n`, a lower `n_device`, or that and a lower `count_device`. */
Axis cut_axis(Axis axis, Cut cut);

/* Of item `t` of segment `s`. */
int64_t position_of(const Axis *axis, int64_t s, int64_t t);

/* What `n` leaves of segment `s`. */
int64_t length_of(const Axis *axis, int64_t s);

#endif
