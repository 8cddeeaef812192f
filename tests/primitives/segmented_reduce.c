/* jp_reduce and jp_extrema with segments. */
#include "support/layouts.h"
#include "support/test.h"

static void *serial_folds(const Operator *op, const void *init, const void *items,
                          const Layout *layout) {
    void *folds = blank_host(op->type, layout->segments.count), *empty = empty_fold(op);
    for (int64_t s = 0; s < layout->count; s++) {
        void *fold = item_at(op->type, folds, s);
        const void *first = item_at(op->type, items, layout->begins[s]);
        memcpy(fold, init ? init : layout->lengths[s] ? first : empty, op->type->size);
        for (int64_t k = !init; k < layout->lengths[s]; k++)
            op->apply(op, fold, item_at(op->type, first, k));
    }
    return folds;
}

static void check_with(jp_queue *queue, const Operator *op, Layout layout, const void *init,
                       jp_view n_device) {
    const jp_type *type = op->type;
    void *items = random_operands(op, layout.n), *d_out = blank_device(type, layout.segments.count);
    OK(jp_reduce(queue, JP_ARGS(reduce, .in = JP_ARRAY(type, to_device(type, items, layout.n)),
                                .out = JP_ARRAY(type, d_out), .n = layout.n, .n_device = n_device,
                                .segments = &layout.segments, .op = op->code,
                                .init = init ? JP_VALUE(type, init) : (jp_view){0})));
    EXPECT_VALUES(type, d_out, serial_folds(op, init, items, &layout), layout.segments.count);
}

static void check(const Operator *op, Layout layout) {
    check_with(test_queue(), op, layout, NULL, (jp_view){0});
}

TEST(segmented_reduce_of_a_few_rows, PLAIN) {
    int32_t *d_in = to_device(JP_I32, (int32_t[]){1, 2, 3, 4, 5, 6, 7}, 7);
    jp_view offsets = JP_ARRAY(JP_I32, to_device(JP_I32, (int32_t[]){0, 3, 3, 7}, 4));
    int32_t *d_out = blank_device(JP_I32, 3);
    jp_segments rows = {.count = 3, .offsets = offsets};
    jp_reduce_args args = *JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, d_in), .n = 7, .op = JP_SUM,
                                   .out = JP_ARRAY(JP_I32, d_out), .segments = &rows);
    OK(jp_reduce(q, &args));
    EXPECT_LIST(JP_I32, d_out, int32_t, 6, 0, 22);

    args.in.data = NULL;
    args.n = 0;
    rows.offsets.data = zeroed_device(JP_I32, 4);
    OK(jp_reduce(q, &args));
    EXPECT_LIST(JP_I32, d_out, int32_t, 0, 0, 0);
    args.out.data = rows.offsets.data = NULL;
    rows.count = 0;
    OK(jp_reduce(q, &args));
}

TEST(segmented_reduce_of_more_segments_than_a_grid_is_high, PLAIN) {
    enum { COUNT = 70000 };
    int32_t *d_out = blank_device(JP_I32, COUNT);
    OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_I32, JP_CODE("1 + i % 2")),
                            .out = JP_ARRAY(JP_I32, d_out), .n = 2L * COUNT, .op = JP_SUM,
                            .segments = JP_SEGMENTS(.count = COUNT, .length = 2))));
    EXPECT_ITEMS(JP_I32, d_out, random_whole(JP_I32, COUNT, 3, 3), COUNT);
}

TEST(segmented_reduce_keeps_the_order_in_any_mix, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT) {
        check(&op, random_layout(k % FORM_COUNT, k / FORM_COUNT, random_size(op.type)));
        check(&op, random_layout(k % FORM_COUNT, k / FORM_COUNT, several_tiles(op.type)));
    }
}

