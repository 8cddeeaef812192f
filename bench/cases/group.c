#include "case.h"

enum { ROW_WIDTH = 1024, RIGHT_SHARE = 16 };

#define EVEN "noise(i) % parameter"
#define ZIPF "zipf(i, parameter)"

/* These sums are not exact, so the comparison of runs shows that they are repeatable. */
static void set_up_sums(bench_data *d, const char *keys) {
    bench_input(d, JP_I64, d->n, keys);
    bench_input(d, JP_F32, d->n, "normal(i)");
    bench_output(d, JP_F32, d->parameter);
}

static void set_up_even(bench_data *d) {
    set_up_sums(d, EVEN);
}

static void set_up_zipf(bench_data *d) {
    set_up_sums(d, ZIPF);
}

static jp_status by_index(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, reduce_by_index, .indices = JP_ARRAY(JP_I64, d->in[0]),
                      .values = JP_ARRAY(JP_F32, d->in[1]), .out = JP_ARRAY(JP_F32, d->out[0]),
                      .n = d->n, .bins = d->parameter, .op = JP_SUM);
}

static void set_up_rows(bench_data *d) {
    bench_input(d, JP_I64, d->n / ROW_WIDTH, ZIPF);
    bench_input(d, JP_F32, d->n, "normal(i)");
    bench_output(d, JP_F32, d->parameter * ROW_WIDTH);
}

static jp_status rows_by_index(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, reduce_by_index, .indices = JP_ARRAY(JP_I64, d->in[0]),
                      .values = JP_ARRAY(JP_F32, d->in[1]), .out = JP_ARRAY(JP_F32, d->out[0]),
                      .n = d->n / ROW_WIDTH, .bins = d->parameter, .width = ROW_WIDTH,
                      .op = JP_SUM);
}

static void set_up_groups(bench_data *d) {
    set_up_sums(d, "hashed(" EVEN ")");
    bench_output(d, JP_I64, d->parameter);
    bench_output(d, JP_I64, 1);
}

static jp_status group_by(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, group_by, .keys = JP_ARRAY(JP_I64, d->in[0]),
                      .keys_out = JP_ARRAY(JP_I64, d->out[1]), .values = JP_ARRAY(JP_F32, d->in[1]),
                      .values_out = JP_ARRAY(JP_F32, d->out[0]), .n = d->n, .op = JP_SUM,
                      .count = JP_ARRAY(JP_I64, d->out[2]));
}

static void set_up_join(bench_data *d) {
    d->parameter = (d->n + RIGHT_SHARE - 1) / RIGHT_SHARE;
    bench_input(d, JP_I64, d->n, "hashed(" EVEN ")");
    bench_input(d, JP_I64, d->parameter, "hashed(i)");
    bench_output(d, JP_I64, d->n);
    bench_output(d, JP_I64, d->n);
    bench_output(d, JP_I64, 1);
}

static jp_status join(bench_target *target, const bench_data *d) {
    return BENCH_CALL(
        target, join, .left = JP_ARRAY(JP_I64, d->in[0]), .n_left = d->n,
        .right = JP_ARRAY(JP_I64, d->in[1]), .n_right = (d->n + RIGHT_SHARE - 1) / RIGHT_SHARE,
        .capacity = d->n, .left_indices = JP_ARRAY(JP_I64, d->out[0]),
        .right_indices = JP_ARRAY(JP_I64, d->out[1]), .count = JP_ARRAY(JP_I64, d->out[2]));
}

#define BY_INDEX(bins, suffix, set_up, us)                                                         \
    {                                                                                              \
        "by_index_" #bins suffix, "f32", set_up, by_index, 26, .parameter = (bins),                \
                                                               .target_us = (us)                   \
    }
#define GROUP_BY(groups, us)                                                                       \
    {                                                                                              \
        "group_by_" #groups, "f32", set_up_groups, group_by, 26, .parameter = (groups),            \
                                                                 .target_us = (us)                 \
    }

static const bench_case cases[] = {
    BY_INDEX(10, "", set_up_even, 300),
    BY_INDEX(1000, "", set_up_even, 420),
    BY_INDEX(1000, "_zipf", set_up_zipf, 490),
    BY_INDEX(100000, "", set_up_even, 1500),
    BY_INDEX(100000, "_zipf", set_up_zipf, 1500),
    BY_INDEX(10000000, "", set_up_even, 2400),
    {"by_index_rows", "f32", set_up_rows, rows_by_index, 25, .parameter = 50000, .target_us = 200},
    GROUP_BY(10, 450),
    GROUP_BY(1000, 700),
    GROUP_BY(100000, 2000),
    GROUP_BY(10000000, 3400),
    {"join_distinct_22", "i64", set_up_join, join, 26, .target_us = 3000},
};
BENCH_REGISTER(cases)
