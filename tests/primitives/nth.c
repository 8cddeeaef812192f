#include "sorted_segments.h"

enum { WHOLE = 1, COUNTS_ON_DEVICE = 2, MISALIGNED = 4 };

typedef struct Ranks {
    const int64_t *ranks;
    int64_t count, width;
} Ranks;

#define RANKS(width, ...)                                                                          \
    (Ranks) {                                                                                      \
        (int64_t[]){__VA_ARGS__}, LENGTH(((int64_t[]){__VA_ARGS__})), width                        \
    }

typedef struct Results {
    void *keys, *values;
    int64_t *indices;
    bool has_gaps; /* some segment lacks a rank */
} Results;

static Results find_serially(const Order *order, const void *keys, const void *values,
                             const Layout *layout, Ranks ranks) {
    int64_t room = layout->given.count * ranks.count * ranks.width, slot = 0;
    Results all = {blank_host(order->type, room), blank_host(JP_TYPE(Bytes3), room),
                   memset(blank_host(JP_I64, room), 0, (size_t)room * sizeof(int64_t))};
    int64_t *places = blank_host(JP_I64, layout->n);
    for (int64_t s = 0; s < layout->count; s++) {
        int64_t begin = layout->begins[s], length = length_of(layout, s);
        if (length)
            argsort_serially(order, item_at(order->type, keys, begin), length, places);
        for (int64_t j = 0; j < ranks.count; j++) {
            int64_t first = ranks.ranks[j] + (ranks.ranks[j] < 0 ? length : 0);
            bool exists = first >= 0 && first + ranks.width <= length;
            all.has_gaps |= !exists;
            for (int64_t t = 0; t < ranks.width; t++, slot++) {
                all.indices[slot] = exists ? places[first + t] : -1;
                if (!exists)
                    continue;
                copy_item(order->type, all.keys, slot, keys, begin + places[first + t]);
                copy_item(JP_TYPE(Bytes3), all.values, slot, values, begin + places[first + t]);
            }
        }
    }
    return all;
}

static void check_on(jp_queue *q, Order order, const void *keys, Layout layout, Ranks ranks,
                     unsigned how) {
    const jp_type *type = order.type, *value_type = JP_TYPE(Bytes3);
    int64_t n = layout.n, room = layout.count * ranks.count * ranks.width;
    jp_view n_device = how & COUNTS_ON_DEVICE ? cut_on_device(&layout) : (jp_view){0};
    void *values = random_items(value_type, n);
    void *d_keys = to_device_at(type, keys, n, how & MISALIGNED ? type->alignment : 0);
    const jp_nth_args *args = JP_ARGS(
        nth, .keys = JP_ARRAY(type, d_keys), .keys_out = JP_ARRAY(type, blank_device(type, room)),
        .values = JP_ARRAY(value_type, to_device(value_type, values, n)),
        .values_out = JP_ARRAY(value_type, blank_device(value_type, room)),
        .indices = JP_ARRAY(JP_I64, zeroed_device(JP_I64, room)), .n = n, .n_device = n_device,
        .ranks = JP_ARRAY(JP_I64, to_device(JP_I64, ranks.ranks, ranks.count)),
        .rank_count = ranks.count, .k = ranks.width, .segments = how & WHOLE ? NULL : &layout.given,
        .less = order.less, .fields = order.fields, .bits = order.bits,
        .descending = order.descending);
    OK(jp_nth(q, args));

    Results expected = find_serially(&order, keys, values, &layout, ranks);
    if (expected.has_gaps)
        EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "jp_nth", "ranks", "out of range");
    OK(jp_wait(q));
    EXPECT_ITEMS(JP_I64, args->indices.data, expected.indices, room);
    EXPECT_ITEMS(type, args->keys_out.data, expected.keys, room);
    EXPECT_ITEMS(value_type, args->values_out.data, expected.values, room);
}

static void check(Order order, Layout layout, Ranks ranks, unsigned how) {
    check_on(test_queue(), order, keys_with_ties(order.type, layout.n), layout, ranks, how);
}

TEST(nth_at_every_size, SMALL_TILES) {
    FOR_EACH_SIZE (n, JP_U32) {
        if (n == 0)
            continue;
        int64_t width = random_between(1, n < 9 ? n : 9);
        check((Order){JP_U32}, whole(n), RANKS(width, random_between(0, n - width), -width), WHOLE);
    }
}

TEST(nth_of_each_distribution_needs_no_fallback, SMALL_TILES) {
    enum { N = 60011 };
    FOR_EACH_ROUND (distribution, DISTRIBUTIONS) {
        describe_case("distribution %ld", distribution);
        check_on(q, (Order){JP_U32}, distributed_keys(distribution, N), whole(N),
                 RANKS(2, N / 2, 0, N / 100, -2), WHOLE);
        EXPECT_RAN("rank_sample", "rank_filter", "rank_select");
        EXPECT_NO_FALLBACK("rank_round_missed", "rank_sample_missed", "rank_radix_select");
    }
}

