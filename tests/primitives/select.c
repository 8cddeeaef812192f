#include "support/picks.h"
#include "support/test.h"

enum { IN_PLACE = 1, INDICES = 2, SHIFTED = 4 };

static const int percents[] = {50, 1, 99, 12, 25, 0, 100};

/* A test on the first byte of any item, which `percent` in a hundred random ones pass. */
#define FIRST_BYTE_IS_BELOW(limit)                                                                 \
    JP_CODE("*(const uint8_t *)&x < limit", JP_SCALAR("limit", JP_I32, &(limit)))

static void check(const jp_type *type, int64_t n, int percent, unsigned how) {
    describe_case("%d%% of %s, flags %u", percent, type->name, how);
    void *items = random_items(type, n);
    int32_t limit = kind_of(type) == BOOLEAN ? 1 : (percent * 256 + 50) / 100;
    Picks kept = no_picks(n);
    for (int64_t i = 0; i < n; i++)
        if (*(uint8_t *)item_at(type, items, i) < limit)
            pick(&kept, i);

    size_t shift = how & SHIFTED && type->alignment < 16 ? type->alignment : 0;
    void *d_in = to_device_at(type, items, n, shift * random_between(1, 15));
    void *d_out = how & IN_PLACE ? d_in : blank_device_at(type, n, shift * random_between(0, 15));
    int64_t *d_count = blank_device(JP_I64, 1);
    int32_t *d_indices = blank_device(JP_I32, n);
    OK(jp_select(test_queue(),
                 JP_ARGS(select, .in = JP_ARRAY(type, d_in), .out = JP_ARRAY(type, d_out), .n = n,
                         .keep = FIRST_BYTE_IS_BELOW(limit), .count = JP_ARRAY(JP_I64, d_count),
                         .indices = how & INDICES ? JP_ARRAY(JP_I32, d_indices) : (jp_view){0})));
    EXPECT_LIST(JP_I64, d_count, int64_t, kept.count);
    EXPECT_PICKED(type, d_out, n, how & IN_PLACE ? items : NULL, items, kept);
    if (how & INDICES)
        EXPECT_NUMBERS(JP_I32, d_indices, n, kept);
}

static int random_percent(void) {
    return percents[random_between(0, LENGTH(percents) - 1)];
}

TEST(select_takes_each_width_at_every_size, LARGE_TILES) {
    const jp_type *const types[] = {JP_U8, JP_F16, JP_U32, JP_F64, JP_I128};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        FOR_EACH_SIZE (n, types[k])
            check(types[k], n, random_percent(), random_bits() & IN_PLACE);
    }
}

TEST(select_of_a_short_input_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32)
        check(JP_U32, n, random_percent(), 0);
}

TEST(select_of_a_long_input, NEEDS_GPU) {
    FOR_EACH_ROUND (k, 2)
        check(JP_U32, LONG_INPUT, k ? 12 : 50, k ? SHIFTED : IN_PLACE);
}

TEST(select_keeps_the_order_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (k, LENGTH(percents)) {
        FOR_SOME_SIZES (n, JP_U32)
            check(JP_U32, n, percents[k], INDICES | (random_bits() & IN_PLACE));
    }
}

TEST(select_of_random_sizes_and_shares, SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (k, 30)
        check(JP_U32, random_size(JP_U32), (int)random_between(0, 100),
              INDICES | (random_bits() & (IN_PLACE | SHIFTED)));
    check(JP_U32, 5 * many_tiles(JP_U32), 99, INDICES | IN_PLACE);
}

TEST(select_moves_bytes_between_any_offsets, PLAIN) {
    FOR_EACH_ROUND (k, 60)
        check(JP_U8, k % 20 ? 1000 : several_tiles(JP_U8), random_percent(), SHIFTED);
}

static void check_struct(const jp_type *type) {
    FOR_SOME_SIZES (n, type) {
        check(type, n, 50, INDICES);
        check(type, n, 99, INDICES | IN_PLACE);
        check(type, n, 5, INDICES | (on_gpu() ? SHIFTED : 0));
    }
}

TEST(select_takes_awkward_structs, LARGE_TILES) {
    check_struct(JP_TYPE(Bytes3));
    check_struct(JP_TYPE(Bytes12));
    check_struct(JP_TYPE(Aligned128));
}

TEST(select_takes_large_structs, SANITIZE) {
    check_struct(JP_TYPE(Bytes384));
}

TEST(select_takes_the_largest_struct, PLAIN) {
    check_struct(JP_TYPE(Bytes4096));
}

