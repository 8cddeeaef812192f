#include "top_k.h"
#include "case.h"

enum { RANDOM, SORTED, REVERSED, EQUAL, FEW, SKEWED };

static const char *const distributions[] = {
    [RANDOM] = "noise(i)",          [SORTED] = "i",
    [REVERSED] = "n - i",           [EQUAL] = "noise(0)",
    [FEW] = "noise(noise(i) % 16)", [SKEWED] = "noise(i) >> noise(~i) % 64"};

static const char bell_curve[] = "4 * (uniform(3 * i) + uniform(3 * i + 1) + uniform(3 * i + 2))";

static void set_up_whole(bench_data *d) {
    bench_input(d, d->type, d->n, distributions[d->parameter >> 6]);
    bench_unordered_output(d, d->type, whole_k(d->parameter, d->n));
}

static jp_status whole(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, top_k, .keys = JP_ARRAY(d->type, d->in[0]),
                      .keys_out = JP_ARRAY(d->type, d->out[0]), .n = d->n,
                      .k = whole_k(d->parameter, d->n), .descending = 1, .unordered = 1);
}

/* Ours sorts each row's result and also writes its indices. The peer does neither, so they go to
 * an array that is not compared. */
static void set_up_rows(bench_data *d, int64_t results) {
    bench_input(d, d->type, d->n, bell_curve);
    bench_blank_input(d, JP_I32, results);
    bench_unordered_output(d, d->type, results);
}

static jp_status rows(bench_target *target, const bench_data *d, int64_t count, int64_t length,
                      int64_t k) {
    return BENCH_CALL(target, top_k, .keys = JP_ARRAY(d->type, d->in[0]),
                      .keys_out = JP_ARRAY(d->type, d->out[0]),
                      .indices = JP_ARRAY(JP_I32, d->in[1]), .n = count * length, .k = k,
                      .segments = JP_SEGMENTS(.count = count, .length = length), .descending = 1);
}

static void set_up_logits(bench_data *d) {
    set_up_rows(d, logits_rows(d->n) * LOGITS_K);
}

static jp_status logits(bench_target *target, const bench_data *d) {
    return rows(target, d, logits_rows(d->n), logits_chunks(d->n) * LOGITS_CHUNK, LOGITS_K);
}

static void set_up_experts(bench_data *d) {
    set_up_rows(d, d->n / EXPERTS * EXPERTS_K);
}

static jp_status experts(bench_target *target, const bench_data *d) {
    return rows(target, d, d->n / EXPERTS, EXPERTS, EXPERTS_K);
}

/* Rows of a fixed length. The parameter is their length, above k. */
static int64_t row_length(const bench_data *d) {
    return d->parameter >> 16 < d->n ? d->parameter >> 16 : d->n;
}

/* The greatest power of two that fits. */
static int64_t row_count(const bench_data *d) {
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)(d->n / row_length(d))));
}

static void set_up_batch(bench_data *d) {
    set_up_rows(d, row_count(d) * (d->parameter & 0xFFFF));
}

static jp_status batch(bench_target *target, const bench_data *d) {
    return rows(target, d, row_count(d), row_length(d), d->parameter & 0xFFFF);
}

#define BATCH(k, length, rows, log2_n, us)                                                         \
    {                                                                                              \
        "top_k_f32_" #k "_of_" #length "_x" #rows, "f32", set_up_batch, batch, log2_n,             \
            .parameter = (int64_t)(length) << 16 | (k), .target_us = (us)                          \
    }

#define WHOLE(suffix, distribution, log2_k, target)                                                \
    {                                                                                              \
        "top_k_u32_" suffix, "u32", set_up_whole, whole, 28, target,                               \
            (distribution) << 6 | (log2_k), "top_k_u32"                                            \
    }

static const bench_case cases[] = {
    WHOLE("1024", RANDOM, 10, 1.60),
    WHOLE("1024_sorted", SORTED, 10, 1.00),
    WHOLE("1024_reversed", REVERSED, 10, 1.00),
    WHOLE("1024_equal", EQUAL, 10, 1.00),
    WHOLE("1024_few", FEW, 10, 1.00),
    WHOLE("1024_skewed", SKEWED, 10, 1.00),
    WHOLE("16", RANDOM, 4, 0),
    WHOLE("4096", RANDOM, 12, 0),
    WHOLE("65536", RANDOM, 16, 0),
    WHOLE("65536_equal", EQUAL, 16, 0),
    WHOLE("4m", RANDOM, 22, 0),
    {"top_k_bf16_50_of_128000", "bf16", set_up_logits, logits, 23, 1.00, .first_call_seconds = 0.3},
    {"top_k_f32_8_of_256", "f32", set_up_experts, experts, 24, 1.00},
    BATCH(2048, 128256, 1, 17, 30),
    BATCH(2048, 128256, 32, 22, 40),
    BATCH(2048, 128256, 256, 25, 110),
    BATCH(50, 128256, 256, 25, 65),
    BATCH(16, 8192, 8192, 26, 200),
};
BENCH_REGISTER(cases)
