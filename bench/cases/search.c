/* In a search, n counts the queries and `count` the keys. */
#include "case.h"

#include <stdio.h>

/* Adds `count` rising keys, one from each of as many equal parts of the u32 range. */
static void add_sorted(bench_data *d, int64_t count) {
    char code[96];
    snprintf(code, sizeof code, "((uint64_t)i << 32 | noise(i) >> 32) / %lld", (long long)count);
    bench_input(d, d->type, count, code);
}

/* The parameter, if any, is the number of keys. */
static void set_up_random(bench_data *d) {
    d->count = d->parameter ? d->parameter : d->n;
    add_sorted(d, d->count);
    bench_input(d, d->type, d->n, "noise(i)");
    bench_output(d, JP_I32, d->n);
}

/* The parameter is the number of keys for each query. */
static void set_up_sorted(bench_data *d) {
    d->count = d->n * d->parameter;
    add_sorted(d, d->count);
    add_sorted(d, d->n);
    bench_output(d, JP_I32, d->n);
}

/* The only zero is the last item of the first n / parameter. */
static void set_up_find(bench_data *d) {
    bench_input(d, d->type, d->n, "i == (n - 1) / parameter ? 0 : noise(i) | 1");
    bench_output(d, JP_I32, 1);
}

static jp_status search(bench_target *target, const bench_data *d, bool sorted) {
    return BENCH_CALL(target, search, .keys = JP_ARRAY(d->type, d->in[0]),
                      .queries = JP_ARRAY(d->type, d->in[1]),
                      .indices = JP_ARRAY(JP_I32, d->out[0]), .n = d->count, .query_count = d->n,
                      .queries_sorted = sorted);
}

static jp_status search_any(bench_target *target, const bench_data *d) {
    return search(target, d, false);
}

static jp_status search_sorted(bench_target *target, const bench_data *d) {
    return search(target, d, true);
}

static jp_status find_zero(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, find, .in = JP_ARRAY(d->type, d->in[0]),
                      .index = JP_ARRAY(JP_I32, d->out[0]), .n = d->n, .where = JP_CODE("x == 0"));
}

static const bench_case cases[] = {
    {"search_u32", "u32", set_up_random, search_any, 26, 1.00, .first_call_seconds = 0.3},
    {"search_u32_1000_keys", "u32", set_up_random, search_any, 26, 1.00, 1000, "search_u32"},
    {"search_u32_1m_keys", "u32", set_up_random, search_any, 26, 1.00, 1000000, "search_u32"},
    {"search_u32_sorted", "u32", set_up_sorted, search_sorted, 26, 1.00, 1},
    {"search_u32_sorted_sparse", "u32", set_up_sorted, search_sorted, 24, 1.00, 8,
     "search_u32_sorted"},
    {"find_u32", "u32", set_up_find, find_zero, 28, .parameter = 1},
    {"find_u32_early", "u32", set_up_find, find_zero, 28, .parameter = 64, .peer = "find_u32"},
};
BENCH_REGISTER(cases)