TEST(segmented_reduce_walks_many_windows_a_warp, SANITIZE) {
    Operator op = struct_operator(JP_TYPE(Affine));
    jp_queue *few_blocks = OPEN_SESSION(.tune = "walk.threads=32,walk.blocks=1").queue;
    FOR_EACH_ROUND (k, 2 * MIX_COUNT) {
        Layout layout = random_layout(k % 2, k / 2, on_gpu() ? 300000 : 30000);
        Affine *items = random_operands(&op, layout.n);
        Affine *d_out = blank_device(op.type, layout.count);
        OK(jp_reduce(few_blocks,
                     JP_ARGS(reduce, .in = JP_ARRAY(op.type, to_device(op.type, items, layout.n)),
                             .out = JP_ARRAY(op.type, d_out), .n = layout.n,
                             .segments = &layout.segments, .op = op.code)));
        EXPECT_ITEMS(op.type, d_out, serial_folds(&op, NULL, items, &layout), layout.count);
    }
}

TEST(segmented_reduce_takes_a_few_segments, SANITIZE) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, FEW_SEGMENTS_COUNT) {
        Layout whole = few_segments(k);
        int64_t n = k % 2 ? whole.n : random_between(0, whole.n);
        check_with(q, &op, cut_off(whole, n, random_between((whole.count + 1) / 2, whole.count)),
                   random_operands(&op, 1), DEVICE_VALUE(JP_I64, int64_t, n));
    }
}

TEST(segmented_reduce_shares_out_long_segments_among_short_ones, SANITIZE | SCHEDULES) {
    const Operator ops[] = {built_in_operator("sum", JP_U32), struct_operator(JP_TYPE(Affine))};
    FOR_EACH_ROUND (k, 3 * MIX_COUNT) {
        const Operator *op = &ops[k % 3 == 1];
        Mix mix = k / 3;
        int64_t most = mix == TINY ? 60 : mix == HEAVY_TAIL || mix == SHORT ? 2000 : 16000;
        Layout layout =
            random_layout(k % 3 == 2 ? BY_LENGTH : BY_OFFSETS, mix, on_gpu() ? 20 * most : most);
        check(op, layout);
        int64_t n = random_between(0, layout.n);
        check_with(q, op, cut_off(layout, n, random_between(layout.count / 2, layout.count)),
                   random_operands(op, 1), DEVICE_VALUE(JP_I64, int64_t, n));
    }
}

TEST(segmented_reduce_sums_at_every_size, PLAIN) {
    Operator op = built_in_operator("sum", JP_U32);
    FOR_EACH_SIZE (n, op.type)
        check(&op, random_layout(BY_OFFSETS, random_between(0, MIX_COUNT - 1), n));
}

TEST(segmented_reduce_takes_each_width, PLAIN) {
    const Operator ops[] = {built_in_operator("sum", JP_U8),     built_in_operator("min", JP_F64),
                            struct_operator(JP_TYPE(Bytes12)),   built_in_operator("max", JP_I16),
                            built_in_operator("xor", JP_U128),   struct_operator(JP_TYPE(Bytes3)),
                            struct_operator(JP_TYPE(Aligned128))};
    FOR_EACH_ROUND (k, (on_gpu() ? LENGTH(ops) : 3) * MIX_COUNT) {
        const Operator *op = &ops[k / MIX_COUNT];
        Layout layout = random_layout(BY_OFFSETS, k % MIX_COUNT, several_tiles(op->type) / 4);
        check(op, layout);
    }
}

TEST(segmented_reduce_takes_large_structs, ALONE) {
    Operator large = struct_operator(JP_TYPE(Bytes384)), most = struct_operator(JP_TYPE(Bytes4096));
    FOR_EACH_ROUND (k, 2) {
        check(&large, random_layout(BY_RANGES, k ? SHORT : TINY, 500));
        if (on_gpu())
            check(&most, random_layout(BY_OFFSETS, k ? SHORT : TINY, 70));
    }
}

