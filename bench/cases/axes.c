/* Along the middle axis of an array of shape (outer, length, inner), which a case's name gives. */
#include "case.h"

JP_STRUCT(Step, { float a, b; });

/* A case's parameter holds its outer and inner extents. The length takes the rest of the items. */
#define SHAPE(outer, inner) ((int64_t)(outer) << 32 | (inner))

static jp_segments axis_of(const bench_data *d) {
    int64_t outer = d->parameter >> 32, inner = d->parameter & UINT32_MAX;
    while (outer * inner > d->n / 2) /* for a run at a smaller size */
        *(outer > inner ? &outer : &inner) /= 2;
    return (jp_segments){.count = outer * inner, .length = d->n / (outer * inner), .inner = inner};
}

#define ALONG(axis) .n = (axis).count * (axis).length, .segments = &(axis)

static void set_up_sum(bench_data *d) {
    bench_input(d, JP_F32, d->n, "whole(i)");
    bench_output(d, JP_F32, axis_of(d).count);
}

static jp_status sum(bench_target *target, const bench_data *d) {
    jp_segments axis = axis_of(d);
    return BENCH_CALL(target, reduce, .in = JP_ARRAY(JP_F32, d->in[0]),
                      .out = JP_ARRAY(JP_F32, d->out[0]), ALONG(axis), .op = JP_SUM);
}

static void set_up_argmax(bench_data *d) {
    bench_input(d, JP_F32, d->n, "normal(i)");
    bench_output(d, JP_I64, axis_of(d).count);
}

static jp_status argmax(bench_target *target, const bench_data *d) {
    jp_segments axis = axis_of(d);
    return BENCH_CALL(target, extrema, .in = JP_ARRAY(JP_F32, d->in[0]),
                      .max_index = JP_ARRAY(JP_I64, d->out[0]), ALONG(axis));
}

static void set_up_scan(bench_data *d) {
    bench_input(d, JP_F32, d->n, "whole(i)");
    bench_output(d, JP_F32, d->n);
}

static jp_status scan(bench_target *target, const bench_data *d) {
    jp_segments axis = axis_of(d);
    return BENCH_CALL(target, scan, .in = JP_ARRAY(JP_F32, d->in[0]),
                      .out = JP_ARRAY(JP_F32, d->out[0]), ALONG(axis), .op = JP_SUM);
}

static void set_up_recurrence(bench_data *d) {
    bench_input(d, JP_F32, d->n, "uniform(i)");
    set_up_scan(d);
}

/* h[t] = a[t] * h[t - 1] + b[t] */
static jp_status recurrence(bench_target *target, const bench_data *d) {
    jp_segments axis = axis_of(d);
    const jp_code *steps =
        JP_CODE("Step{a, b}", JP_COLUMN("a", JP_F32, d->in[0]), JP_COLUMN("b", JP_F32, d->in[1]));
    const jp_code *states = JP_CODE("h = v.b", JP_OUT_COLUMN("h", JP_F32, d->out[0]));
    return BENCH_CALL(target, scan, .in = JP_COMPUTED(JP_TYPE(Step), steps),
                      .out = JP_COMPUTED(JP_TYPE(Step), states), ALONG(axis),
                      .op = JP_CODE("Step{a.a * b.a, a.b * b.a + b.b}"));
}

static void set_up_argsort(bench_data *d) {
    bench_input(d, JP_F32, d->n, "normal(i)");
    bench_output(d, JP_F32, d->n);
    bench_output(d, JP_I64, d->n);
}

static jp_status argsort(bench_target *target, const bench_data *d) {
    jp_segments axis = axis_of(d);
    return BENCH_CALL(target, sort, .keys = JP_ARRAY(JP_F32, d->in[0]),
                      .keys_out = JP_ARRAY(JP_F32, d->out[0]),
                      .indices = JP_ARRAY(JP_I64, d->out[1]), ALONG(axis));
}

enum { TOP = 16 };

static void set_up_top_k(bench_data *d) {
    bench_input(d, JP_F32, d->n, "normal(i)");
    bench_output(d, JP_F32, TOP * axis_of(d).count);
    bench_output(d, JP_I64, TOP * axis_of(d).count);
}

static jp_status top_k(bench_target *target, const bench_data *d) {
    jp_segments axis = axis_of(d);
    return BENCH_CALL(
        target, top_k, .keys = JP_ARRAY(JP_F32, d->in[0]), .keys_out = JP_ARRAY(JP_F32, d->out[0]),
        .indices = JP_ARRAY(JP_I64, d->out[1]), ALONG(axis), .k = TOP, .descending = 1);
}

#define CASE(name, work, outer, inner, microseconds)                                               \
    {                                                                                              \
        name, "f32", set_up_##work, work, 26, .parameter = SHAPE(outer, inner),                    \
                                              .target_us = (microseconds)                          \
    }

static const bench_case cases[] = {
    CASE("sum_axis_1_8192_8192", sum, 1, 8192, 98),
    CASE("sum_axis_1_4194304_16", sum, 1, 16, 100),
    CASE("sum_axis_1_22369621_3", sum, 1, 3, 105),
    CASE("sum_axis_1_16_4194304", sum, 1, 4194304, 100),
    CASE("sum_axis_16_4096_1024", sum, 16, 1024, 98),
    CASE("argmax_axis_1_8192_8192", argmax, 1, 8192, 105),
    CASE("scan_axis_1_8192_8192", scan, 1, 8192, 195),
    CASE("scan_axis_16_4096_1024", scan, 16, 1024, 195),
    CASE("scan_axis_1_524288_128", scan, 1, 128, 230),
    CASE("scan_axis_1_4194304_16", scan, 1, 16, 220),
    CASE("scan_axis_1_22369621_3", scan, 1, 3, 220),
    CASE("scan_axis_1_16_4194304", scan, 1, 4194304, 200),
    CASE("recurrence_16_4096_1024", recurrence, 16, 1024, 300),
    CASE("argsort_axis_1_8192_8192", argsort, 1, 8192, 2600),
    CASE("top_k_16_axis_1_8192_8192", top_k, 1, 8192, 400),
};
BENCH_REGISTER(cases)
