#include "case.h"

static jp_status add_one(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, transform,
                      .in =
                          JP_COMPUTED(d->type, JP_CODE("x + 1", JP_COLUMN("x", d->type, d->in[0]))),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n);
}

static jp_status difference(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, adjacent_difference, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(d->type, d->out[0]), .n = d->n);
}

static const bench_case cases[] = {
    {"transform_u32", "u32", bench_n_to_n, add_one, 28, 0.99},
    {"adjacent_difference_u32", "u32", bench_n_to_n, difference, 28, .like = "transform_u32"},
};
BENCH_REGISTER(cases)
