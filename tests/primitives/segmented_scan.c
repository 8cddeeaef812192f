/* jp_scan with segments, and the rules that it shares with the segmented reduce. */
#include "support/layouts.h"
#include "support/test.h"

enum {
    EXCLUSIVE = 1,
    INIT = 2,
    TOTAL = 4,
    IN_PLACE = 8,
    ONLY_TOTAL = 16,
    SHIFTED = 32,
    REVERSE = 64,
    INITS = 128
};

typedef struct Case {
    jp_scan_args args;
    void *expected, *totals;
} Case;

/* Outputs start as a copy of the items, so that one written in a gap shows. */
static Case make_case(const Operator *op, const Layout *layout, unsigned how) {
    const jp_type *type = op->type;
    int64_t n = layout->n, count = layout->segments.count;
    void *items = random_operands(op, n), *inits = random_operands(op, how & INITS ? count : 1);
    Case c = {.expected = host_copy(type, items, n), .totals = blank_host(type, count)};
    void *empty = empty_fold(op);
    for (int64_t s = 0; s < layout->count; s++) {
        void *fold = item_at(type, c.totals, s);
        void *init = how & INITS ? item_at(type, inits, s) : how & INIT ? inits : NULL;
        memcpy(fold, init ? init : empty, type->size);
        for (int64_t k = 0; k < layout->lengths[s]; k++) {
            int64_t i = layout->begins[s] + (how & REVERSE ? layout->lengths[s] - 1 - k : k);
            memcpy(item_at(type, c.expected, i), fold, type->size);
            if (k || init)
                op->apply(op, fold, item_at(type, items, i));
            else
                memcpy(fold, item_at(type, items, i), type->size);
            if (!(how & EXCLUSIVE))
                memcpy(item_at(type, c.expected, i), fold, type->size);
        }
    }

    size_t offset = how & SHIFTED ? type->alignment * random_between(1, 3) : 0;
    c.args = *JP_ARGS(scan, .in = JP_ARRAY(type, to_device_at(type, items, n, offset)), .n = n,
                      .segments = &layout->segments, .op = op->code, .exclusive = how & EXCLUSIVE,
                      .reverse = how & REVERSE);
    if (!(how & ONLY_TOTAL))
        c.args.out = how & IN_PLACE ? c.args.in : JP_ARRAY(type, to_device(type, items, n));
    if (how & INIT)
        c.args.init = JP_ARRAY(type, to_device(type, inits, 1));
    if (how & (TOTAL | ONLY_TOTAL))
        c.args.total = JP_ARRAY(type, blank_device(type, count));
    if (how & INITS)
        c.args.total = c.args.inits = JP_ARRAY(type, to_device(type, inits, count));
    return c;
}

static void expect_results(const Case *c) {
    const jp_scan_args *args = &c->args;
    if (args->out.kind)
        EXPECT_VALUES(args->in.type, args->out.data, c->expected, args->n);
    if (args->total.kind)
        EXPECT_VALUES(args->in.type, args->total.data, c->totals, args->segments->count);
}

static void check(const Operator *op, Layout layout, unsigned how) {
    Case c = make_case(op, &layout, how);
    OK(jp_scan(test_queue(), &c.args));
    expect_results(&c);
}

TEST(segmented_scan_keeps_the_order_in_any_mix, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT) {
        Form form = k % FORM_COUNT;
        check(&op, random_layout(form, k / FORM_COUNT, random_size(op.type)), TOTAL | IN_PLACE);
        check(&op, random_layout(form, k / FORM_COUNT, several_tiles(op.type)), TOTAL);
    }
}

TEST(segmented_scan_goes_in_reverse, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT)
        check(&op, random_layout(k % FORM_COUNT, k / FORM_COUNT, several_tiles(op.type)),
              REVERSE | TOTAL | IN_PLACE);
}

TEST(segmented_scan_carries_a_state_for_each_segment, SANITIZE | SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine)), big = struct_operator(JP_TYPE(Bytes384));
    FOR_EACH_ROUND (mix, MIX_COUNT) {
        check(&op, random_layout(BY_OFFSETS, mix, several_tiles(op.type)), INITS);
        check(&op, random_layout(BY_RANGES, mix, random_size(op.type)),
              INITS | EXCLUSIVE | REVERSE);
    }
    check(&big, random_layout(BY_OFFSETS, SHORT, 300), INITS | EXCLUSIVE);
}

