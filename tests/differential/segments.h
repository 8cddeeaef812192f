/* Segments in any of their forms, for the call and for the reference. */
#ifndef DIFFERENTIAL_SEGMENTS_H
#define DIFFERENTIAL_SEGMENTS_H

#include "data.h"

typedef struct Span {
    int64_t begin, length;
} Span;

typedef struct Segments {
    const jp_segments *given; /* NULL for a call without, whose items are the one span */
    int64_t bound, live;      /* how many there are on the host, and on the device */
    Span *spans;
    int64_t inner; /* how far apart the items of a span lie; 0 stands for 1 */
} Segments;

#define UNSEGMENTED "none"
#define SEGMENTED "none*0 offsets*2 ranges length*2 axis*2"
#define PERHAPS_SEGMENTED "none*4 offsets*2 ranges length*2 axis*2"
#define PERHAPS_IN_ORDER "none*4 offsets ranges*0 length axis*2"

/* `forms` is one of those above. `bytes_each` is what the call's outputs take for a segment. */
Segments draw_segments(const char *forms, Count n, size_t bytes_each);

/* As many segments as `like` has, for other items. */
Segments draw_segments_like(const Segments *like, Count n);

/* The position of item `t` of segment `s`. */
static inline int64_t position_in(const Segments *segments, int64_t s, int64_t t) {
    return segments->spans[s].begin + t * greater(segments->inner, 1);
}

/* The items of segment `s`, for the reference alone. */
Array items_of(const Array *array, const Segments *segments, int64_t s);

/* The same for an output with `k` items a segment. */
Array picks_of(const Array *array, const Segments *segments, int64_t s, int64_t k);

/* Disjoint spans within [0, n), in order and at most `most`, perhaps with gaps between them. */
Segments draw_spans(int64_t n, int64_t most, bool has_gaps);

#endif
