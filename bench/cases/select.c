#include "case.h"

/* Tests look at the first word. */
JP_STRUCT(Words3, { uint32_t w[3]; });

/* `parameter` items in a hundred are odd. */
#define SOME_ODD "(noise(i) << 1 | (noise(~i) % 100 < parameter))"

static const jp_type *item_type(const bench_data *d) {
    return d->type ? d->type : JP_TYPE(Words3);
}

static const jp_code *is_odd(const bench_data *d) {
    static const jp_code number = {"x & 1"}, words = {"x.w[0] & 1"};
    return d->type ? &number : &words;
}

static void set_up(bench_data *d) {
    bench_input(d, item_type(d), d->n,
                d->type ? SOME_ODD : "Words3{{uint32_t(" SOME_ODD "), uint32_t(i), 7}}");
    bench_output(d, item_type(d), d->n);
    bench_output(d, JP_I32, 1);
}

static void set_up_flags(bench_data *d) {
    set_up(d);
    bench_input(d, JP_U8, d->n, SOME_ODD " & 1");
}

/* The device holds a count of n / `parameter`, which the peer is told on the host. */
static void set_up_counted(bench_data *d) {
    d->count = d->n / d->parameter;
    bench_input(d, JP_U32, d->n, "noise(i)");
    bench_input(d, JP_I64, 1, "n / parameter");
    bench_output(d, JP_U32, d->n);
    bench_output(d, JP_I32, 1);
}

static void set_up_three(bench_data *d) {
    bench_input(d, JP_U32, d->n, "noise(i)");
    for (int part = 0; part < 3; part++)
        bench_output(d, JP_U32, d->n);
    bench_output(d, JP_I32, 2);
}

static jp_status keep_odd(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, select, .in = JP_ARRAY(item_type(d), d->in[0]),
                      .out = JP_ARRAY(item_type(d), d->out[0]), .n = d->n, .keep = is_odd(d),
                      .count = JP_ARRAY(JP_I32, d->out[1]));
}

static jp_status keep_odd_counted(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, select, .in = JP_ARRAY(JP_U32, d->in[0]),
                      .out = JP_ARRAY(JP_U32, d->out[0]), .n = d->n,
                      .n_device = JP_ARRAY(JP_I64, d->in[1]), .keep = is_odd(d),
                      .count = JP_ARRAY(JP_I32, d->out[1]));
}

static jp_status keep_flagged(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, select, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n,
                      .flags = JP_ARRAY(JP_U8, d->in[1]), .count = JP_ARRAY(JP_I32, d->out[1]));
}

static jp_status split_odd(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, partition, .in = JP_ARRAY(item_type(d), d->in[0]),
                      .out = JP_ARRAY(item_type(d), d->out[0]), .n = d->n, .first = is_odd(d),
                      .count = JP_ARRAY(JP_I32, d->out[1]), .reverse_rest = 1);
}

static jp_status split_three(bench_target *target, const bench_data *d) {
    int32_t *counts = d->out[3];
    return BENCH_CALL(
        target, partition, .in = JP_ARRAY(JP_U32, d->in[0]),
        .first_out = JP_ARRAY(JP_U32, d->out[0]), .second_out = JP_ARRAY(JP_U32, d->out[1]),
        .rest_out = JP_ARRAY(JP_U32, d->out[2]), .n = d->n, .first = JP_CODE("x < 0x40000000u"),
        .second = JP_CODE("x < 0xC0000000u"), .count = JP_ARRAY(JP_I32, counts),
        .second_count = JP_ARRAY(JP_I32, counts ? counts + 1 : NULL));
}

static const bench_case cases[] = {
    {"select_u32", "u32", set_up, keep_odd, 28, 1.15, 50, .first_call_seconds = 0.3,
     .one_launch = true},
    {"select_u32_1pct", "u32", set_up, keep_odd, 28, .parameter = 1, .peer = "select_u32"},
    {"select_u32_99pct", "u32", set_up, keep_odd, 28, .parameter = 99, .peer = "select_u32"},
    {"select_u32_flagged", "u32", set_up_flags, keep_flagged, 28, .parameter = 50},
    {"select_u32_counted", "u32", set_up_counted, keep_odd_counted, 28, .parameter = 1},
    {"select_u32_counted_quarter", "u32", set_up_counted, keep_odd_counted, 28, .parameter = 4,
     .peer = "select_u32_counted"},
    {"select_u8", "u8", set_up, keep_odd, 28, .parameter = 50},
    {"select_u16", "u16", set_up, keep_odd, 28, .parameter = 50},
    {"select_12_bytes", NULL, set_up, keep_odd, 26, .parameter = 50},
    {"select_u128", "u128", set_up, keep_odd, 26, .parameter = 50},
    {"partition_u32", "u32", set_up, split_odd, 28, 1.20, 50},
    {"partition_u32_1pct", "u32", set_up, split_odd, 28, .parameter = 1, .peer = "partition_u32"},
    {"partition_u32_99pct", "u32", set_up, split_odd, 28, .parameter = 99, .peer = "partition_u32"},
    {"partition_u16", "u16", set_up, split_odd, 28, .parameter = 50},
    {"partition_12_bytes", NULL, set_up, split_odd, 26, .parameter = 50},
    {"partition_u128", "u128", set_up, split_odd, 26, .parameter = 50},
    {"partition3_u32", "u32", set_up_three, split_three, 28, 1.25},
};
BENCH_REGISTER(cases)
