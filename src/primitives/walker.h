/* The host side of the segment walker in kernels_src/device/walker.cuh. */
#ifndef JPI_WALKER_H
#define JPI_WALKER_H

#include "primitives/segments.h"

typedef struct jpi_walk {
    jpi_segments segments;
    int64_t n;
    jpi_mark bare; /* the call with nothing but its counts and segments */

    /* The primitive sets the rest. */
    const jp_type *item;    /* what a window holds */
    uint64_t partial_bytes; /* of the fold of some items */
    bool computed;          /* items pass through registers, and may depend on their segment */
    bool gathers;           /* each is a product with an item from elsewhere */
    bool commutative;
    bool portable; /* as in jp_reduce_args */
} jpi_walk;

/* Follows jpi_item_count, and adds `segments`. NULL adds nothing, and counts as one segment. */
jp_status jpi_begin_walk(jpi_call *call, int64_t n, const jp_segments *segments, jpi_walk *walk);

static inline void jpi_walk_over(jpi_walk *walk, const jp_view *in, const jp_type *item,
                                 uint64_t partial_bytes) {
    walk->item = item;
    walk->partial_bytes = partial_bytes;
    walk->computed = in->kind == JP_VIEW_COMPUTED;
}

/* These launch a call that has all its fields: a kernel made from fold_segments, jp_scan with
 * segments, and jp_scan with keys. */
jp_status jpi_fold_segments(jpi_call *call, const char *kernel, const jpi_walk *walk);
jp_status jpi_scan_segments(jpi_call *call, const jpi_walk *walk);
jp_status jpi_scan_runs(jpi_call *call, const jpi_walk *walk);

#endif