TEST(nth_is_exact_where_samples_miss, SMALL_TILES) {
    enum { N = 30011 };
    Session session = OPEN_SESSION(.tune = format_text("%s,top_k.deviations=1", small_tiles));
    FOR_EACH_ROUND (distribution, DISTRIBUTIONS) {
        describe_case("distribution %ld", distribution);
        check_on(session.queue, (Order){JP_U32}, distributed_keys(distribution, N), whole(N),
                 RANKS(5, N / 2, N / 3, N / 5, 0, -5), WHOLE);
        check_on(session.queue, (Order){JP_U32}, distributed_keys(distribution, N),
                 by_length(15, 2000, N), RANKS(2, 1000, 300), 0);
    }
    EXPECT_FALLBACK("rank_round_missed", "rank_sample_missed", "rank_radix_select");
}

TEST(nth_in_full_tiles, PLAIN) {
    static const int64_t sizes[] = {1 << 17, 300007, 20000003};
    FOR_EACH_ROUND (j, on_gpu() ? LENGTH(sizes) : 2) {
        int64_t n = sizes[j];
        check((Order){JP_F32}, whole(n), RANKS(j ? 2 : 256, n / 2, n / 10), WHOLE);
        EXPECT_NO_FALLBACK("rank_round_missed", "rank_sample_missed", "rank_radix_select");
    }
}

TEST(nth_by_segments_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (j, 2)
        check((Order){JP_U32}, by_ranges(random_lengths(12, 14), 12),
              j ? RANKS(3, 3000, -40, 5) : RANKS(1, 0, -1), COUNTS_ON_DEVICE | MISALIGNED);
}

TEST(nth_of_rows, SMALL_TILES) {
    static const int64_t lengths[] = {1, 77, 513, 2001, 9001};
    FOR_EACH_ROUND (j, LENGTH(lengths)) {
        int64_t length = lengths[j];
        check((Order){JP_U32}, by_length(5, length, 5 * length), RANKS(1, length / 2, -1), 0);
    }
}

TEST(nth_in_each_order_that_has_bits, SMALL_TILES) {
    const Order orders[] = {{JP_F64, .descending = true},
                            {JP_I128},
                            {JP_TYPE(Affine), .fields = JP_FIELDS(JP_ASCENDING(JP_U32, Affine, m)),
                             .bits = JP_BITS(0, 8), .compare = compare_first_bytes},
                            {JP_BF16},
                            {JP_BOOL, .descending = true}};
    FOR_EACH_ROUND (j, on_gpu() ? LENGTH(orders) : 2) {
        describe_case("%s", orders[j].type->name);
        check(orders[j], whole(20011), RANKS(2, 10000, -2), WHOLE);
    }
}

TEST(nth_sorts_for_many_or_wide_windows_tiny_segments_and_comparators, SMALL_TILES) {
    check((Order){JP_U32}, by_length(2, 3000, 6000), RANKS(700, 5, -700), 0);
    check((Order){JP_U32}, by_length(2, 3000, 5000),
          RANKS(1, 0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 2999), 0);
    check((Order){JP_U32}, by_length(600, 7, 4200), RANKS(1, 3), 0);
    check(BY_FIRST_BYTE(JP_U32), whole(3001), RANKS(2, 1500), WHOLE);
    EXPECT_NOT_RAN("rank_select");
}

TEST(nth_takes_each_segments_own_ranks_from_code, SMALL_TILES) {
    const int32_t keys[] = {5, 1, 3, 9, 8, 7, 6, 2, 4}, offsets[] = {0, 3, 8, 9};
    const int32_t *d_offsets = to_device(JP_I32, offsets, 4);
    const jp_code *middle =
        JP_CODE("(at[segment + 1] - at[segment] - 1) / 2", JP_TABLE("at", JP_I32, d_offsets));
    int32_t *d_medians = blank_device(JP_I32, 3);
    OK(jp_nth(q, JP_ARGS(nth, .keys = JP_ARRAY(JP_I32, to_device(JP_I32, keys, 9)),
                         .keys_out = JP_ARRAY(JP_I32, d_medians), .n = 9,
                         .ranks = JP_COMPUTED(JP_I32, middle), .rank_count = 1,
                         .segments = JP_SEGMENTS(.count = 3, .offsets = JP_ARRAY(d_offsets)))));
    EXPECT_LIST(JP_I32, d_medians, int32_t, 3, 7, 4);
}

