#include "case.h"

enum {
    RANDOM,
    LOW_ENTROPY,
    SMALL_VALUES,
    SORTED,
    REVERSED,
    EQUAL,
    FEW,
    SKEWED,
    GROUPED,
    UNIFORM,
    ONE_COMMON, /* these two look evenly spread until they are nearly sorted */
    ONE_CLUSTER
};

static const char *const distributions[] = {
    [RANDOM] = "noise(i)",
    [LOW_ENTROPY] = "noise(4 * i) & noise(4 * i + 1) & noise(4 * i + 2) & noise(4 * i + 3)",
    [SMALL_VALUES] = "noise(i) % (1 << 20)",
    [SORTED] = "i",
    [REVERSED] = "n - i",
    [EQUAL] = "noise(0)",
    [FEW] = "noise(noise(i) % 16)",
    [SKEWED] = "noise(i) >> noise(~i) % 64",
    [GROUPED] = "noise(noise(i) % (n / 1024 + 1)) << 32 | noise(~i) >> 32",
    [UNIFORM] = "uniform(i) - 0.3f",
    [ONE_COMMON] = "noise(~i) % n < sqrt(1.0 * n) / 8 ? noise(0) : noise(i)",
    [ONE_CLUSTER] = "noise(~i) % 4096 ? noise(i) : noise(0) ^ noise(i) >> 48"};

static void set_up_keys(bench_data *d) {
    bench_input(d, d->type, d->n, distributions[d->parameter]);
    bench_output(d, d->type, d->n);
}

static void set_up_pairs(bench_data *d) {
    set_up_keys(d);
    bench_input(d, JP_U32, d->n, "i");
    bench_output(d, JP_U32, d->n);
}

static jp_status keys(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, sort, .keys = JP_ARRAY(d->type, d->in[0]),
                      .keys_out = JP_ARRAY(d->type, d->out[0]), .n = d->n);
}

static jp_status pairs(bench_target *target, const bench_data *d) {
    return BENCH_CALL(
        target, sort, .keys = JP_ARRAY(d->type, d->in[0]), .keys_out = JP_ARRAY(d->type, d->out[0]),
        .values = JP_ARRAY(JP_U32, d->in[1]), .values_out = JP_ARRAY(JP_U32, d->out[1]), .n = d->n);
}

#define KEYS(type, suffix, target, distribution)                                                   \
    { "sort_" type suffix, type, set_up_keys, keys, 28, target, distribution, "sort_" type }

static const bench_case cases[] = {
    {"sort_u32", "u32", set_up_keys, keys, 28, 1.40, RANDOM, .first_call_seconds = 1},
    KEYS("u32", "_low_entropy", 1.05, LOW_ENTROPY),
    KEYS("u32", "_sorted", 1.00, SORTED),
    KEYS("u32", "_reversed", 1.00, REVERSED),
    KEYS("u32", "_all_equal", 1.00, EQUAL),
    KEYS("u32", "_few_distinct", 1.00, FEW),
    KEYS("u32", "_skewed", 1.00, SKEWED),
    KEYS("u32", "_one_common", 1.00, ONE_COMMON),
    KEYS("u32", "_one_cluster", 1.00, ONE_CLUSTER),
    {"sort_pairs_u32_u32", "u32", set_up_pairs, pairs, 28, 1.15, RANDOM},
    KEYS("u64", "", 1.50, RANDOM),
    KEYS("u64", "_small_values", 2.50, SMALL_VALUES),
    KEYS("u64", "_few_distinct", 1.00, FEW),
    KEYS("u64", "_skewed", 1.00, SKEWED),
    KEYS("u64", "_grouped", 1.00, GROUPED),
    KEYS("f32", "", 1.00, UNIFORM),
    KEYS("u8", "", 1.00, RANDOM),
};
BENCH_REGISTER(cases)