TEST(segmented_reduce_starts_each_from_the_initial_value_and_takes_counts_from_the_device,
     SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT) {
        Layout whole = random_layout(k % FORM_COUNT, k / FORM_COUNT, several_tiles(op.type));
        int64_t n = k % 2 ? whole.n : random_between(0, whole.n);
        check_with(q, &op, cut_off(whole, n, random_between(whole.count / 2, whole.count)),
                   random_operands(&op, 1), DEVICE_VALUE(JP_I64, int64_t, n));
    }
}

TEST(segmented_reduce_widens_bytes_at_any_offset, PLAIN) {
    Operator op = built_in_operator("sum", JP_U64);
    FOR_EACH_ROUND (offset, 16) {
        Layout layout = random_layout(BY_OFFSETS, offset % 2 ? SHORT : HEAVY_TAIL, 5000);
        uint8_t *items = random_items(JP_U8, layout.n);
        uint64_t *d_out = blank_device(JP_U64, layout.count);
        OK(jp_reduce(q, JP_ARGS(reduce,
                                .in = JP_ARRAY(JP_U8, to_device_at(JP_U8, items, layout.n, offset)),
                                .out = JP_ARRAY(JP_U64, d_out), .n = layout.n,
                                .segments = &layout.segments, .op = JP_SUM)));
        void *wide = convert_items(JP_U64, JP_U8, items, layout.n);
        EXPECT_ITEMS(JP_U64, d_out, serial_folds(&op, NULL, wide, &layout), layout.count);
    }
}

/* An item is 32 only if it is read as part of its own segment, and the operator sees any other. */
TEST(segmented_reduce_shows_code_each_item_with_its_segment_and_nothing_else, SMALL_TILES) {
    int32_t *d_alarm = zeroed_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT + 1) {
        Layout layout =
            k ? random_layout(k % FORM_COUNT, (k - 1) / FORM_COUNT, several_tiles(JP_I32))
              : random_layout(BY_RANGES, TINY, 50);
        int32_t *owners = blank_host(JP_I32, layout.n), *sums = blank_host(JP_I32, layout.count);
        for (int32_t s = 0; s < layout.count; s++)
            for (int32_t i = 0; i < layout.lengths[s]; i++) {
                owners[layout.begins[s] + i] = s;
                sums[s] = 32 * (i + 1);
            }
        const jp_code *in = JP_CODE("owner == segment ? 32 : (*(int *)alarm = 1)",
                                    JP_COLUMN("owner", JP_I32, to_device(JP_I32, owners, layout.n)),
                                    JP_SCALAR("alarm", JP_U64, &alarm));
        int32_t *d_out = blank_device(JP_I32, layout.count);
        OK(jp_reduce(
            q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_I32, in), .out = JP_ARRAY(JP_I32, d_out),
                       .n = layout.n, .segments = &layout.segments,
                       .op = JP_CODE(add_multiples_of_32, JP_SCALAR("alarm", JP_U64, &alarm)))));
        EXPECT_ITEMS(JP_I32, d_out, sums, layout.count);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

static double *sum_doubles(jp_queue *queue, const double *items, const Layout *layout, int offset,
                           bool portable) {
    double *d_in = to_device_at(JP_F64, items, layout->n, offset);
    double *d_out = blank_device(JP_F64, layout->count);
    OK(jp_reduce(queue,
                 JP_ARGS(reduce, .in = JP_ARRAY(JP_F64, d_in), .out = JP_ARRAY(JP_F64, d_out),
                         .n = layout->n, .segments = &layout->segments, .op = JP_SUM,
                         .portable = portable)));
    return d_out;
}

TEST(segmented_reduce_rounds_alike_in_any_schedule_and_at_any_address, SMALL_TILES) {
    FOR_EACH_ROUND (portable, 2) {
        Layout layout = random_layout(BY_OFFSETS, HEAVY_TAIL, many_tiles(JP_F64));
        double *items = random_items(JP_F64, layout.n);
        double *first = to_host(JP_F64, sum_doubles(q, items, &layout, 0, portable), layout.count);
        FOR_EACH_ROUND (run, 3) {
            jp_queue *other = OPEN_SESSION(.seed = run + 1).queue;
            EXPECT_ITEMS(JP_F64, sum_doubles(other, items, &layout, run % 2 * 8, portable), first,
                         layout.count);
        }
    }
}

