/* The host side of the segment walker in kernels_src/device/engines/walker.cuh. */
#ifndef JPI_WALKER_H
#define JPI_WALKER_H

#include "primitives/common/segments.h"

#include <jitprim/device/engines/window.h>

/* What is walked. */
typedef struct jpi_walked {
    jpi_segments segments;
    jpi_ref n_device;
    int64_t n;

    const jp_type *item;    /* what a window holds */
    uint64_t partial_bytes; /* of the fold of some items */
    bool computed;          /* items pass through registers, and may depend on their segment */
    bool ranked;            /* for another reason, the segment of each item is needed */
    bool gathers;           /* each is a product with an item from elsewhere */
    bool portable;          /* as in jp_reduce_args */
} jpi_walked;

/* Sets the first three from a call's args. NULL `segments` count as one. */
jp_status jpi_add_walked(jpi_plan *plan, jpi_walked *walked, int64_t n, const jp_view *n_device,
                         const jp_segments *segments);

static inline void jpi_walk_over(jpi_walked *walked, jpi_ref in, const jp_type *item,
                                 uint64_t partial_bytes) {
    walked->item = item;
    walked->partial_bytes = partial_bytes;
    walked->computed = jpi_is_kind(in, JP_VIEW_COMPUTED);
}

typedef struct jpi_walk_launch {
    jpi_shape shape;
    jpi_window_group window;
    jpi_walk walk;
    int64_t *cuts; /* of a scan's merge path, if a launch has found them */
} jpi_walk_launch;

/* These add any launches that must come first, and give the walk's own: that of a fold of each
 * segment, of a scan of each, and of a scan of each run of keys. */
jp_status jpi_plan_segment_folds(jpi_plan *plan, const jpi_walked *walked, jpi_walk_launch *launch);
jp_status jpi_plan_segment_scans(jpi_plan *plan, const jpi_walked *walked, jpi_walk_launch *launch);
jpi_walk_launch jpi_plan_run_scans(jpi_plan *plan, const jpi_walked *walked);

#endif
