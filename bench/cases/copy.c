/* In a batched copy, about n bytes move in ranges whose mean length is the parameter. They start at
 * even steps in the source, and lie end to end in the target. */
#include "case.h"

static void set_up_ranges(bench_data *d, const char *length) {
    d->count = (d->n + d->parameter - 1) / d->parameter;
    int64_t step = 2 * d->parameter, bytes = d->count * step;
    const void *source = bench_input(d, JP_U8, bytes, "noise(i)");
    const void *lengths = bench_input(d, JP_U32, d->count, length);
    bench_output(d, JP_U8, bytes);

    const jp_code *start = JP_CODE("source + i * step", JP_SCALAR("source", JP_U64, &source),
                                   JP_SCALAR("step", JP_I64, &step));
    jp_view from = JP_ARRAY(JP_U64, bench_blank_input(d, JP_U64, d->count));
    jp_view to = JP_ARRAY(JP_U64, bench_blank_input(d, JP_U64, d->count));
    bench_check(jp_transform(bench_queue(), JP_ARGS(transform, .in = JP_COMPUTED(JP_U64, start),
                                                    .out = from, .n = d->count)));
    bench_check(
        jp_scan(bench_queue(),
                JP_ARGS(scan, .in = JP_ARRAY(JP_U32, lengths), .out = to, .n = d->count,
                        .op = JP_SUM, .init = JP_VALUE(JP_U64, &d->out[0]), .exclusive = 1)));
}

static void set_up_uniform(bench_data *d) {
    set_up_ranges(d, "1 + noise(i) % (2 * parameter - 1)");
}

static void set_up_equal(bench_data *d) {
    set_up_ranges(d, "parameter");
}

/* The first range has half of the bytes. */
static void set_up_lopsided(bench_data *d) {
    set_up_ranges(d, "i ? noise(i) % parameter : n / 2");
}

static jp_status batched(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, copy_batched, .from = JP_ARRAY(JP_U64, d->in[2]),
                      .to = JP_ARRAY(JP_U64, d->in[3]), .lengths = JP_ARRAY(JP_U32, d->in[1]),
                      .n = d->count);
}

/* The parameter is the number of columns. */
static jp_status transpose(bench_target *target, const bench_data *d) {
    int64_t rows = d->n / d->parameter;
    return BENCH_CALL(target, copy_strided, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .rank = 2,
                      .extent = {rows, d->parameter}, .out_strides = JP_STRIDES(1, rows));
}

static const bench_case cases[] = {
    {"copy_batched_len16", NULL, set_up_uniform, batched, 28, 1.00, 16, "copy_batched"},
    {"copy_batched_len256", NULL, set_up_uniform, batched, 28, 1.00, 256, "copy_batched"},
    {"copy_batched_len64k", NULL, set_up_uniform, batched, 28, 1.00, 65536, "copy_batched"},
    {"copy_batched_pages", NULL, set_up_equal, batched, 28, 1.00, 4096, "copy_batched"},
    {"copy_batched_lopsided", NULL, set_up_lopsided, batched, 28, 1.00, 1024, "copy_batched"},
    {"copy_transposed_u32", "u32", bench_n_to_n, transpose, 26, 1.00, 1024, "copy_transposed"},
    {"copy_transposed_u32_by_3", "u32", bench_n_to_n, transpose, 26, 1.00, 3, "copy_transposed"},
};
BENCH_REGISTER(cases)
