#include "primitives/walker.h"

jp_status jpi_scan_segments(jpi_call *call, const jpi_segments *segments, const jp_type *acc,
                            int64_t n) {
    (void)call, (void)segments, (void)acc, (void)n;
    return jpi_fail(JP_ERROR_UNSUPPORTED, "segments have no kernel");
}

jp_status jpi_scan_runs(jpi_call *call, const jp_type *key, const jp_type *acc, int64_t n) {
    (void)call, (void)key, (void)acc, (void)n;
    return jpi_fail(JP_ERROR_UNSUPPORTED, "keys have no kernel");
}