TEST(segmented_scan_starts_each_from_the_initial_value, SANITIZE | SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 2 * MIX_COUNT)
        check(&op, random_layout(k % 2, k / 2, several_tiles(op.type)),
              INIT | TOTAL | (k % 2 ? IN_PLACE : EXCLUSIVE));
}

TEST(segmented_scan_reads_words_at_every_offset, SMALL_TILES) {
    Operator op = built_in_operator("sum", JP_U32);
    FOR_EACH_ROUND (k, 2 * FORM_COUNT * MIX_COUNT)
        check(&op, random_layout(k % FORM_COUNT, k / FORM_COUNT % MIX_COUNT, random_size(op.type)),
              TOTAL | SHIFTED);
}

TEST(segmented_scan_takes_a_few_segments, SANITIZE) {
    Operator op = struct_operator(JP_TYPE(Affine));
    const unsigned hows[FORM_COUNT] = {INIT | TOTAL | EXCLUSIVE, TOTAL | IN_PLACE,
                                       INIT | ONLY_TOTAL};
    FOR_EACH_ROUND (k, FEW_SEGMENTS_COUNT) {
        Layout whole = few_segments(k);
        check(&op, cut_off(whole, whole.n, random_between((whole.count + 1) / 2, whole.count)),
              hows[k % FORM_COUNT]);
    }
}

TEST(segmented_scan_shares_out_long_segments_among_short_ones, SANITIZE | SCHEDULES) {
    const Operator ops[] = {struct_operator(JP_TYPE(Affine)), built_in_operator("sum", JP_U16)};
    const unsigned hows[] = {TOTAL | IN_PLACE, INIT | TOTAL | EXCLUSIVE | SHIFTED};
    FOR_EACH_ROUND (k, 2 * MIX_COUNT) {
        Mix mix = k / 2;
        int64_t most = mix == TINY ? 60 : mix == HEAVY_TAIL || mix == SHORT ? 1000 : 8000;
        check(&ops[k % 2], random_layout(BY_OFFSETS, mix, on_gpu() ? 10 * most : most),
              hows[k % 2]);
    }
}

/* Enough tiles that a carry passes more than a warp of groups of them. */
TEST(segmented_scan_carries_over_thousands_of_tiles, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    check(&op, random_layout(BY_OFFSETS, ONE_SEGMENT, 4 * many_tiles(op.type)), TOTAL);
    check(&op, random_layout(BY_OFFSETS, HEAVY_TAIL, 4 * many_tiles(op.type)), TOTAL);
}

TEST(segmented_scan_sums_at_every_size, PLAIN) {
    Operator op = built_in_operator("sum", JP_U32);
    FOR_EACH_SIZE (n, op.type)
        check(&op, random_layout(BY_OFFSETS, random_between(0, MIX_COUNT - 1), n), EXCLUSIVE);
}

TEST(segmented_scan_takes_each_width_in_full_tiles, PLAIN) {
    const struct {
        Operator op;
        unsigned how;
    } cases[] = {{built_in_operator("sum", JP_U8), SHIFTED},
                 {built_in_operator("max", JP_I16), EXCLUSIVE | TOTAL},
                 {built_in_operator("sum", JP_F32), SHIFTED | IN_PLACE},
                 {built_in_operator("min", JP_F64), ONLY_TOTAL | INIT},
                 {struct_operator(JP_TYPE(Bytes3)), TOTAL},
                 {struct_operator(JP_TYPE(Bytes12)), IN_PLACE}};
    jp_queue *full_tiles = OPEN_SESSION(.tune = "walk.as_for=28,walk.small=1").queue;
    FOR_EACH_ROUND (k, LENGTH(cases) * MIX_COUNT) {
        const Operator *op = &cases[k / MIX_COUNT].op;
        Layout layout = random_layout(BY_OFFSETS, k % MIX_COUNT, several_tiles(op->type) / 2);
        Case c = make_case(op, &layout, cases[k / MIX_COUNT].how);
        OK(jp_scan(full_tiles, &c.args));
        expect_results(&c);
        if (on_gpu())
            check(op, layout, cases[k / MIX_COUNT].how);
    }
}

