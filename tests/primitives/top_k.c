#include "sorted_segments.h"

enum { WHOLE = 1, UNORDERED = 2, COUNTS_ON_DEVICE = 4, MISALIGNED = 8 };

static int compare_integers(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* The indices that each segment should get. */
static int64_t *first_places(const Order *order, const void *keys, const Layout *layout,
                             int64_t k) {
    int64_t *first = blank_host(JP_I64, layout->given.count * k);
    int64_t *places = blank_host(JP_I64, layout->n);
    for (int64_t s = 0; s < layout->count; s++) {
        int64_t length = length_of(layout, s);
        if (length)
            argsort_serially(order, item_at(order->type, keys, layout->begins[s]), length, places);
        memcpy(first + s * k, places, (size_t)(length < k ? length : k) * sizeof *places);
    }
    return first;
}

/* Checks that each segment has the expected indices in some order, and gives that order. */
static int64_t *expect_same_sets(const int64_t *d_indices, int64_t *expected, const Layout *layout,
                                 int64_t k) {
    int64_t room = layout->given.count * k, *found = to_host(JP_I64, d_indices, room);
    int64_t *sorted = host_copy(JP_I64, found, room);
    for (int64_t s = 0; s < layout->count; s++) {
        size_t count = (size_t)(length_of(layout, s) < k ? length_of(layout, s) : k);
        qsort(sorted + s * k, count, sizeof *sorted, compare_integers);
        qsort(expected + s * k, count, sizeof *expected, compare_integers);
    }
    EXPECT_ITEMS(JP_I64, to_device(JP_I64, sorted, room), expected, room);
    return found;
}

static void expect_gathered(const jp_view *out, const void *items, const int64_t *places,
                            const Layout *layout, int64_t k) {
    void *expected = blank_host(out->type, layout->given.count * k);
    for (int64_t j = 0; j < layout->count * k; j++)
        if (places[j] >= 0)
            copy_item(out->type, expected, j, items, layout->begins[j / k] + places[j]);
    EXPECT_ITEMS(out->type, out->data, expected, layout->given.count * k);
}

static void check_on(jp_queue *q, Order order, const void *keys, Layout layout, int64_t k,
                     unsigned how) {
    const jp_type *type = order.type, *value_type = JP_TYPE(Bytes3);
    int64_t n = layout.n, segments = layout.count, room = segments * k;
    jp_view n_device = how & COUNTS_ON_DEVICE ? cut_on_device(&layout) : (jp_view){0};
    void *values = random_items(value_type, n);
    int64_t *indices = blank_host(JP_I64, room);
    memset(indices, 0, (size_t)(layout.count * k) * sizeof *indices);
    int64_t *d_indices = to_device(JP_I64, indices, room);
    int32_t *d_counts = blank_device(JP_I32, segments), *counts = blank_host(JP_I32, segments);
    void *d_keys = to_device_at(type, keys, n, how & MISALIGNED ? type->alignment : 0);
    const jp_top_k_args *args = JP_ARGS(
        top_k, .keys = JP_ARRAY(type, d_keys), .keys_out = JP_ARRAY(type, blank_device(type, room)),
        .values = JP_ARRAY(value_type, to_device(value_type, values, n)),
        .values_out = JP_ARRAY(value_type, blank_device(value_type, room)),
        .indices = JP_ARRAY(JP_I64, d_indices), .count = JP_ARRAY(JP_I32, d_counts), .n = n,
        .n_device = n_device, .k = k, .segments = how & WHOLE ? NULL : &layout.given,
        .less = order.less, .fields = order.fields, .bits = order.bits,
        .descending = order.descending, .unordered = how & UNORDERED);
    OK(jp_top_k(q, args));

    int64_t *places = first_places(&order, keys, &layout, k);
    if (how & UNORDERED)
        places = expect_same_sets(d_indices, places, &layout, k);
    EXPECT_ITEMS(JP_I64, d_indices, places, room);
    expect_gathered(&args->keys_out, keys, places, &layout, k);
    expect_gathered(&args->values_out, values, places, &layout, k);
    for (int64_t s = 0; s < layout.count; s++)
        counts[s] = (int32_t)(length_of(&layout, s) < k ? length_of(&layout, s) : k);
    EXPECT_ITEMS(JP_I32, d_counts, counts, segments);
}

static void check(Order order, const void *keys, Layout layout, int64_t k, unsigned how) {
    check_on(test_queue(), order, keys, layout, k, how);
}

static void check_random(Order order, Layout layout, int64_t k, unsigned how) {
    check(order, keys_with_ties(order.type, layout.n), layout, k, how);
}

TEST(top_k_at_every_size, SMALL_TILES) {
    static const int64_t ks[] = {0, 1, 7, 33, 128, 129, 256, 257};
    FOR_EACH_SIZE (n, JP_U32) {
        int64_t k = ks[random_between(0, LENGTH(ks) - 1)];
        describe_case("k = %ld", k);
        check_random((Order){JP_U32}, whole(n), k, WHOLE);
    }
}

TEST(top_k_at_each_k_where_the_way_changes, PLAIN) {
    static const int64_t ks[] = {1, 44, 97, 1024, 2048, 2049, 4096, 4097, 20000, 70000};
    FOR_EACH_ROUND (j, LENGTH(ks)) {
        describe_case("k = %ld", ks[j]);
        int64_t n = j < 2 || on_gpu() ? 300007 : 40009;
        check_random((Order){JP_F32, .descending = true}, whole(n), ks[j], WHOLE);
        EXPECT_NO_FALLBACK("rank_round_missed", "rank_sample_missed", "rank_radix_select");
    }
}

TEST(top_k_of_logits_is_one_kernel_for_small_batches_and_another_for_a_k_up_to_64, PLAIN) {
    static const int64_t shapes[][2] = {{1, 2048}, {2, 65}, {3, 64}, {2, 1}, {128, 1024}};
    FOR_EACH_ROUND (j, on_gpu() ? LENGTH(shapes) : 4) {
        int64_t rows = shapes[j][0], length = 128256;
        check_random((Order){JP_BF16, .descending = true}, by_length(rows, length, rows * length),
                     shapes[j][1], 0);
        EXPECT_NO_FALLBACK("rank_sample_missed", "rank_radix_select");
        assert_int_equal(kernels_fetched(test_context()), j < 2 ? 1 : 2);
    }
}

TEST(top_k_merges_where_an_outlier_crowds_the_buckets, SMALL_TILES) {
    enum { N = 1500 };
    uint32_t *keys = distributed_keys(FALLING, N);
    check((Order){JP_U32}, keys, whole(N), 200, WHOLE);
    EXPECT_NO_FALLBACK("rank_buckets_crowded");
    for (int i = 1; i < N; i++)
        keys[i] |= 1u << 31;
    check((Order){JP_U32}, keys, whole(N), 200, WHOLE);
    EXPECT_FALLBACK("rank_buckets_crowded");
}

TEST(top_k_of_many_narrow_keys, NEEDS_GPU) {
    check_random((Order){JP_F16}, whole(3000000), 2000, WHOLE);
    check_random((Order){JP_I8}, whole(3000000), 2000, WHOLE);
}

TEST(top_k_is_exact_where_samples_miss, SMALL_TILES) {
    Session session = OPEN_SESSION(.tune = format_text("%s,top_k.deviations=1", small_tiles));
    FOR_EACH_ROUND (j, 2L * DISTRIBUTIONS) {
        describe_case("distribution %ld", j / 2);
        Layout rows = j % 2 ? by_length(5, 8001, 40000) : by_length(20, 2000, 40000);
        check_on(session.queue, (Order){JP_U32}, distributed_keys(j / 2, rows.n), rows,
                 j % 2 ? 1500 : 128, 0);
    }
    EXPECT_FALLBACK("rank_round_missed", "rank_sample_missed", "rank_radix_select");
}

TEST(top_k_of_each_distribution, SMALL_TILES) {
    static const int64_t ks[] = {3, 100, 500};
    FOR_EACH_ROUND (j, LENGTH(ks) * DISTRIBUTIONS) {
        int64_t n = j % 3 ? 30011 : 100003, k = ks[j % 3];
        describe_case("distribution %ld, k = %ld", j / 3, k);
        check((Order){JP_U32}, distributed_keys(j / 3, n), whole(n), k, WHOLE | j % 2 * UNORDERED);
        EXPECT_NO_FALLBACK("rank_round_missed", "rank_sample_missed", "rank_radix_select");
    }
}

TEST(top_k_of_each_distribution_in_full_tiles, NEEDS_GPU) {
    static const int64_t ks[] = {20, 1024, 270000};
    FOR_EACH_ROUND (j, LENGTH(ks) * DISTRIBUTIONS) {
        int64_t n = 300007, k = ks[j % 3];
        describe_case("distribution %ld, k = %ld", j / 3, k);
        check((Order){JP_U32}, distributed_keys(j / 3, n), whole(n), k, WHOLE | j % 2 * UNORDERED);
    }
}

TEST(top_k_by_segments_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    static const int64_t ks[] = {2, 100, 300};
    FOR_EACH_ROUND (j, LENGTH(ks))
        check_random((Order){JP_U32}, by_ranges(random_lengths(12, 13), 12), ks[j], 0);
}

TEST(top_k_of_rows_with_a_large_k, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (j, 2)
        check_random((Order){JP_U32}, by_length(4, 3001, 9100), j ? 4000 : 500, COUNTS_ON_DEVICE);
}

TEST(top_k_of_short_rows, SANITIZE) {
    FOR_EACH_ROUND (distribution, DISTRIBUTIONS) {
        describe_case("distribution %ld", distribution);
        Layout layout = by_length(9, 100, 560);
        check((Order){JP_U32}, distributed_keys(distribution, layout.n), layout, 20,
              COUNTS_ON_DEVICE);
    }
}

TEST(top_k_of_rows_of_one_length, PLAIN) {
    static const int64_t shapes[][3] = {{700, 8, 2}, {9, 128, 200},   {40, 257, 8}, {3, 4096, 150},
                                        {600, 0, 3}, {3, 128000, 50}, {2, 5, 0},    {600, 257, 40},
                                        {0, 999, 4}, {2, 1L << 40, 4}};
    FOR_EACH_ROUND (j, LENGTH(shapes)) {
        int64_t count = shapes[j][0], length = shapes[j][1];
        describe_case("%ld of %ld rows of %ld", shapes[j][2], count, length);
        int64_t n = length >> 40 ? 30000 : count * length - (count * length > 0);
        check_random((Order){JP_BF16, .descending = true}, by_length(count, length, n),
                     shapes[j][2], 0);
    }
}

TEST(top_k_of_many_segments_at_any_address_with_counts_from_the_device, PLAIN) {
    int64_t *lengths = random_lengths(600, 6);
    lengths[77] = 40001;
    check_random((Order){JP_I8}, by_offsets(lengths, 600), 5, MISALIGNED | COUNTS_ON_DEVICE);
}

TEST(top_k_of_each_kind_of_number, SMALL_TILES) {
    const jp_type *const types[] = {JP_F64, JP_I128, JP_BOOL, JP_F16};
    FOR_EACH_ROUND (j, on_gpu() ? LENGTH(types) : 2) {
        describe_case("%s", types[j]->name);
        check_random((Order){types[j], .descending = j % 2}, whole(20011), 40, WHOLE);
        check_random((Order){types[j], .descending = j % 2}, whole(5003), 400, WHOLE);
    }
}

TEST(top_k_takes_nans_of_either_sign_as_the_greatest, PLAIN) {
    const uint32_t bits[] = {0xFFC00000, 0x3F800000, 0xFF800000, 0x7FC00000};
    int32_t *d_indices = blank_device(JP_I32, 5);
    OK(jp_top_k(q, JP_ARGS(top_k, .keys = JP_ARRAY(JP_F32, to_device(JP_F32, bits, 4)),
                           .indices = JP_ARRAY(JP_I32, d_indices), .n = 4, .k = 5)));
    EXPECT_LIST(JP_I32, d_indices, int32_t, 2, 1, 0, 3, -1);
}

TEST(top_k_compares_keys_of_any_size, SMALL_TILES) {
    const jp_type *const types[] = {JP_TYPE(Bytes384), JP_TYPE(Bytes3), JP_TYPE(Bytes32)};
    FOR_EACH_ROUND (j, on_gpu() ? LENGTH(types) : 1) {
        describe_case("%s", types[j]->name);
        Order order = BY_FIRST_BYTE(types[j]);
        order.descending = j % 2;
        check_random(order, by_length(2, 9001, 18000), 70, 0);
        if (j == 0)
            check_random(order, whole(2000), 300, WHOLE);
    }
}

TEST(top_k_by_a_field_and_a_range_of_bits, SMALL_TILES) {
    Order order = {JP_TYPE(Affine), .fields = JP_FIELDS(JP_ASCENDING(JP_U32, Affine, m)),
                   .bits = JP_BITS(0, 8), .compare = compare_first_bytes};
    check_random(order, whole(20011), 100, WHOLE);
    check_random(order, whole(20011), 1000, WHOLE | UNORDERED);
}

TEST(top_k_shows_inputs_their_segment, SMALL_TILES) {
    int32_t *d_keys = blank_device(JP_I32, 4), *d_values = blank_device(JP_I32, 4);
    OK(jp_top_k(q, JP_ARGS(top_k, .keys = JP_COMPUTED(JP_I32, JP_CODE("segment ? i : -i")),
                           .keys_out = JP_ARRAY(JP_I32, d_keys),
                           .values = JP_COMPUTED(JP_I32, JP_CODE("segment")),
                           .values_out = JP_ARRAY(JP_I32, d_values), .n = 20000, .k = 2,
                           .segments = JP_SEGMENTS(.count = 2, .length = 10000))));
    EXPECT_LIST(JP_I32, d_keys, int32_t, -9999, -9998, 10000, 10001);
    EXPECT_LIST(JP_I32, d_values, int32_t, 0, 0, 1, 1);
}

TEST(top_k_stays_in_bounds_on_bad_data, SANITIZE | SMALL_TILES) {
    enum { N = 20000, COUNT = 6 };
    const jp_code *chaos = JP_CODE(chaotic_less);
    FOR_EACH_ROUND (j, 12) {
        int64_t k = j % 6 < 2 ? 10 : j % 6 < 4 ? 100 : 300;
        Layout layout =
            j % 2 ? by_ranges((int64_t[COUNT]){9000, 50, 900}, COUNT) : broken_ranges(COUNT, N);
        int32_t *d_indices = zeroed_device(JP_I32, COUNT * k);
        OK(jp_top_k(q,
                    JP_ARGS(top_k,
                            .keys = JP_ARRAY(JP_U32, to_device(JP_U32, random_items(JP_U32, N), N)),
                            .indices = JP_ARRAY(JP_I32, d_indices), .n = N, .k = k,
                            .segments = &layout.given, .less = j < 6 ? chaos : NULL)));
        assert_int_equal(jp_wait(q), j % 2 ? JP_OK : JP_ERROR_DATA);
        const int32_t *indices = to_host(JP_I32, d_indices, COUNT * k);
        for (int64_t i = 0; i < COUNT * k; i++)
            assert_in_range(indices[i] + 1, 0, length_of(&layout, i / k));
    }
}

TEST(top_k_refuses_bad_args, SANITIZE) {
    jp_view keys = JP_ARRAY(JP_F32, blank_device(JP_F32, 10));
    jp_view out = JP_ARRAY(JP_F32, blank_device(JP_F32, 10));
#define TOP_K(...) jp_top_k(q, JP_ARGS(top_k, __VA_ARGS__))
    EXPECT_REFUSED(JP_ERROR_COUNT, TOP_K(.keys = keys, .keys_out = out, .n = 10, .k = -1), "k");
    EXPECT_REFUSED(JP_ERROR_COUNT,
                   TOP_K(.keys = keys, .keys_out = out, .n = 10, .k = 1L << 61,
                         .segments = JP_SEGMENTS(.count = 10, .length = 1)),
                   "k");
    EXPECT_REFUSED(JP_ERROR_MISSING, TOP_K(.keys_out = out, .n = 10, .k = 1), "keys");
    EXPECT_REFUSED(JP_ERROR_MISSING, TOP_K(.keys = keys, .n = 10, .k = 1), "keys_out", "indices");
    EXPECT_REFUSED(JP_ERROR_MISSING, TOP_K(.keys = keys, .values_out = out, .n = 10, .k = 1),
                   "values");
    EXPECT_REFUSED(JP_ERROR_MISSING,
                   TOP_K(.keys = keys, .keys_out = out, .values = keys, .n = 10, .k = 1),
                   "values_out");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, TOP_K(.keys = keys, .keys_out = keys, .n = 10, .k = 1),
                   "keys_out", "keys");
    EXPECT_REFUSED(JP_ERROR_TYPE, TOP_K(.keys = keys, .indices = out, .n = 10, .k = 1), "indices");
    EXPECT_REFUSED(JP_ERROR_MISSING,
                   TOP_K(.keys = JP_ARRAY(JP_C64, keys.data), .keys_out = out, .n = 5, .k = 1),
                   "less");
    EXPECT_BLANK(JP_F32, out.data, 10);
}