TEST(select_drops_only_the_first_item_in_place, PLAIN) {
    int64_t n = on_gpu() ? 1 << 24 : many_tiles(JP_I32);
    jp_view items = JP_ARRAY(JP_I32, blank_device(JP_I32, n));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_I32, JP_CODE("i")), .out = items, .n = n)));
    OK(jp_select(q, JP_ARGS(select, .in = items, .out = items, .n = n, .keep = JP_CODE("i > 0"))));
    expect_on_device(JP_I32, items.data, n - 1, "i + 1");
}

static Picks non_zero(const uint8_t *flags, int64_t n) {
    Picks picks = no_picks(n);
    for (int64_t i = 0; i < n; i++)
        if (flags[i])
            pick(&picks, i);
    return picks;
}

TEST(select_by_flags, SANITIZE) {
    FOR_SOME_SIZES (n, JP_I64) {
        int64_t *items = random_items(JP_I64, n), *d_out = blank_device(JP_I64, n);
        uint8_t *flags = random_whole(JP_U8, n, 0, 2);
        OK(jp_select(q, JP_ARGS(select, .in = JP_ARRAY(JP_I64, to_device(JP_I64, items, n)),
                                .out = JP_ARRAY(JP_I64, d_out), .n = n,
                                .flags = JP_ARRAY(JP_U8, to_device(JP_U8, flags, n)))));
        EXPECT_PICKED(JP_I64, d_out, n, NULL, items, non_zero(flags, n));
    }
}

TEST(select_finds_the_flags_that_are_not_zero, PLAIN) {
    const jp_type *const types[] = {JP_BOOL, JP_BF16, JP_C64};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        int64_t n = several_tiles(types[k]);
        uint8_t *flags = random_whole(JP_U8, n, 0, 1);
        void *d_flags = to_device(types[k], convert_items(types[k], JP_U8, flags, n), n);
        uint64_t *d_indices = blank_device(JP_U64, n);
        OK(jp_select(q, JP_ARGS(select, .flags = JP_ARRAY(types[k], d_flags), .n = n,
                                .indices = JP_ARRAY(JP_U64, d_indices))));
        EXPECT_NUMBERS(JP_U64, d_indices, n, non_zero(flags, n));
    }
    float *d_flags = to_device(JP_F32, (float[]){-0.0F, NAN, 0, 0x1p-149F}, 4);
    int32_t *d_indices = blank_device(JP_I32, 3);
    OK(jp_select(q, JP_ARGS(select, .flags = JP_ARRAY(JP_F32, d_flags), .n = 4,
                            .indices = JP_ARRAY(JP_I32, d_indices))));
    EXPECT_LIST(JP_I32, d_indices, int32_t, 1, 3, -1);
}

TEST(select_by_a_predicate_on_flags_that_are_structs, PLAIN) {
    const jp_type *const types[] = {JP_TYPE(Bytes12), JP_TYPE(Bytes384)};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        int64_t n = several_tiles(types[k]);
        void *flags = random_items(types[k], n);
        int16_t *items = random_items(JP_I16, n), *d_items = to_device(JP_I16, items, n);
        Picks kept = no_picks(n);
        for (int64_t i = 0; i < n; i++)
            if ((((uint32_t *)item_at(types[k], flags, i))[2] + i) % 3)
                pick(&kept, i);
        OK(jp_select(q, JP_ARGS(select, .in = JP_ARRAY(JP_I16, d_items),
                                .out = JP_ARRAY(JP_I16, d_items), .n = n,
                                .flags = JP_ARRAY(types[k], to_device(types[k], flags, n)),
                                .keep = JP_CODE("(x.w[2] + i) % 3"))));
        EXPECT_PICKED(JP_I16, d_items, n, items, items, kept);
    }
}

TEST(select_goes_through_computed_and_strided_views, PLAIN) {
    FOR_SOME_SIZES (n, JP_I32) {
        int32_t *items = random_whole(JP_I32, n, -1000, 1000), *d_in = to_device(JP_I32, items, n);
        uint8_t *flags = random_whole(JP_U8, n, 0, 1);
        Picks kept = non_zero(flags, n);
        double *d_out = zeroed_device(JP_F64, n), *expected = random_whole(JP_F64, n, 0, 0);
        for (int64_t k = 0; k < kept.count; k++)
            expected[k] = items[n - 1 - kept.at[k]];
        OK(jp_select(
            q, JP_ARGS(
                   select, .in = JP_STRIDED(JP_I32, d_in + (n ? n - 1 : 0), -4), .n = n,
                   .out = JP_COMPUTED(JP_F64, JP_CODE("to[i] += v", JP_TABLE("to", JP_F64, d_out))),
                   .keep = JP_CODE("f", JP_COLUMN("f", JP_U8, to_device(JP_U8, flags, n))))));
        EXPECT_ITEMS(JP_F64, d_out, expected, n);
    }
}