TEST(segmented_scan_takes_large_structs, ALONE) {
    Operator large = struct_operator(JP_TYPE(Bytes384)), most = struct_operator(JP_TYPE(Bytes4096));
    FOR_EACH_ROUND (k, 2) {
        check(&large, random_layout(BY_RANGES, k ? SHORT : TINY, 500), IN_PLACE);
        check(&most, random_layout(BY_OFFSETS, k ? SHORT : TINY, 70), EXCLUSIVE | INIT | TOTAL);
    }
}

TEST(segmented_scan_takes_counts_from_the_device, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT) {
        Layout whole = random_layout(k % FORM_COUNT, k / FORM_COUNT, several_tiles(op.type));
        int64_t n = k % 2 ? whole.n : random_between(0, whole.n);
        Layout layout = cut_off(whole, n, k == 6 ? 0 : random_between(0, whole.count));
        Case c = make_case(&op, &layout, TOTAL);
        c.args.n_device = DEVICE_VALUE(JP_I64, int64_t, n);
        OK(jp_scan(q, &c.args));
        expect_results(&c);
    }
}

TEST(segmented_scan_shows_code_the_segment_and_only_real_items, SMALL_TILES) {
    int32_t *d_alarm = zeroed_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    FOR_EACH_ROUND (k, 2 * MIX_COUNT) {
        Layout layout = random_layout(BY_OFFSETS, k / 2, k % 2 ? several_tiles(JP_I32) : 60);
        int32_t *sums = blank_host(JP_I32, layout.n), *d_out = blank_device(JP_I32, layout.n);
        for (int32_t s = 0; s < layout.count; s++)
            for (int32_t i = 0; i < layout.lengths[s]; i++)
                sums[layout.begins[s] + i] = 32 * (1 + s % 99) * (i + 1);
        OK(jp_scan(
            q, JP_ARGS(scan, .in = JP_COMPUTED(JP_I32, JP_CODE("32 * (1 + segment % 99)")),
                       .out = JP_ARRAY(JP_I32, d_out), .n = layout.n, .segments = &layout.segments,
                       .op = JP_CODE(add_multiples_of_32, JP_SCALAR("alarm", JP_U64, &alarm)))));
        EXPECT_ITEMS(JP_I32, d_out, sums, layout.n);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

TEST(segmented_scan_rounds_alike_in_any_schedule_and_at_any_address, SMALL_TILES) {
    Layout layout = random_layout(BY_OFFSETS, HEAVY_TAIL, 2 * many_tiles(JP_F64));
    double *items = random_items(JP_F64, layout.n), *first = NULL;
    for (unsigned run = 0; run < 4; run++) {
        jp_view all = JP_ARRAY(JP_F64, to_device_at(JP_F64, items, layout.n, run % 2 * 8UL));
        OK(jp_scan(OPEN_SESSION(.seed = run + 1).queue,
                   JP_ARGS(scan, .in = all, .out = all, .n = layout.n, .segments = &layout.segments,
                           .op = JP_SUM)));
        first = first ? first : to_host(JP_F64, all.data, layout.n);
        EXPECT_ITEMS(JP_F64, all.data, first, layout.n);
    }
}

/* Guard bytes show a stray write, and the sanitizers a stray read. Then good offsets still work. */
TEST(segments_of_any_offsets_stay_in_bounds, SANITIZE | SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 14) {
        int64_t n = k == 4 || k == 5 ? 60 : several_tiles(op.type) / 2;
        Layout layout = random_layout(k % 2, k % 4 < 2 ? TINY : SHORT, n);
        Case c = make_case(&op, &layout, INIT | TOTAL | (k % 2 ? IN_PLACE : EXCLUSIVE));
        jp_view spoilt = k % 2 ? layout.segments.ends : layout.segments.offsets;
        int64_t count = layout.count + 1 - k % 2, reach = k < 8 ? 2 * layout.n : INT32_MAX;
        void *values = to_host(spoilt.type, spoilt.data, count);
        for (int64_t s = k / 4 % 2; s < count; s += k < 4 ? 1 : random_between(1, 99))
            store_number(spoilt.type, values, s, real_number(random_between(-reach / 4, reach)));
        store_number(spoilt.type, values, random_between(0, count - 1), real_number(layout.n + 1));
        upload(spoilt.type, (void *)spoilt.data, values, count);
        OK(jp_reduce(q, JP_ARGS(reduce, .in = c.args.in, .out = c.args.total, .n = layout.n,
                                .segments = &layout.segments, .op = op.code)));
        OK(jp_scan(q, &c.args));
        EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "jp_reduce");
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(JP_U32, c.args.in.data), .n = layout.n,
                                .out = JP_ARRAY(JP_U32, c.args.total.data),
                                .segments = &layout.segments, .op = JP_SUM)));
        EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "jp_reduce");
    }
    check(&op, random_layout(BY_OFFSETS, SHORT, several_tiles(op.type)), INIT | TOTAL | EXCLUSIVE);
}

