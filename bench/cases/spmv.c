#include "offsets.h"

#include <inttypes.h>
#include <stdio.h>

/* A square matrix. `column` gives the column of entry i, and can name the number of `rows`. */
static void set_up_matrix(bench_data *d, const char *column) {
    bench_input(d, d->type, d->n, "whole(i)");
    add_offsets(d);
    char code[256];
    snprintf(code, sizeof code, "{ int64_t rows = %" PRId64 "; return %s; }", d->count, column);
    bench_input(d, JP_I32, d->n, code);
    bench_input(d, d->type, d->count, "whole(i)");
    bench_output(d, d->type, d->count);
}

static void set_up_banded(bench_data *d) {
    set_up_matrix(d, "(i * rows / n + noise(i) % 256) % rows");
}

static void set_up_scattered(bench_data *d) {
    set_up_matrix(d, "noise(i) % rows");
}

static jp_status spmv(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, spmv, .values = JP_ARRAY(d->type, d->in[0]),
                      .indices = JP_ARRAY(JP_I32, d->in[2]), .n = d->n, .segments = OFFSETS(d),
                      .x = JP_ARRAY(d->type, d->in[3]), .columns = d->count,
                      .out = JP_ARRAY(d->type, d->out[0]));
}

static const bench_case cases[] = {
    {"spmv_banded_len4", "f32", set_up_banded, spmv, 26, 1.00, 4, "spmv_f32"},
    {"spmv_banded_len1to64", "f32", set_up_banded, spmv, 26, 1.00, UP_TO_64, "spmv_f32"},
    {"spmv_banded_f64", "f64", set_up_banded, spmv, 26, 1.00, UP_TO_64, "spmv_f64"},
    {"spmv_scattered_power_law", "f32", set_up_scattered, spmv, 26, 1.00, POWER_LAW, "spmv_f32"},
};
BENCH_REGISTER(cases)