/* The reference here is the same call without segments, on each segment in turn. */
static void check_extrema(jp_extrema_args args, const jp_type *type, const void *items,
                          const Layout *layout) {
    void *d_in = to_device(type, items, layout->n), *d_values[2][2];
    int32_t *d_indices[2][2];
    for (int k = 0; k < 4; k++) {
        d_values[k / 2][k % 2] = blank_device(type, layout->count);
        d_indices[k / 2][k % 2] = blank_device(JP_I32, layout->count);
    }
    for (int64_t s = -1; s < layout->count; s++) {
        int64_t at = s < 0 ? 0 : s, alone = s >= 0;
        args.in = JP_ARRAY(type, item_at(type, d_in, alone ? layout->begins[s] : 0));
        args.n = alone ? layout->lengths[s] : layout->n;
        args.segments = alone ? NULL : &layout->segments;
        args.min = JP_ARRAY(type, item_at(type, d_values[alone][0], at));
        args.max = JP_ARRAY(type, item_at(type, d_values[alone][1], at));
        args.min_index = JP_ARRAY(JP_I32, d_indices[alone][0] + at);
        args.max_index = JP_ARRAY(JP_I32, d_indices[alone][1] + at);
        OK(jp_extrema(test_queue(), &args));
    }
    for (int end = 0; end < 2; end++) {
        int64_t count = layout->count;
        EXPECT_ITEMS(type, d_values[0][end], to_host(type, d_values[1][end], count), count);
        EXPECT_ITEMS(JP_I32, d_indices[0][end], to_host(JP_I32, d_indices[1][end], count), count);
    }
}

TEST(segmented_extrema_treat_nans_zeros_and_empty_segments_as_the_plain_call_does, SMALL_TILES) {
    static const float odd_ones[] = {NAN, -NAN, -0.0F, INFINITY, -INFINITY};
    FOR_EACH_ROUND (k, 6) {
        Layout layout = random_layout(BY_OFFSETS, k % 2 ? SHORT : TINY, k % 2 ? 2000 : 100);
        float *items = random_whole(JP_F32, layout.n, -2, 0);
        for (int64_t i = 0; i < layout.n; i += random_between(1, 60))
            items[i] = odd_ones[random_between(0, LENGTH(odd_ones) - 1)];
        check_extrema(*JP_ARGS(extrema, .last_max = 1), JP_F32, items, &layout);
    }
}

TEST(segmented_extrema_take_structs_and_a_comparator, SMALL_TILES) {
    const jp_type *const types[] = {JP_TYPE(Bytes12), JP_TYPE(Bytes384)};
    const jp_code *less = JP_CODE("a.w[1] % 7 < b.w[1] % 7");
    FOR_EACH_ROUND (k, 4) {
        Layout layout = random_layout(BY_OFFSETS, k % 2 ? SHORT : TINY, k % 2 ? 700 : 50);
        check_extrema(*JP_ARGS(extrema, .less = less), types[k / 2],
                      random_items(types[k / 2], layout.n), &layout);
    }
}

TEST(segmented_extrema_count_from_the_start_of_each_segment, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT + 1) {
        Layout layout =
            k ? random_layout(k % FORM_COUNT, (k - 1) / FORM_COUNT, several_tiles(JP_I32) / 2)
              : random_layout(BY_RANGES, TINY, 50);
        int16_t *items = random_whole(JP_I16, layout.n, -200, 200);
        int64_t *places = blank_host(JP_I64, layout.count);
        for (int64_t s = 0; s < layout.count; s++) {
            const int16_t *own = items + layout.begins[s];
            for (int64_t i = 0; i < layout.lengths[s]; i++)
                places[s] = i == 0 || own[i] > own[places[s]] ? i : places[s];
        }
        int64_t *d_places = blank_device(JP_I64, layout.count);
        OK(jp_extrema(q,
                      JP_ARGS(extrema, .in = JP_ARRAY(JP_I16, to_device(JP_I16, items, layout.n)),
                              .max_index = JP_ARRAY(JP_I64, d_places), .n = layout.n,
                              .segments = &layout.segments)));
        EXPECT_ITEMS(JP_I64, d_places, places, layout.count);
    }
}

