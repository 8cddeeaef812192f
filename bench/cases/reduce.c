#include "case.h"

static void set_up_unaligned(bench_data *d) {
    d->in[0] = (const char *)bench_input(d, d->type, d->n + 1, "noise(i)") + d->type->size;
    bench_output(d, d->type, 1);
}

static void set_up_two_columns(bench_data *d) {
    bench_n_to_one(d);
    bench_input(d, d->type, d->n, "noise(i)");
}

static void set_up_argmin(bench_data *d) {
    bench_n_to_one(d);
    bench_output(d, JP_I64, 1);
}

static void set_up_min_max(bench_data *d) {
    bench_input(d, d->type, d->n, "noise(i)");
    bench_output(d, d->type, 2);
}

static jp_status fold(bench_target *target, const bench_data *d, const jp_code *op) {
    return BENCH_CALL(target, reduce, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n, .op = op);
}

static jp_status sum(bench_target *target, const bench_data *d) {
    return fold(target, d, JP_SUM);
}

static jp_status user_sum(bench_target *target, const bench_data *d) {
    return fold(target, d, JP_CODE_WITH(NULL, JP_COMMUTATIVE, "a + b"));
}

/* CUB's reduce reorders items, so the operator must commute. Ours is not told that it does. */
static jp_status ordered_sum(bench_target *target, const bench_data *d) {
    return fold(target, d, JP_CODE("a + b"));
}

static jp_status dot(bench_target *target, const bench_data *d) {
    const jp_code *product =
        JP_CODE("x * y", JP_COLUMN("x", d->type, d->in[0]), JP_COLUMN("y", d->type, d->in[1]));
    return BENCH_CALL(target, reduce, .in = JP_COMPUTED(d->type, product),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n, .op = JP_SUM);
}

static jp_status argmin(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, extrema, .in = JP_ARRAY(d->type, d->in[0]),
                      .min = JP_ARRAY(d->type, d->out[0]), .min_index = JP_ARRAY(JP_I64, d->out[1]),
                      .n = d->n);
}

static jp_status min_max(bench_target *target, const bench_data *d) {
    char *pair = d->out[0];
    return BENCH_CALL(target, extrema, .in = JP_ARRAY(d->type, d->in[0]),
                      .min = JP_ARRAY(d->type, pair),
                      .max = JP_ARRAY(d->type, pair ? pair + d->type->size : NULL), .n = d->n);
}

static const bench_case cases[] = {
    {"reduce_i8", "i8", bench_n_to_one, sum, 28, 1.00},
    {"reduce_u32", "u32", bench_n_to_one, sum, 28, 1.00, .first_call_seconds = 0.3,
     .one_launch = true},
    {"reduce_u32_unaligned", "u32", set_up_unaligned, sum, 28, 1.05, .peer = "reduce_u32"},
    {"reduce_u64", "u64", bench_n_to_one, sum, 28, 1.00},
    {"reduce_u32_user", "u32", bench_n_to_one, user_sum, 28, .peer = "reduce_u32",
     .like = "reduce_u32"},
    {"reduce_u32_ordered", "u32", bench_n_to_one, ordered_sum, 28, .peer = "reduce_u32",
     .like = "reduce_u32"},
    {"reduce_u32_dot", "u32", set_up_two_columns, dot, 28, .like = "reduce_u64"},
    {"argmin_u32", "u32", set_up_argmin, argmin, 28, 1.00},
    {"argmin_u8", "u8", set_up_argmin, argmin, 28, 1.50},
    {"min_max_u32", "u32", set_up_min_max, min_max, 28, .like = "reduce_u32"},
};
BENCH_REGISTER(cases)
