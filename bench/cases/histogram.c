/* The parameter of a case is its number of bins. */
#include "case.h"

static void set_up(bench_data *d, const char *sample) {
    bench_input(d, d->type, d->n, sample);
    bench_output(d, JP_U32, d->parameter);
}

static void set_up_bytes(bench_data *d) {
    set_up(d, "noise(i)");
}

static void set_up_equal_bytes(bench_data *d) {
    set_up(d, "77");
}

static void set_up_integers(bench_data *d) {
    set_up(d, "noise(i) % 1000000");
}

static void set_up_floats(bench_data *d) {
    set_up(d, "uniform(i)");
}

static void set_up_equal_floats(bench_data *d) {
    set_up(d, "0.3f");
}

/* Half of the samples are in four bins. */
static void set_up_skewed_floats(bench_data *d) {
    set_up(d, "noise(~i) & 4 ? uniform(i) : noise(~i) % 4 * 0.1875f");
}

static void set_up_edges(bench_data *d) {
    set_up_floats(d);
    bench_input(d, d->type, d->parameter + 1, "(float)(i * i) / (parameter * parameter)");
}

static void set_up_image(bench_data *d) {
    set_up_bytes(d);
    bench_output(d, JP_U32, d->parameter);
    bench_output(d, JP_U32, d->parameter);
}

static jp_status even(bench_target *target, const bench_data *d, jp_view upper) {
    return BENCH_CALL(target, histogram, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(JP_U32, d->out[0]), .n = d->n, .bins = d->parameter,
                      .upper = upper);
}

static jp_status by_value(bench_target *target, const bench_data *d) {
    return even(target, d, (jp_view){0});
}

static jp_status below_one(bench_target *target, const bench_data *d) {
    return even(target, d, JP_VALUE(JP_F32, &(float){1}));
}

static jp_status below_a_million(bench_target *target, const bench_data *d) {
    return even(target, d, JP_VALUE(JP_I32, &(int32_t){1000000}));
}

static jp_status between_edges(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, histogram, .in = JP_ARRAY(d->type, d->in[0]),
                      .out = JP_ARRAY(JP_U32, d->out[0]), .n = d->n, .bins = d->parameter,
                      .edges = JP_ARRAY(d->type, d->in[1]));
}

static jp_status colours(bench_target *target, const bench_data *d) {
    jp_channel rgba[4] = {0};
    for (int c = 0; c < 3; c++)
        rgba[c] = (jp_channel){JP_ARRAY(JP_U32, d->out[c]), d->parameter};
    return BENCH_CALL(target, histogram, .in = JP_ARRAY(d->type, d->in[0]), .n = d->n / 4,
                      .channels = rgba, .channel_count = 4);
}

#define BYTES .parameter = 256, .peer = "histogram_u8"
#define FLOATS(bins) .parameter = (bins), .peer = "histogram_f32"

static const bench_case cases[] = {
    {"histogram_u8_256", "u8", set_up_bytes, by_value, 28, 1.35, BYTES},
    {"histogram_f32_256", "f32", set_up_floats, below_one, 28, 1.00, FLOATS(256),
     .first_call_seconds = 0.3},
    {"histogram_f32_2048", "f32", set_up_floats, below_one, 28, 8.00, FLOATS(2048)},
    {"histogram_f32_65536", "f32", set_up_floats, below_one, 28, 10.00, FLOATS(65536)},
    {"histogram_f32_1m", "f32", set_up_floats, below_one, 26, FLOATS(1 << 20)},
    {"histogram_u8_256_equal", "u8", set_up_equal_bytes, by_value, 28, BYTES,
     .like = "histogram_u8_256"},
    {"histogram_f32_256_equal", "f32", set_up_equal_floats, below_one, 28, FLOATS(256),
     .like = "histogram_f32_256"},
    {"histogram_f32_65536_equal", "f32", set_up_equal_floats, below_one, 28, FLOATS(65536),
     .like = "histogram_f32_65536"},
    {"histogram_f32_1m_equal", "f32", set_up_equal_floats, below_one, 26, FLOATS(1 << 20),
     .like = "histogram_f32_1m"},
    {"histogram_f32_1m_skewed", "f32", set_up_skewed_floats, below_one, 26, FLOATS(1 << 20),
     .like = "histogram_f32_1m"},
    {"histogram_i32_100", "i32", set_up_integers, below_a_million, 28, .parameter = 100},
    {"histogram_f32_256_edges", "f32", set_up_edges, between_edges, 28, .parameter = 256},
    {"histogram_u8_rgba", "u8", set_up_image, colours, 28, .parameter = 256},
};
BENCH_REGISTER(cases)
