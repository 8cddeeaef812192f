/* Made-up keys, from the easiest to the most awkward. */
#include "sort.h"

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
    ONE_COMMON, /* these two look evenly spread to a small sample */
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
    add_values(d);
}

#define KEYS(bits, suffix, target, distribution)                                                   \
    {                                                                                              \
        "sort_u" #bits suffix, "u" #bits, set_up_keys, keys, 28, target, distribution,             \
            "sort_u" #bits, .rival = "sort_i" #bits                                                \
    }

static const bench_case cases[] = {
    {"sort_u32", "u32", set_up_keys, keys, 28, 1.40, RANDOM, .first_call_seconds = 1.2,
     .rival = "sort_i32"},
    KEYS(32, "_low_entropy", 1.05, LOW_ENTROPY),
    KEYS(32, "_sorted", 1.00, SORTED),
    KEYS(32, "_reversed", 1.00, REVERSED),
    KEYS(32, "_all_equal", 1.00, EQUAL),
    KEYS(32, "_few_distinct", 1.00, FEW),
    KEYS(32, "_skewed", 1.00, SKEWED),
    KEYS(32, "_one_common", 1.00, ONE_COMMON),
    KEYS(32, "_one_cluster", 1.00, ONE_CLUSTER),
    {"sort_pairs_u32_u32", "u32", set_up_pairs, pairs, 28, 1.15, RANDOM, .rival = "sort_pairs_i32"},
    KEYS(64, "", 1.50, RANDOM),
    KEYS(64, "_small_values", 2.50, SMALL_VALUES),
    KEYS(64, "_few_distinct", 1.00, FEW),
    KEYS(64, "_skewed", 1.00, SKEWED),
    KEYS(64, "_grouped", 1.00, GROUPED),
    {"sort_f32", "f32", set_up_keys, keys, 28, 1.00, UNIFORM},
    {"sort_u8", "u8", set_up_keys, keys, 28, 1.00, RANDOM},
};
BENCH_REGISTER(cases)
