#include "case.h"

enum { MOST_RANKS = 9 };

/* The parameter of a case is the length of its rows, above the number of its quantiles. */
#define SHAPE(length, quantiles) ((int64_t)(length) << 4 | (quantiles))

static int64_t length_of(const bench_data *d) {
    return d->parameter >> 4 && d->parameter >> 4 < d->n ? d->parameter >> 4 : d->n;
}

static void set_up(bench_data *d) {
    bench_input(d, d->type, d->n, "normal(i)");
    bench_output(d, d->type, d->n / length_of(d) * 2 * MOST_RANKS);
}

/* Each quantile lies between two neighbours. */
static jp_status quantiles(bench_target *target, const bench_data *d) {
    int64_t length = length_of(d), count = d->parameter & 15, step = (length - 1) / (count + 1);
    const jp_code *ranks = JP_CODE("(i + 1) * step", JP_SCALAR("step", JP_I64, &step));
    return BENCH_CALL(target, nth, .keys = JP_ARRAY(d->type, d->in[0]),
                      .keys_out = JP_ARRAY(d->type, d->out[0]), .n = d->n,
                      .ranks = JP_COMPUTED(JP_I64, ranks), .rank_count = count, .k = 2,
                      .segments = JP_SEGMENTS(.count = d->n / length, .length = length));
}

#define CASE(name, type, log2_n, length, count, us)                                                \
    { name, type, set_up, quantiles, log2_n, .parameter = SHAPE(length, count), .target_us = (us) }

static const bench_case cases[] = {
    CASE("median_f32", "f32", 28, 0, 1, 520),
    CASE("median_f64", "f64", 27, 0, 1, 700),
    CASE("median_f32_of_8192", "f32", 26, 8192, 1, 350),
    CASE("quartiles_f32", "f32", 28, 0, 3, 1300),
    CASE("deciles_f32", "f32", 28, 0, MOST_RANKS, 3500),
};
BENCH_REGISTER(cases)
