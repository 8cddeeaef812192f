/* Reduce, extrema and scan of segments with an `inner`. */
#include "support/axes.h"
#include "support/test.h"

enum { EXCLUSIVE = 1, REVERSE = 2, INIT = 4, INITS = 8, SHIFTED = 16 };

/* The operands of a fold along an axis, and what a serial loop makes of them. */
typedef struct Case {
    Axis axis;
    jp_view in, init, inits;
    void *scanned, *totals;
} Case;

static void fold_serially(const Operator *op, Case *c, const void *items, const void *init,
                          int64_t s, unsigned how) {
    const jp_type *type = op->type;
    void *fold = item_at(type, c->totals, s);
    if (init)
        memcpy(fold, init, type->size);
    for (int64_t k = 0, length = length_of(&c->axis, s); k < length; k++) {
        int64_t i = position_of(&c->axis, s, how & REVERSE ? length - 1 - k : k);
        memcpy(item_at(type, c->scanned, i), fold, type->size);
        if (k || init)
            op->apply(op, fold, item_at(type, items, i));
        else
            memcpy(fold, item_at(type, items, i), type->size);
        if (!(how & EXCLUSIVE))
            memcpy(item_at(type, c->scanned, i), fold, type->size);
    }
}

static Case make_case(const Operator *op, Axis axis, unsigned how) {
    const jp_type *type = op->type;
    int64_t count = axis.segments.count;
    void *items = random_operands(op, axis.bound), *inits = random_operands(op, count + 1);
    size_t offset = how & SHIFTED ? type->alignment : 0;
    Case c = {axis, JP_ARRAY(type, to_device_at(type, items, axis.bound, offset)),
              .scanned = host_copy(type, items, axis.bound),
              .totals = host_copy(type, inits, count)};
    jp_view given = JP_ARRAY(type, to_device(type, inits, count + 1));
    *(how & INITS ? &c.inits : &c.init) = how & (INIT | INITS) ? given : (jp_view){0};
    if (!(how & INITS))
        c.totals = blank_host(type, count);
    void *empty = empty_fold(op);
    for (int64_t s = 0; s < axis.count; s++) {
        memcpy(item_at(type, c.totals, s), empty, type->size);
        fold_serially(op, &c, items,
                      given.data == c.inits.data ? item_at(type, inits, s)
                      : c.init.kind              ? inits
                                                 : NULL,
                      s, how);
    }
    return c;
}

/* Both primitives work in place, and with INITS write their totals over the initial values. */
static void check_scan(const Operator *op, Axis axis, unsigned how) {
    Case c = make_case(op, axis, how);
    int64_t count = axis.segments.count;
    jp_view total = how & INITS ? c.inits : JP_ARRAY(op->type, blank_device(op->type, count));
    OK(jp_scan(test_queue(),
               JP_ARGS(scan, .in = c.in, .out = c.in, .n = axis.bound, .n_device = axis.n_device,
                       .segments = &axis.segments, .op = op->code, .init = c.init, .inits = c.inits,
                       .total = total, .exclusive = how & EXCLUSIVE, .reverse = how & REVERSE)));
    EXPECT_VALUES(op->type, c.in.data, c.scanned, axis.bound);
    EXPECT_VALUES(op->type, total.data, c.totals, count);
}

static void check_reduce(const Operator *op, Axis axis, unsigned how) {
    Case c = make_case(op, axis, how);
    int64_t count = axis.segments.count;
    jp_view out = how & INITS ? c.inits : JP_ARRAY(op->type, blank_device(op->type, count));
    OK(jp_reduce(test_queue(), JP_ARGS(reduce, .in = c.in, .out = out, .n = axis.bound,
                                       .n_device = axis.n_device, .segments = &axis.segments,
                                       .op = op->code, .init = c.init, .inits = c.inits)));
    EXPECT_VALUES(op->type, out.data, c.totals, count);
}

