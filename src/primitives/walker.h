/* The host side of the segment walker in kernels_src/device/walker.cuh. Each function launches a
 * call whose fields have all been added. */
#ifndef JPI_WALKER_H
#define JPI_WALKER_H

#include "primitives/segments.h"

typedef struct jpi_walk {
    jpi_segments segments; /* unused by jpi_scan_runs */
    int64_t n;
    const jp_type *item;    /* what a window holds */
    uint64_t partial_bytes; /* of the fold of some items */
    bool computed;          /* items pass through registers, and may depend on their segment */
    bool portable;          /* as in jp_reduce_args */
} jpi_walk;

static inline jpi_walk jpi_walk_of(jpi_segments segments, int64_t n, const jp_view *in,
                                   const jp_type *item, uint64_t partial_bytes) {
    return (jpi_walk){segments, n, item, partial_bytes, in->kind == JP_VIEW_COMPUTED};
}

/* For a kernel made from fold_segments. */
jp_status jpi_fold_segments(jpi_call *call, const char *kernel, const jpi_walk *walk);

/* jp_scan with segments, and with keys. */
jp_status jpi_scan_segments(jpi_call *call, const jpi_walk *walk);
jp_status jpi_scan_runs(jpi_call *call, const jpi_walk *walk);

#endif