TEST(top_k_is_covered_by_prepare_for_smaller_n_and_k, SMALL_TILES) {
    enum { N = 50000, K = 300 };
    jp_top_k_args args = *JP_ARGS(top_k, .keys = JP_ARRAY(JP_U32, NULL),
                                  .keys_out = JP_ARRAY(JP_U32, NULL), .n = N, .k = K);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), &args, &info));
    uint64_t kernels = kernels_fetched(test_context());
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    FOR_EACH_ROUND (j, 24) {
        args.n = N >> j % 4 * 3;
        args.k = K >> j / 4 * 2;
        uint32_t *keys = distributed_keys(RISING, args.n);
        args.keys.data = to_device_at(JP_U32, keys, args.n, j % 3 * 4);
        args.keys_out.data = blank_device(JP_U32, args.k);
        OK(jp_top_k(q, &args));
        EXPECT_ITEMS(JP_U32, args.keys_out.data, keys, args.k < args.n ? args.k : args.n);
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(top_k_replays_on_other_keys_and_counts, NEEDS_GPU) {
    enum { N = 400000 };
    FOR_EACH_ROUND (j, 2) {
        int64_t k = j ? 9000 : 100, *d_indices = blank_device(JP_I64, k);
        int64_t *d_n = blank_device(JP_I64, 1);
        uint32_t *d_keys = blank_device(JP_U32, N);
        begin_capture();
        OK(jp_top_k(q, JP_ARGS(top_k, .keys = JP_ARRAY(JP_U32, d_keys),
                               .indices = JP_ARRAY(JP_I64, d_indices), .n = N,
                               .n_device = JP_ARRAY(JP_I64, d_n), .k = k)));
        Graph *graph = end_capture();
        for (int64_t n = N; n > 0; n /= 20) {
            uint32_t *keys = random_items(JP_U32, n);
            upload(JP_U32, d_keys, keys, n);
            upload(JP_I64, d_n, &n, 1);
            replay(graph);
            Layout layout = whole(n);
            EXPECT_ITEMS(JP_I64, d_indices, first_places(&(Order){JP_U32}, keys, &layout, k), k);
        }
    }
}

TEST(top_k_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view keys = JP_COMPUTED(JP_BF16, JP_CODE("i")), numbers = JP_ARRAY(JP_I32, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(top_k, .keys = keys, .indices = numbers, .count = numbers,
                                     .n = 1 << 20, .k = 1,
                                     .segments = JP_SEGMENTS(.count = 1, .offsets = numbers)));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(top_k, .keys = keys, .indices = numbers, .n = 128, .k = 1,
                                     .segments = JP_SEGMENTS(.count = 1, .length = 128)));
}

TEST(top_k_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001, *d_indices = blank_device(JP_I64, 4);
    const jp_code *keys = JP_CODE("i == 5 ? 1 : i == (1L << 32) + 9 ? 0 : i > 1L << 31 ? 2 : 3");
    OK(jp_top_k(q, JP_ARGS(top_k, .keys = JP_COMPUTED(JP_U8, keys),
                           .indices = JP_ARRAY(JP_I64, d_indices), .n = n, .k = 4)));
    EXPECT_LIST(JP_I64, d_indices, int64_t, (1L << 32) + 9, 5, (1L << 31) + 1, (1L << 31) + 2);

    enum { K = 5000 };
    d_indices = blank_device(JP_I64, K);
    OK(jp_top_k(q, JP_ARGS(top_k, .keys = JP_COMPUTED(JP_U8, keys),
                           .indices = JP_ARRAY(JP_I64, d_indices), .n = n, .k = K)));
    expect_on_device(JP_I64, d_indices, K,
                     "i == 0 ? (1L << 32) + 9 : i == 1 ? 5 : (1L << 31) + i - 1");
}