TEST(folds_down_columns_keep_the_order_in_any_shape, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 40) {
        check_reduce(&op, random_axis(20000), 0);
        check_scan(&op, random_axis(20000), 0);
    }
    EXPECT_RAN("column_reduce", "column_scan");
    EXPECT_NOT_RAN("segmented_reduce", "segmented_scan");
}

/* Each is too long for a thread, and a tile holds one or several with rows to spare. */
TEST(tiles_of_whole_matrices_need_no_look_back, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 8) {
        Axis axis = full_axis(random_between(2, 9), random_between(20, 200), random_between(2, 40));
        check_reduce(&op, axis, 0);
        check_scan(&op, axis, k % 2 ? INITS | REVERSE | EXCLUSIVE : 0);
    }
}

TEST(long_columns_look_back_through_several_levels, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    const int64_t shapes[][3] = {{1, 40001, 3}, {3, 5003, 2}, {2, 1601, 70}};
    FOR_EACH_ROUND (k, LENGTH(shapes)) {
        check_reduce(&op, full_axis(shapes[k][0], shapes[k][1], shapes[k][2]), 0);
        check_scan(&op, full_axis(shapes[k][0], shapes[k][1], shapes[k][2]), 0);
    }
}

TEST(each_column_has_its_own_initial_value_in_either_direction, SANITIZE | SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 30) {
        check_scan(&op, random_axis(20000), INITS | REVERSE | EXCLUSIVE);
        check_reduce(&op, random_axis(20000), INITS);
        check_scan(&op, full_axis(random_between(1, 40), random_between(1, 600), 1),
                   INITS | REVERSE | EXCLUSIVE);
    }
}

TEST(counts_cut_columns_off, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 60) {
        Cut cut = k % 3;
        check_reduce(&op, cut_axis(random_axis(9000), cut), cut == CUT_ON_DEVICE ? INIT : 0);
        check_scan(&op, cut_axis(random_axis(9000), cut), cut == CUT_ON_HOST ? 0 : REVERSE);
    }
    check_reduce(&op, full_axis(70000, 0, 3), INITS);
}

TEST(sums_down_columns_with_the_tiles_of_a_gpu, PLAIN) {
    Operator op = built_in_operator("sum", JP_F32);
    const int64_t shapes[][3] = {{1, 9001, 3},  {2, 700, 132}, {1, 2, 5001}, {900, 3, 4},
                                 {1, 16, 2000}, {3, 400, 101}, {1, 40, 900}};
    FOR_EACH_ROUND (k, LENGTH(shapes)) {
        check_reduce(&op, full_axis(shapes[k][0], shapes[k][1], shapes[k][2]), 0);
        check_scan(&op, full_axis(shapes[k][0], shapes[k][1], shapes[k][2]), 0);
    }
}

static float *running_sums(jp_queue *queue, const Axis *axis, const float *items, size_t offset) {
    float *d_items = to_device_at(JP_F32, items, axis->bound, offset);
    OK(jp_scan(queue, JP_ARGS(scan, .in = JP_ARRAY(d_items), .out = JP_ARRAY(d_items), .op = JP_SUM,
                              .n = axis->bound, .segments = &axis->segments)));
    return d_items;
}

TEST(columns_round_alike_in_any_schedule_and_at_any_address, SMALL_TILES) {
    Axis axis = full_axis(2, on_gpu() ? 400001 : 9001, 3);
    float *items = random_items(JP_F32, axis.bound);
    float *first = to_host(JP_F32, running_sums(q, &axis, items, 0), axis.bound);
    FOR_EACH_ROUND (run, 4) {
        float *d_again = running_sums(OPEN_SESSION(.seed = run + 1).queue, &axis, items, 4 * run);
        EXPECT_ITEMS(JP_F32, d_again, first, axis.bound);
    }
}