TEST(nth_refuses_bad_args, SANITIZE) {
    jp_view keys = JP_ARRAY(JP_F32, blank_device(JP_F32, 10));
    jp_view out = JP_ARRAY(JP_F32, blank_device(JP_F32, 10));
#define NTH(rank, ...)                                                                             \
    jp_nth(q, JP_ARGS(nth, .keys = keys, .ranks = JP_VALUE(&(int64_t){rank}), __VA_ARGS__))
#define ONE(rank, ...) NTH(rank, .keys_out = out, .rank_count = 1, __VA_ARGS__)
    EXPECT_REFUSED(JP_ERROR_COUNT, ONE(0, .n = 0), "n", "empty");
    EXPECT_REFUSED(JP_ERROR_INVALID, ONE(10, .n = 10), "ranks", "10", "out of range");
    EXPECT_REFUSED(JP_ERROR_INVALID, ONE(-11, .n = 10), "ranks", "-11");
    EXPECT_REFUSED(JP_ERROR_INVALID, ONE(-1, .n = 10, .k = 2), "ranks", "k of 2");
    EXPECT_REFUSED(JP_ERROR_INVALID, ONE(INT64_MIN, .n = 10), "ranks");
    EXPECT_REFUSED(JP_ERROR_INVALID,
                   ONE(5, .n = 10, .segments = JP_SEGMENTS(.count = 2, .length = 5)), "ranks");
    EXPECT_REFUSED(JP_ERROR_COUNT, ONE(0, .n = 5, .k = 6), "k is");
    EXPECT_REFUSED(JP_ERROR_COUNT, ONE(0, .n = 5, .k = -1), "k is");
    EXPECT_REFUSED(JP_ERROR_MISSING, NTH(0, .keys_out = out, .n = 10), "rank_count");
    EXPECT_REFUSED(JP_ERROR_MISSING, NTH(0, .rank_count = 1, .n = 10), "keys_out", "indices");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, NTH(0, .keys_out = keys, .rank_count = 1, .n = 10),
                   "keys_out");
    jp_nth_args args = *JP_ARGS(nth, .keys = keys, .keys_out = out, .rank_count = 1, .n = 10);
    EXPECT_REFUSED(JP_ERROR_MISSING, jp_nth(q, &args), "ranks");
    args.ranks = keys;
    EXPECT_REFUSED(JP_ERROR_TYPE, jp_nth(q, &args), "ranks");
    EXPECT_BLANK(JP_F32, out.data, 10);
}

TEST(nth_is_covered_by_prepare_for_smaller_counts, SMALL_TILES) {
    enum { N = 50000, MOST = 3 };
    jp_nth_args args =
        *JP_ARGS(nth, .keys = JP_ARRAY(JP_U32, NULL), .n = N, .keys_out = JP_ARRAY(JP_U32, NULL),
                 .ranks = JP_ARRAY(JP_I32, NULL), .rank_count = MOST);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), &args, &info));
    uint64_t kernels = kernels_fetched(test_context());
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    FOR_EACH_ROUND (j, 10) {
        args.n = N >> j;
        args.rank_count = MOST - j % MOST;
        const int32_t ranks[MOST] = {(int32_t)args.n / 2, 7, (int32_t)args.n - 1};
        args.keys.data = to_device_at(JP_U32, distributed_keys(RISING, args.n), args.n, j % 2 * 4);
        args.keys_out.data = blank_device(JP_U32, args.rank_count);
        args.ranks.data = to_device(JP_I32, ranks, args.rank_count);
        OK(jp_nth(q, &args));
        EXPECT_ITEMS(JP_U32, args.keys_out.data, ranks, args.rank_count);
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(nth_replays_on_other_keys_ranks_and_counts, NEEDS_GPU) {
    enum { N = 900000 };
    int64_t *d_index = blank_device(JP_I64, 1), *d_n = blank_device(JP_I64, 2);
    uint32_t *d_keys = blank_device(JP_U32, N);
    begin_capture();
    OK(jp_nth(q, JP_ARGS(nth, .keys = JP_ARRAY(d_keys), .indices = JP_ARRAY(d_index), .n = N,
                         .n_device = JP_ARRAY(d_n), .ranks = JP_ARRAY(d_n + 1), .rank_count = 1)));
    Graph *graph = end_capture();
    for (int64_t n = N; n > 0; n /= 5) {
        uint32_t *keys = random_items(JP_U32, n);
        int64_t rank = random_between(0, n - 1), *places = blank_host(JP_I64, n);
        upload(JP_U32, d_keys, keys, n);
        upload(JP_I64, d_n, (int64_t[]){n, rank}, 2);
        replay(graph);
        argsort_serially(&(Order){JP_U32}, keys, n, places);
        EXPECT_ITEMS(JP_I64, d_index, places + rank, 1);
    }
}

TEST(nth_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001, rank = (1L << 31) - 1, *d_indices = blank_device(JP_I64, 3);
    OK(jp_nth(q, JP_ARGS(nth, .keys = JP_COMPUTED(JP_U8, JP_CODE("i < (1L << 31) + 100001")),
                         .indices = JP_ARRAY(d_indices), .n = n, .ranks = JP_VALUE(&rank),
                         .rank_count = 1, .k = 3)));
    EXPECT_LIST(JP_I64, d_indices, int64_t, n - 1, 0, 1);
}