TEST(select_narrows_its_own_count_call_by_call, SMALL_TILES | SCHEDULES) {
    int64_t n = many_tiles(JP_U32), left = n - 77;
    uint32_t *items = random_items(JP_U32, n);
    jp_view view = JP_ARRAY(JP_U32, to_device(JP_U32, items, n));
    jp_view count = DEVICE_VALUE(JP_I32, int32_t, (int32_t)left);
    for (int32_t limit = 200; limit > -100; limit -= 50) {
        OK(jp_select(q, JP_ARGS(select, .in = view, .out = view, .n = n, .n_device = count,
                                .keep = FIRST_BYTE_IS_BELOW(limit), .count = count)));
        int64_t kept = 0;
        for (int64_t i = 0; i < left; i++)
            if ((uint8_t)items[i] < limit)
                items[kept++] = items[i];
        left = kept;
        EXPECT_LIST(JP_I32, count.data, int32_t, (int32_t)left);
        EXPECT_ITEMS(JP_U32, view.data, items, n);
    }
}

TEST(select_counts_nothing_with_no_data, PLAIN) {
    int32_t limit = 256;
    int64_t *d_count = blank_device(JP_I64, 1);
    OK(jp_select(q,
                 JP_ARGS(select, .in = JP_ARRAY(JP_U32, NULL), .out = JP_ARRAY(JP_U32, NULL),
                         .keep = FIRST_BYTE_IS_BELOW(limit), .count = JP_ARRAY(JP_I64, d_count))));
    EXPECT_LIST(JP_I64, d_count, int64_t, 0);
}

TEST(select_refuses_bad_arguments, SANITIZE) {
    int32_t *d = zeroed_device(JP_I32, 200);
    jp_view in = JP_ARRAY(JP_I32, d), out = JP_ARRAY(JP_I32, d + 100);
    jp_view pairs = JP_ARRAY(JP_TYPE(Affine), d);
    const jp_code *keep = JP_CODE("x");
#define REFUSED(status, field, ...)                                                                \
    EXPECT_ERROR(status, jp_select(q, JP_ARGS(select, __VA_ARGS__)), field)
    REFUSED(JP_ERROR_MISSING, "in", .out = out, .n = 9, .keep = keep);
    REFUSED(JP_ERROR_MISSING, "in", .out = out, .n = 9, .flags = in);
    REFUSED(JP_ERROR_MISSING, "keep", .in = in, .out = out, .n = 9);
    REFUSED(JP_ERROR_MISSING, "keep", .flags = pairs, .indices = out, .n = 9);
    REFUSED(JP_ERROR_MISSING, "count", .in = in, .n = 9, .keep = keep);
    REFUSED(JP_ERROR_COUNT, "n", .in = in, .out = out, .n = -1, .keep = keep);
    REFUSED(JP_ERROR_TYPE, "out", .in = pairs, .out = out, .n = 9, .keep = keep);
    REFUSED(JP_ERROR_TYPE, "count", .in = in, .count = JP_ARRAY(JP_F32, d), .n = 9, .keep = keep);
    REFUSED(JP_ERROR_TYPE, "indices", .in = in, .indices = out, .n = 1L << 32, .keep = keep);
    REFUSED(JP_ERROR_NULL, "out", .in = in, .out = JP_ARRAY(JP_I32, NULL), .n = 9, .keep = keep);
    REFUSED(JP_ERROR_OVERLAP, "out", .in = in, .out = JP_ARRAY(JP_I32, d + 1), .n = 9,
            .keep = keep);
    REFUSED(JP_ERROR_OVERLAP, "count", .in = in, .count = in, .n = 9, .keep = keep);
    REFUSED(JP_ERROR_INVALID, "keep", .in = in, .out = out, .n = 9, .keep = JP_SUM);
    expect_working(q);
}