TEST(a_scan_down_columns_replays_in_a_graph_with_other_counts, NEEDS_GPU) {
    Axis axis = full_axis(1, 1000003, 5);
    int64_t *d_n = zeroed_device(JP_I64, 1), *d_out = blank_device(JP_I64, axis.bound);
    begin_capture();
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_VALUE(&(int64_t){1}), .out = JP_ARRAY(d_out), .op = JP_SUM,
                          .n = axis.bound, .n_device = JP_ARRAY(d_n), .segments = &axis.segments,
                          .reverse = 1)));
    Graph *graph = end_capture();
    assert_int_equal(kernels_in(graph), 1);
    FOR_EACH_ROUND (k, 3) {
        int64_t n = random_between(1, axis.bound);
        upload(JP_I64, d_n, &n, 1);
        replay(graph);
        expect_on_device(JP_I64, d_out, n, format_text("(%ld - i + 4) / 5", n));
    }
}

TEST(columns_of_narrow_odd_and_big_items, SMALL_TILES) {
    const Operator ops[] = {built_in_operator("max", JP_F16), built_in_operator("xor", JP_U8),
                            struct_operator(JP_TYPE(Bytes3)), struct_operator(JP_TYPE(Aligned128)),
                            struct_operator(JP_TYPE(Bytes384))};
    FOR_EACH_ROUND (k, LENGTH(ops)) {
        int64_t inner = k % 2 ? 48 : 5;
        check_reduce(&ops[k], full_axis(3, 150, inner), INITS | SHIFTED);
        check_scan(&ops[k], full_axis(3, 150, inner), INITS | REVERSE | SHIFTED);
    }
}

static void check_extrema(Axis axis) {
    int64_t count = axis.segments.count;
    int32_t *items = random_whole(JP_I32, axis.bound, -20, 20), *least = blank_host(JP_I32, count);
    int64_t *greatest_at = blank_host(JP_I64, count);
    for (int64_t s = 0; s < axis.count; s++) {
        least[s] = INT32_MAX;
        for (int64_t t = 0; t < length_of(&axis, s); t++) {
            int32_t item = items[position_of(&axis, s, t)];
            least[s] = item < least[s] ? item : least[s];
            if (t == 0 || item > items[position_of(&axis, s, greatest_at[s])])
                greatest_at[s] = t;
        }
    }
    int32_t *d_least = blank_device(JP_I32, count);
    int64_t *d_greatest_at = blank_device(JP_I64, count);
    OK(jp_extrema(test_queue(),
                  JP_ARGS(extrema, .in = JP_ARRAY(JP_I32, to_device(JP_I32, items, axis.bound)),
                          .min = JP_ARRAY(d_least), .max_index = JP_ARRAY(d_greatest_at),
                          .n = axis.bound, .n_device = axis.n_device, .segments = &axis.segments)));
    EXPECT_ITEMS(JP_I32, d_least, least, count);
    EXPECT_ITEMS(JP_I64, d_greatest_at, greatest_at, count);
}

TEST(extrema_down_columns_find_the_first_of_ties, SMALL_TILES) {
    FOR_EACH_ROUND (k, 40)
        check_extrema(k % 4 ? random_axis(20000) : cut_axis(random_axis(20000), CUT_ON_HOST));
    EXPECT_RAN("column_extrema");
}

TEST(a_computed_input_sees_its_column, SMALL_TILES) {
    Axis axis = full_axis(3, 100, 12);
    int64_t *d_sums = blank_device(JP_I64, 36);
    OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_I64, JP_CODE("segment")), .op = JP_SUM,
                            .out = JP_ARRAY(d_sums), .n = axis.bound, .segments = &axis.segments)));
    expect_on_device(JP_I64, d_sums, 36, "100 * i");
}