TEST(segmented_reduce_refuses_bad_segments, PLAIN) {
    int32_t *d_items = zeroed_device(JP_I32, 12);
    jp_view offsets = JP_ARRAY(JP_I32, d_items + 4), out = JP_ARRAY(JP_I32, d_items + 8);
    jp_reduce_args args =
        *JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, d_items), .out = out, .n = 4, .op = JP_SUM);
    const struct {
        jp_segments segments;
        jp_status status;
        const char *field;
    } cases[] = {
        {{.count = -1}, JP_ERROR_COUNT, "segments.count"},
        {{.length = 2}, JP_ERROR_MISSING, "segments.count"},
        {{.count = 2}, JP_ERROR_MISSING, "length"},
        {{.count = 2, .length = -1}, JP_ERROR_COUNT, "segments.length"},
        {{.count = 2, .offsets = offsets, .length = 1}, JP_ERROR_INVALID, "segments"},
        {{.count = 2, .begins = offsets}, JP_ERROR_MISSING, "segments.ends"},
        {{.count = 2, .ends = offsets}, JP_ERROR_MISSING, "segments.begins"},
        {{.count = 2, .offsets = JP_ARRAY(JP_F32, d_items)}, JP_ERROR_TYPE, "segments.offsets"},
        {{.count = 2, .offsets = JP_ARRAY(JP_I32, NULL)}, JP_ERROR_NULL, "segments.offsets"},
        {{.count = 4, .offsets = offsets}, JP_ERROR_OVERLAP, "segments.offsets"},
        {{.count = 2, .length = 2, .reserved = {0, 1}}, JP_ERROR_TOO_NEW, "segments"}};
    for (int k = 0; k < LENGTH(cases); k++) {
        args.segments = &cases[k].segments;
        EXPECT_REFUSED(cases[k].status, jp_reduce(q, &args), cases[k].field);
    }
    args.segments = JP_SEGMENTS(.count = 1, .length = 4);
    args.init = out;
    EXPECT_REFUSED(JP_ERROR_OVERLAP, jp_reduce(q, &args), "out", "init");
}

TEST(segmented_reduce_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_STRIDED(JP_I32, NULL, 8); /* which has no kernel for each alignment */
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(extrema, .in = numbers, .min_index = numbers, .n = 1 << 30,
                                     .segments = JP_SEGMENTS(.count = 9, .offsets = numbers)));
}

TEST(segmented_reduce_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 1001, one = 1, *d_out = blank_device(JP_I64, 3);
    int64_t *d_offsets = to_device(JP_I64, (int64_t[]){0, 5, n - 1, n}, 4);
    OK(jp_reduce(
        q, JP_ARGS(reduce, .in = JP_VALUE(JP_I64, &one), .out = JP_ARRAY(JP_I64, d_out), .n = n,
                   .op = JP_SUM,
                   .segments = JP_SEGMENTS(.count = 3, .offsets = JP_ARRAY(JP_I64, d_offsets)))));
    EXPECT_LIST(JP_I64, d_out, int64_t, 5, n - 6, 1);

    uint8_t *d_sums = huge_device(JP_U8, n);
    OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_U8, JP_CODE("segment % 101 + i % 2")),
                            .out = JP_ARRAY(JP_U8, d_sums), .n = 2 * n, .op = JP_SUM,
                            .segments = JP_SEGMENTS(.count = n, .length = 2))));
    expect_on_device(JP_U8, d_sums, n, "i % 101 * 2 + 1");
}
