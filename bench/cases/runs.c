#include "case.h"

JP_STRUCT(Words3, { uint32_t w[3]; });

static const jp_type *key_type(const bench_data *d) {
    return d->type ? d->type : JP_TYPE(Words3);
}

static const jp_code *equality(const bench_data *d) {
    static const jp_code words = {"a.w[0] == b.w[0] && a.w[1] == b.w[1] && a.w[2] == b.w[2]"};
    return d->type ? NULL : &words;
}

/* Keys in runs of about `parameter` items; out[0] is for keys and out[1] for their count. */
static void set_up_keys(bench_data *d) {
    jp_view starts = bench_generator(d, JP_U32, "noise(i) % parameter == 0");
    void *keys = bench_blank_input(d, key_type(d), d->n);
    const jp_code *put = JP_CODE(d->type ? "keys[i] = v" : "keys[i] = Words3{{1, 2, v}}",
                                 JP_TABLE("keys", key_type(d), keys));
    bench_check(jp_scan(bench_queue(), JP_ARGS(scan, .in = starts, .out = JP_COMPUTED(JP_U32, put),
                                               .n = d->n, .op = JP_SUM)));
    bench_output(d, key_type(d), d->n);
    bench_output(d, JP_I32, 1);
}

static void set_up_encode(bench_data *d) {
    set_up_keys(d);
    bench_output(d, JP_I32, d->n);
}

static void set_up_values(bench_data *d) {
    set_up_keys(d);
    bench_input(d, JP_F32, d->n, "whole(i)");
    bench_output(d, JP_F32, d->n);
}

/* Lengths of `parameter` on average, in pairs of a fixed sum, so that at most n items result. */
static void set_up_decode(bench_data *d) {
    d->count = d->n / d->parameter / 2 * 2;
    bench_input(d, JP_U32, d->count, "noise(i)");
    bench_input(d, JP_I32, d->count,
                "parameter + (i % 2 ? 1 : -1) * int64_t(noise(i / 2) % parameter)");
    bench_output(d, JP_U32, d->n);
}

static jp_status unique(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, unique, .keys = JP_ARRAY(key_type(d), d->in[0]),
                      .keys_out = JP_ARRAY(key_type(d), d->out[0]), .n = d->n, .equal = equality(d),
                      .count = JP_ARRAY(JP_I32, d->out[1]));
}

static jp_status encode(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, run_length_encode, .keys = JP_ARRAY(key_type(d), d->in[0]),
                      .keys_out = JP_ARRAY(key_type(d), d->out[0]),
                      .lengths = JP_ARRAY(JP_I32, d->out[2]), .n = d->n, .equal = equality(d),
                      .count = JP_ARRAY(JP_I32, d->out[1]));
}

static jp_status sum_by_key(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, reduce_by_key, .keys = JP_ARRAY(key_type(d), d->in[0]),
                      .keys_out = JP_ARRAY(key_type(d), d->out[0]),
                      .values = JP_ARRAY(JP_F32, d->in[1]),
                      .values_out = JP_ARRAY(JP_F32, d->out[2]), .n = d->n, .op = JP_SUM,
                      .equal = equality(d), .count = JP_ARRAY(JP_I32, d->out[1]));
}

static jp_status decode(bench_target *target, const bench_data *d) {
    return BENCH_CALL(target, run_length_decode, .keys = JP_ARRAY(JP_U32, d->in[0]),
                      .keys_out = JP_ARRAY(JP_U32, d->out[0]),
                      .lengths = JP_ARRAY(JP_I32, d->in[1]), .n = d->count, .capacity = d->n);
}

/* A case on u32 keys, with other lengths of run. */
#define RUNS_OF(length, name, set_up, call)                                                        \
    { name "_len" #length, "u32", set_up, call, 28, .parameter = (length), .peer = (name) }

static const bench_case cases[] = {
    {"unique_u32", "u32", set_up_keys, unique, 28, 1.20, 16},
    RUNS_OF(1, "unique_u32", set_up_keys, unique),
    RUNS_OF(6, "unique_u32", set_up_keys, unique),
    RUNS_OF(10000, "unique_u32", set_up_keys, unique),
    {"unique_u16", "u16", set_up_keys, unique, 28, .parameter = 16},
    {"unique_12_bytes", NULL, set_up_keys, unique, 26, .parameter = 16},
    {"unique_u128", "u128", set_up_keys, unique, 26, .parameter = 16},

    {"run_length_encode_u32", "u32", set_up_encode, encode, 28, 1.50, 16},
    RUNS_OF(1, "run_length_encode_u32", set_up_encode, encode),
    RUNS_OF(6, "run_length_encode_u32", set_up_encode, encode),
    RUNS_OF(10000, "run_length_encode_u32", set_up_encode, encode),
    {"run_length_encode_u16", "u16", set_up_encode, encode, 28, .parameter = 16},
    {"run_length_encode_u128", "u128", set_up_encode, encode, 26, .parameter = 16},

    {"reduce_by_key_u32_f32", "u32", set_up_values, sum_by_key, 28, 1.40, 16,
     .first_call_seconds = 0.3},
    RUNS_OF(1, "reduce_by_key_u32_f32", set_up_values, sum_by_key),
    RUNS_OF(6, "reduce_by_key_u32_f32", set_up_values, sum_by_key),
    RUNS_OF(10000, "reduce_by_key_u32_f32", set_up_values, sum_by_key),
    {"reduce_by_key_u16_f32", "u16", set_up_values, sum_by_key, 28, .parameter = 16},
    {"reduce_by_key_12_bytes_f32", NULL, set_up_values, sum_by_key, 26, .parameter = 16},

    {"run_length_decode_u32", "u32", set_up_decode, decode, 28, .parameter = 16},
    RUNS_OF(2, "run_length_decode_u32", set_up_decode, decode),
    RUNS_OF(1000, "run_length_decode_u32", set_up_decode, decode),
};
BENCH_REGISTER(cases)
