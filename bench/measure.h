/* The ways to fill in a row. Each leaves a figure or an error in it. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "plan.h"

/* Times every peer that has the case, notes the fastest, and keeps its outputs as right. */
void measure_peers(bench_row *row, const bench_data *data, int runs);

/* Our time on the device, if our outputs equal the kept ones before and after the timed runs. */
void measure_device_time(bench_row *row, const bench_data *data, jp_context *context, int runs);

/* The host time of a call whose kernel is loaded, and of a bare launch. */
void measure_warm_call(bench_row *row, const bench_data *data, jp_context *context, int runs);

/* The host time of this process's first call, with its disk cache in `cache_dir`. */
void measure_first_call(bench_row *row, const bench_data *data, const char *cache_dir);

#endif
