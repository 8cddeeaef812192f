#include "offsets.h"

static void set_up_reduce(bench_data *d) {
    bench_input(d, d->type, d->n, "noise(i)");
    add_offsets(d);
    bench_output(d, d->type, d->count);
}

static jp_status reduce(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, reduce, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n, .segments = OFFSETS(d),
                      .op = JP_SUM);
}

static jp_status reduce_ranges(bench_target *target, const bench_data *d) {
    const int32_t *begins = d->in[1], *ends = begins ? begins + 1 : NULL;
    return BENCH_CALL(target, reduce, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n,
                      .segments = JP_SEGMENTS(.count = d->count, .begins = JP_ARRAY(JP_I32, begins),
                                              .ends = JP_ARRAY(JP_I32, ends)),
                      .op = JP_SUM);
}

/* The peer writes pairs of a position and a value. */
static void set_up_argmin(bench_data *d) {
    bench_input(d, d->type, d->n, "uniform(i)");
    add_offsets(d);
    bench_output(d, JP_U64, d->count);
}

static jp_status argmin(bench_target *target, const bench_data *d) {
    int32_t *positions = d->out[0], *values = positions ? positions + 1 : NULL;
    return BENCH_CALL(
        target, extrema, .in = JP_ARRAY(d->type, d->in[0]), .min = JP_STRIDED(d->type, values, 8),
        .min_index = JP_STRIDED(JP_I32, positions, 8), .n = d->n, .segments = OFFSETS(d));
}

static void set_up_scan(bench_data *d) {
    bench_n_to_n(d);
    add_offsets(d);
}

static jp_status scan(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, scan, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n, .segments = OFFSETS(d),
                      .op = JP_SUM);
}

static void set_up_keys(bench_data *d) {
    bench_input(d, d->type, d->n, "whole(i)");
    jp_view steps = bench_generator(d, JP_U32, "noise(i) % parameter == 0");
    jp_view keys = JP_ARRAY(JP_U32, bench_blank_input(d, JP_U32, d->n));
    bench_check(
        jp_scan(bench_queue(), JP_ARGS(scan, .in = steps, .out = keys, .n = d->n, .op = JP_SUM)));
    bench_output(d, d->type, d->n);
}

static jp_status scan_by_key(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, scan, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n,
                      .keys = JP_ARRAY(JP_U32, d->in[1]), .op = JP_SUM);
}

#define REDUCE(name, length, target)                                                               \
    { "segmented_reduce_" name, "u32", set_up_reduce, reduce, 26, target, length, "segmented_sum" }
#define SCAN(name, length, target)                                                                 \
    { "segmented_scan_" name, "u32", set_up_scan, scan, 26, target, length, "segmented_scan" }

static const bench_case cases[] = {
    REDUCE("len4", 4, 70.00),
    REDUCE("len1to64", UP_TO_64, 14.00),
    REDUCE("len256", 256, 2.20),
    REDUCE("len4096", 4096, 0.95),
    REDUCE("len1m", 1 << 20, 1.40),
    REDUCE("single", SINGLE, 70.00),
    REDUCE("power_law", POWER_LAW, 17.00),
    REDUCE("len1000", 1000, 0),
    REDUCE("len16000", 16000, 0),
    REDUCE("about_4096", ABOUT_4096, 0),
    REDUCE("lopsided", LOPSIDED, 0),
    {"segmented_reduce_ranges", "u32", set_up_reduce, reduce_ranges, 26, 1.00, POWER_LAW,
     "segmented_sum"},
    {"segmented_argmin", "f32", set_up_argmin, argmin, 26, 1.00, POWER_LAW},
    SCAN("len4", 4, 70.00),
    SCAN("len256", 256, 1.60),
    SCAN("len4096", 4096, 0.95),
    SCAN("single", SINGLE, 1.00),
    SCAN("power_law", POWER_LAW, 30.00),
    {"scan_by_key_u32_f32", "f32", set_up_keys, scan_by_key, 28, 1.00, 16},
};
BENCH_REGISTER(cases)
