#include "offsets.h"

/* Sums of their products are exact, and never a zero whose sign depends on the order. */
#define NONZERO "noise(i) % 8 - 3.5"

/* A square matrix. `column` gives the column of entry i, with the number of rows as `parameter`. */
static void set_up_matrix(bench_data *d, const char *column) {
    bench_input(d, d->type, d->n, NONZERO);
    add_offsets(d);
    d->parameter = d->count;
    bench_input(d, JP_I32, d->n, column);
    bench_input(d, d->type, d->count, NONZERO);
    bench_output(d, d->type, d->count);
}

static void set_up_banded(bench_data *d) {
    set_up_matrix(d, "(i * parameter / n + noise(i) % 256) % parameter");
}

static void set_up_scattered(bench_data *d) {
    set_up_matrix(d, "noise(i) % parameter");
}

static jp_status spmv(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, spmv, .values = JP_ARRAY(d->type, d->in[0]),
                      .indices = JP_ARRAY(JP_I32, d->in[2]), .n = d->n, .segments = OFFSETS(d),
                      .x = JP_ARRAY(d->type, d->in[3]), .columns = d->count,
                      .out = JP_ARRAY(d->type, d->out[0]));
}

#define SPMV(name, type, set_up, length)                                                           \
    { "spmv_" name, type, set_up, spmv, 26, 1.00, length, "spmv_" type, .library = "cuSPARSE" }

static const bench_case cases[] = {
    SPMV("banded_len4", "f32", set_up_banded, 4),
    SPMV("banded_len1to64", "f32", set_up_banded, UP_TO_64),
    SPMV("banded_f64", "f64", set_up_banded, UP_TO_64),
    SPMV("scattered_power_law", "f32", set_up_scattered, POWER_LAW),
};
BENCH_REGISTER(cases)
