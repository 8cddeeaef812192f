/* The host side of the segment walker in kernels_src/device/walker.cuh. */
#ifndef JPI_WALKER_H
#define JPI_WALKER_H

#include "primitives/segments.h"

/* These launch jp_scan with segments or with keys, once all its fields are in the call. */
jp_status jpi_scan_segments(jpi_call *call, const jpi_segments *segments, const jp_type *acc,
                            int64_t n);
jp_status jpi_scan_runs(jpi_call *call, const jp_type *key, const jp_type *acc, int64_t n);

#endif
