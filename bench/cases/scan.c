#include "case.h"

JP_STRUCT(Affine, { float m, c; });

static void set_up_floats(bench_data *d) {
    bench_input(d, d->type, d->n, "whole(i)");
    bench_output(d, d->type, d->n);
}

/* Slopes of 1 and -1 keep every result exact, and still make the order matter. */
static void set_up_affine(bench_data *d) {
    bench_input(d, JP_TYPE(Affine), d->n, "Affine{noise(~i) & 1 ? 1.0f : -1.0f, whole(i)}");
    bench_output(d, JP_TYPE(Affine), d->n);
}

static jp_status scan(bench_target *target, const bench_data *d, const jp_type *type,
                      const jp_code *op) {
    return BENCH_CALL(target, scan, .in = JP_ARRAY(type, d->in[0]),
                      .out = JP_ARRAY(type, d->out[0]), .n = d->n, .op = op);
}

static jp_status sum(bench_target *target, const bench_data *d) {
    return scan(target, d, d->type, JP_SUM);
}

static jp_status user_sum(bench_target *target, const bench_data *d) {
    return scan(target, d, d->type, JP_CODE("a + b"));
}

static jp_status compose(bench_target *target, const bench_data *d) {
    return scan(target, d, JP_TYPE(Affine), JP_CODE("Affine{a.m * b.m, a.c * b.m + b.c}"));
}

static const bench_case cases[] = {
    {"scan_u8", "u8", bench_n_to_n, sum, 28, 2.00},
    {"scan_u32", "u32", bench_n_to_n, sum, 28, 1.10, .first_call_seconds = 0.3, .one_launch = true},
    {"scan_f32", "f32", set_up_floats, sum, 28, 1.10},
    {"scan_u64", "u64", bench_n_to_n, sum, 28, 1.00},
    {"scan_affine", NULL, set_up_affine, compose, 28, 1.20},
    {"scan_u32_user", "u32", bench_n_to_n, user_sum, 28, .peer = "scan_u32", .like = "scan_u32"},
};
BENCH_REGISTER(cases)