TEST(segmented_scan_is_prepared_for_every_smaller_call, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    jp_view items = JP_ARRAY(op.type, NULL), bounds = JP_ARRAY(JP_I64, NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(
        test_context(),
        JP_ARGS(scan, .in = items, .out = items, .n = 9000, .total = items, .op = op.code,
                .segments = JP_SEGMENTS(.count = 18000, .begins = bounds, .ends = bounds)),
        &info));
    uint64_t kernels = kernels_fetched(test_context()), bytes = info.scratch_bytes;
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)bytes), bytes));
    FOR_EACH_ROUND (k, 2 * MIX_COUNT)
        check(&op, random_layout(BY_RANGES, k / 2, k % 2 ? 9000 : random_between(0, 99)),
              TOTAL | (k % 3 ? 0 : SHIFTED));
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(segments_in_a_graph_can_change_between_replays, NEEDS_GPU) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (form, FORM_COUNT) {
        Layout whole = random_layout(form, SHORT, many_tiles(op.type));
        Layout layout = cut_off(whole, whole.n, whole.count);
        Case captured = make_case(&op, &layout, TOTAL);
        jp_view sums = JP_ARRAY(op.type, blank_device(op.type, whole.count));
        begin_capture();
        OK(jp_scan(q, &captured.args));
        OK(jp_reduce(q, JP_ARGS(reduce, .in = captured.args.in, .out = sums, .n = layout.n,
                                .segments = &layout.segments, .op = op.code)));
        Graph *graph = end_capture();
        FOR_EACH_ROUND (run, 3) {
            int32_t count = (int32_t)random_between(0, whole.count);
            Layout part = cut_off(whole, whole.n, count);
            Case fresh = make_case(&op, &part, TOTAL);
            void *items = to_host(op.type, fresh.args.in.data, whole.n);
            upload(op.type, (void *)captured.args.in.data, items, whole.n);
            upload(op.type, (void *)captured.args.out.data, items, whole.n);
            upload(JP_I32, (void *)layout.segments.count_device.data, &count, 1);
            replay(graph);
            EXPECT_ITEMS(op.type, captured.args.out.data, fresh.expected, whole.n);
            EXPECT_ITEMS(op.type, captured.args.total.data, fresh.totals, count);
            EXPECT_ITEMS(op.type, sums.data, fresh.totals, count);
        }
    }
}

TEST(segmented_scan_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_COMPUTED(JP_I32, JP_CODE("i"));
    EXPECT_COMPILES_FOR_GPUS(
        JP_ARGS(scan, .in = numbers, .out = numbers, .n = 1 << 20, .op = JP_SUM, .total = numbers,
                .segments = JP_SEGMENTS(.count = 9, .begins = numbers, .ends = numbers)));
}

TEST(segmented_scan_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001;
    uint8_t one = 1, *d_out = huge_device(JP_U8, n);
    const jp_code *offsets = JP_CODE("i < 2 ? i * 7 : (1L << 32) + min((i - 2) * 100, 100001L)");
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_VALUE(JP_U8, &one), .out = JP_ARRAY(JP_U8, d_out), .n = n,
                          .op = JP_SUM, .exclusive = 1,
                          .segments = JP_SEGMENTS(.count = 2000,
                                                  .offsets = JP_COMPUTED(JP_I64, offsets)))));
    expect_on_device(JP_U8, d_out, n,
                     "uint8_t(i < 7 ? i : i < 1L << 32 ? i - 7 : (i - (1L << 32)) % 100)");
}