TEST(prepare_covers_columns_that_are_cut_off, PLAIN) {
    Operator op = built_in_operator("sum", JP_F32);
    Axis axis = full_axis(2, 700, 132);
    jp_view items = JP_ARRAY(JP_F32, NULL);
    OK(jp_prepare(test_context(),
                  JP_ARGS(reduce, .in = items, .out = items, .n = axis.bound,
                          .segments = &axis.segments, .op = op.code),
                  NULL));
    uint64_t fetched = kernels_fetched(test_context());
    check_reduce(&op, axis, 0);
    check_reduce(&op, full_axis(1, 700, 132), SHIFTED);
    check_reduce(&op, cut_axis(axis, CUT_ON_HOST), 0);
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(columns_compile_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view items = JP_COMPUTED(JP_BF16, JP_CODE("x", JP_COLUMN("x", JP_BF16, NULL)));
    const jp_segments *columns = JP_SEGMENTS(.count = 8, .length = 900, .inner = 8);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(scan, .in = items, .out = JP_ARRAY(JP_BF16, NULL), .n = 7200,
                                     .n_device = JP_ARRAY(JP_I64, NULL), .segments = columns,
                                     .op = JP_SUM, .reverse = 1));
}

TEST(a_bad_inner_or_inits_is_refused, SANITIZE) {
    jp_view in = JP_ARRAY(JP_I32, zeroed_device(JP_I32, 12));
    jp_view out = JP_ARRAY(JP_I32, blank_device(JP_I32, 12));
#define REDUCE(...)                                                                                \
    jp_reduce(q, JP_ARGS(reduce, .in = in, .out = out, .n = 12, .op = JP_SUM, __VA_ARGS__))
    EXPECT_REFUSED(JP_ERROR_COUNT,
                   REDUCE(.segments = JP_SEGMENTS(.count = 4, .length = 3, .inner = 3)),
                   "segments.count", "inner");
    EXPECT_REFUSED(JP_ERROR_COUNT,
                   REDUCE(.segments = JP_SEGMENTS(.count = 4, .length = 3, .inner = -2)),
                   "segments.inner", "negative");
    EXPECT_REFUSED(JP_ERROR_INVALID,
                   REDUCE(.segments = JP_SEGMENTS(.count = 4, .offsets = in, .inner = 2)),
                   "segments.inner", "offsets");
    EXPECT_REFUSED(JP_ERROR_MISSING, REDUCE(.inits = in), "segments", "inits");
    EXPECT_REFUSED(
        JP_ERROR_INVALID,
        REDUCE(.segments = JP_SEGMENTS(.count = 4, .length = 3), .init = in, .inits = in), "init",
        "inits");
}

/* Item i is its column's number plus 1, so sums are plain multiples. */
TEST(columns_past_32_bits, PAST_32_BITS) {
    const int64_t shapes[][3] = {
        {1, (1L << 32) / 3 + 1001, 3}, {3, 23001, 65540}, {1, 2, (1L << 31) + 8}};
    uint8_t *d_items = huge_device(JP_U8, 4600000000), *d_sums = huge_device(JP_U8, (1L << 31) + 8);
    FOR_EACH_ROUND (k, LENGTH(shapes)) {
        int64_t length = shapes[k][1], inner = shapes[k][2];
        Axis axis = full_axis(shapes[k][0], length, inner);
        const jp_code *column = JP_CODE("i % inner + 1", JP_SCALAR("inner", &inner));
        OK(jp_transform(q, JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, column),
                                   .out = JP_ARRAY(d_items), .n = axis.bound)));
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(d_items), .out = JP_ARRAY(d_sums),
                                .n = axis.bound, .segments = &axis.segments, .op = JP_SUM)));
        expect_on_device(JP_U8, d_sums, axis.count,
                         format_text("uint8_t((i %% %ld + 1) * %ld)", inner, length));
        OK(jp_scan(q,
                   JP_ARGS(scan, .in = JP_ARRAY(d_items), .out = JP_ARRAY(d_items), .n = axis.bound,
                           .segments = &axis.segments, .op = JP_SUM, .reverse = 1)));
        expect_on_device(JP_U8, d_items, axis.bound,
                         format_text("uint8_t((i %% %ld + 1) * (%ld - i / %ld %% %ld))", inner,
                                     length, inner, length));
    }
}