TEST(select_is_covered_by_prepare, PLAIN) {
    int32_t limit = 0;
    jp_view nowhere = JP_ARRAY(JP_U32, NULL);
    uint64_t kernels = prepare_exactly(JP_ARGS(select, .in = nowhere, .out = nowhere, .n = 1L << 33,
                                               .keep = FIRST_BYTE_IS_BELOW(limit),
                                               .count = JP_ARRAY(JP_I64, NULL)));
    FOR_SOME_SIZES (n, JP_U32) {
        check(JP_U32, n, 50, 0);
        check(JP_U32, n, 50, SHIFTED | IN_PLACE);
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(select_replays_in_a_graph, NEEDS_GPU) {
    int64_t n = many_tiles(JP_U8), *d_n = blank_device(JP_I64, 1);
    uint8_t *d_flags = blank_device(JP_U8, n);
    int32_t *d_indices = blank_device(JP_I32, n);
    begin_capture();
    OK(jp_select(q, JP_ARGS(select, .flags = JP_ARRAY(JP_U8, d_flags), .n = n,
                            .n_device = JP_ARRAY(JP_I64, d_n), .count = JP_ARRAY(JP_I64, d_n),
                            .indices = JP_ARRAY(JP_I32, d_indices))));
    Graph *graph = end_capture();
    assert_int_equal(kernels_in(graph), 1);
    FOR_EACH_ROUND (run, 4) {
        int64_t count = run % 2 ? n : random_between(0, n);
        uint8_t *flags = random_whole(JP_U8, n, 0, 1);
        upload(JP_U8, d_flags, flags, n);
        upload(JP_I64, d_n, &count, 1);
        replay(graph);
        Picks kept = non_zero(flags, count);
        EXPECT_LIST(JP_I64, d_n, int64_t, kept.count);
        EXPECT_NUMBERS(JP_I32, d_indices, kept.count, kept);
    }
}

TEST(select_follows_slow_work_on_its_stream, NEEDS_GPU) {
    int32_t *d_items = zeroed_device(JP_I32, 1000), *d_count = blank_device(JP_I32, 1);
    const jp_code *slow_one =
        JP_CODE("{ for (long long t = clock64(); clock64() - t < 20000000;) {}"
                "  return 1; }");
    jp_view items = JP_ARRAY(JP_I32, d_items);
    const jp_select_args *args =
        JP_ARGS(select, .flags = items, .n = 1000, .count = JP_ARRAY(JP_I32, d_count));
    OK(jp_select(q, args));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_I32, slow_one), .out = items, .n = 1000)));
    OK(jp_select(q, args));
    EXPECT_LIST(JP_I32, d_count, int32_t, 1000);
}

TEST(select_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view items = JP_ARRAY(JP_TYPE(Bytes12), NULL), numbers = JP_ARRAY(JP_I32, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(select, .in = items, .out = items, .n = 1 << 24,
                                     .flags = JP_ARRAY(JP_U8, NULL), .indices = numbers,
                                     .count = numbers));
}

TEST(select_goes_past_32_bits_in_place, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001, *d_count = blank_device(JP_I64, 1);
    jp_view items = JP_ARRAY(JP_U8, huge_device(JP_U8, n));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, JP_CODE("i % 251")), .out = items, .n = n)));
    OK(jp_select(q, JP_ARGS(select, .in = items, .out = items, .n = n,
                            .keep = JP_CODE("i != 5 && i != (1L << 32) + 9"),
                            .count = JP_ARRAY(JP_I64, d_count))));
    EXPECT_LIST(JP_I64, d_count, int64_t, n - 2);
    expect_on_device(JP_U8, items.data, n - 2, "(i + (i >= 5) + (i >= (1L << 32) + 8)) % 251");
}

TEST(select_gives_indices_around_32_bits, PAST_32_BITS) {
    static const int64_t sizes[] = {1L << 31, (1L << 32) - 1, (1L << 32) + 100001};
    int64_t *d_count = blank_device(JP_I64, 1);
    int32_t *d_wrong = zeroed_device(JP_I32, 1);
    const jp_code *indices =
        JP_CODE("if (v != i + 1) *wrong = 1", JP_TABLE("wrong", JP_I32, d_wrong));
    FOR_EACH_ROUND (k, LENGTH(sizes)) {
        OK(jp_select(q, JP_ARGS(select, .flags = JP_COMPUTED(JP_BOOL, JP_CODE("i > 0")),
                                .n = sizes[k], .indices = JP_COMPUTED(JP_I64, indices),
                                .count = JP_ARRAY(JP_I64, d_count))));
        EXPECT_LIST(JP_I64, d_count, int64_t, sizes[k] - 1);
        EXPECT_LIST(JP_I32, d_wrong, int32_t, 0);
    }
}
