#include "sorted_segments.h"

enum { KEYS = 1, INDICES = 2, WIDE_INDICES = 4, IN_PLACE = 8, COUNTS_ON_DEVICE = 16 };

/* A call, and what it should leave in its outputs. */
typedef struct Sorting {
    jp_sort_args args;
    void *keys, *values, *indices;
} Sorting;

/* `value_type` may be NULL. The layout must outlast the result. */
static Sorting plan(const Order *order, const void *keys, Layout *layout, const jp_type *value_type,
                    unsigned how) {
    int64_t n = layout->n;
    const jp_type *type = order->type, *index_type = how & WIDE_INDICES ? JP_I64 : JP_I32;
    Sorting sorting = {*JP_ARGS(sort, .keys = JP_ARRAY(type, to_device(type, keys, n)), .n = n,
                                .segments = &layout->given, .less = order->less,
                                .fields = order->fields, .bits = order->bits,
                                .descending = order->descending)};
    jp_sort_args *args = &sorting.args;
    if (how & COUNTS_ON_DEVICE)
        args->n_device = cut_on_device(layout);
    if (how & KEYS)
        args->keys_out = how & IN_PLACE ? args->keys : JP_ARRAY(type, blank_device(type, n));
    if (how & (INDICES | WIDE_INDICES))
        args->indices = JP_ARRAY(index_type, blank_device(index_type, n));
    void *values = value_type ? random_items(value_type, n) : NULL;
    if (values) {
        args->values = JP_ARRAY(value_type, to_device(value_type, values, n));
        args->values_out =
            how & IN_PLACE ? args->values : JP_ARRAY(value_type, blank_device(value_type, n));
        sorting.values = to_host(value_type, args->values_out.data, n);
    }

    sorting.keys = how & IN_PLACE ? host_copy(type, keys, n) : blank_host(type, n);
    int64_t *places = blank_host(JP_I64, n);
    for (int64_t s = 0; s < layout->count; s++) {
        int64_t begin = layout->begins[s], length = length_of(layout, s);
        if (length)
            argsort_serially(order, item_at(type, keys, begin), length, places + begin);
        for (int64_t i = begin; i < begin + length; i++) {
            copy_item(type, sorting.keys, i, keys, begin + places[i]);
            if (values)
                copy_item(value_type, sorting.values, i, values, begin + places[i]);
        }
    }
    sorting.indices = convert_items(index_type, JP_I64, places, n);
    return sorting;
}

static void expect_sorted(const Sorting *sorting) {
    const jp_sort_args *args = &sorting->args;
    if (args->keys_out.kind)
        EXPECT_ITEMS(args->keys.type, args->keys_out.data, sorting->keys, args->n);
    if (args->values.kind)
        EXPECT_ITEMS(args->values.type, args->values_out.data, sorting->values, args->n);
    if (args->indices.kind)
        EXPECT_ITEMS(args->indices.type, args->indices.data, sorting->indices, args->n);
}

static void check(Order order, const void *keys, Layout layout, const jp_type *value_type,
                  unsigned how) {
    Sorting sorting = plan(&order, keys, &layout, value_type, how);
    OK(jp_sort(test_queue(), &sorting.args));
    expect_sorted(&sorting);
}

static void check_random(Order order, Layout layout, const jp_type *value_type, unsigned how) {
    check(order, keys_with_ties(order.type, layout.n), layout, value_type, how);
}

/* Some segments for every way that one can go. */
static Layout mixed_segments(void) {
    int count = 40;
    return by_offsets(random_lengths(count, 12), count);
}

/* Empty ones make up the number at which segments are no longer few. */
TEST(segmented_sort_at_each_length_where_the_way_changes, PLAIN) {
    static const int64_t edges[] = {1,    4,    9,    18,   256,  288,   544,  1088,
                                    2176, 4352, 5632, 6656, 8704, 17408, 69632};
    int64_t lengths[513] = {0};
    for (int64_t k = 0; k < 3 * (LENGTH(edges) - (on_gpu() ? 0 : 2)); k++)
        lengths[k] = edges[k / 3] + k % 3 - 1;
    FOR_EACH_ROUND (k, 2) {
        int64_t count = LENGTH(lengths) - k;
        check_random((Order){JP_U32}, by_offsets(lengths, count), NULL, KEYS);
        if (on_gpu() || k)
            check_random((Order){JP_F32, .descending = true}, by_ranges(lengths, count), NULL,
                         KEYS | WIDE_INDICES | IN_PLACE);
    }
}

TEST(segmented_sort_of_few_segments, SANITIZE | SMALL_TILES) {
    static const int64_t lengths[][3] = {{0, 64, 65}, {192, 193, 1}, {150, 2000, 400}};
    FOR_EACH_ROUND (k, LENGTH(lengths)) {
        check_random((Order){JP_U32}, by_ranges(lengths[k], 3), NULL, KEYS | INDICES | IN_PLACE);
        check_random(BY_FIRST_BYTE(JP_U32), by_offsets(lengths[k], 3), NULL, KEYS);
    }
}

/* Rows that a block sorts by digits, in each of which other bytes of the keys differ. */
TEST(segmented_sort_of_few_segments_whose_keys_share_bytes, SANITIZE) {
    int64_t lengths[16];
    for (int row = 0; row < LENGTH(lengths); row++)
        lengths[row] = 700;
    Layout rows = by_offsets(lengths, LENGTH(lengths));
    uint32_t *keys = random_items(JP_U32, rows.n);
    for (int row = 0; row < rows.count; row++) {
        uint32_t *of_row = keys + rows.begins[row], varying = 0;
        for (int place = 0; place < 4; place++)
            varying |= row >> place & 1 ? 0xc3U << 8 * place : 0;
        for (int k = 1; k < lengths[row]; k++)
            of_row[k] = of_row[0] ^ (of_row[k] & varying);
    }
    check((Order){JP_U32}, keys, rows, NULL, KEYS);
    check((Order){JP_I32, .descending = true}, keys, rows, JP_U64, KEYS | IN_PLACE);
}

TEST(segmented_sort_at_every_short_length, SMALL_TILES) {
    int64_t lengths[420];
    for (int64_t k = 0; k < LENGTH(lengths); k++)
        lengths[k] = k;
    check_random((Order){JP_U32}, by_ranges(lengths, LENGTH(lengths)), NULL, KEYS | INDICES);
}

/* There are enough of them for a warp to take several. */
TEST(segmented_sort_of_segments_that_each_fit_a_thread, SANITIZE) {
    int64_t count = on_gpu() ? 300000 : 1500, *lengths = blank_host(JP_I64, count);
    for (int64_t s = 0; s < count; s++)
        lengths[s] = random_between(0, s < count / 2 ? 17 : 18);
    check_random((Order){JP_U32}, by_offsets(lengths, count), NULL, KEYS);
    check_random((Order){JP_F32, .descending = true}, by_ranges(lengths, count), NULL,
                 KEYS | WIDE_INDICES | IN_PLACE);
}

TEST(segmented_sort_is_stable_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    check_random((Order){JP_U32}, by_ranges(random_lengths(30, 12), 30), NULL,
                 KEYS | INDICES | IN_PLACE);
    check_random(BY_FIRST_BYTE(JP_U32), by_offsets(random_lengths(30, 11), 30), NULL, KEYS);
}

/* No known GPU serves colliding lanes out of order, so the check of that is made to fail. */
TEST(segmented_sort_can_rank_again_in_the_certain_way, NEEDS_GPU) {
    Session session = OPEN_SESSION(.tune = "segmented_sort.test_force_rerank=1");
    Layout layout = by_offsets(random_lengths(8, 19), 8);
    Sorting sorting =
        plan(&(Order){JP_U32}, keys_with_ties(JP_U32, layout.n), &layout, JP_U32, KEYS);
    OK(jp_sort(session.queue, &sorting.args));
    expect_sorted(&sorting);
}

TEST(segmented_sort_of_each_distribution, SMALL_TILES) {
    FOR_EACH_ROUND (k, 2 * DISTRIBUTIONS) {
        describe_case("distribution %ld", k / 2);
        Layout layout = by_ranges(random_lengths(20, on_gpu() ? 14 : 13), 20);
        check((Order){JP_U32}, distributed_keys(k / 2, layout.n), layout, NULL,
              KEYS | INDICES | (k % 2 ? IN_PLACE : 0));
    }
}

TEST(segmented_sort_of_each_distribution_in_full_tiles, NEEDS_GPU) {
    FOR_EACH_ROUND (k, DISTRIBUTIONS) {
        describe_case("distribution %ld", k);
        Layout layout = by_offsets(random_lengths(20, 19), 20);
        check((Order){JP_U32}, distributed_keys(k, layout.n), layout, k % 2 ? JP_U32 : NULL, KEYS);
    }
}

TEST(segmented_sort_of_each_kind_of_number, SMALL_TILES) {
    const jp_type *const types[] = {JP_I8, JP_F64, JP_BOOL, JP_BF16, JP_I128};
    FOR_EACH_ROUND (k, on_gpu() ? LENGTH(types) : 2) {
        describe_case("%s", types[k]->name);
        check_random((Order){types[k], .descending = k % 2}, mixed_segments(),
                     k % 2 ? JP_U16 : NULL, KEYS | (k > 1 ? 0 : IN_PLACE));
    }
}

TEST(segmented_sort_of_rows_of_one_length, SMALL_TILES) {
    static const int64_t lengths[] = {1, 2, 50, 96, 97, 384, 385, 5000, 1L << 40};
    FOR_EACH_ROUND (k, LENGTH(lengths)) {
        describe_case("length %ld", lengths[k]);
        int64_t count = 12000 / (lengths[k] + 1) + 2;
        check_random((Order){JP_U32}, by_length(count, lengths[k], 11111), NULL, KEYS | INDICES);
    }
    check_random((Order){JP_U32}, by_length(3, 0, 0), NULL, KEYS | INDICES);
    check_random((Order){JP_U32}, by_length(0, 5, 0), NULL, KEYS | INDICES);
    check_random((Order){JP_U32}, by_length(3, 5, 0), NULL, KEYS | INDICES);
}

TEST(segmented_sort_takes_rows_just_past_a_tile_in_one_block_each, SMALL_TILES) {
    check_random((Order){JP_U32}, by_length(11, 1001, 11000), NULL, KEYS | INDICES);
    EXPECT_RAN("segmented_sort_few");
    EXPECT_NOT_RAN("segmented_sort_tiles");
}

TEST(segmented_sort_of_70000_segments, PLAIN) {
    Layout layout = by_offsets(random_whole(JP_I64, 70000, 0, 3), 70000);
    check_random((Order){JP_U32}, layout, NULL, KEYS);
}

JP_STRUCT(Entry, {
    uint8_t group;
    float score;
    uint32_t id;
});

static int compare_entries(const jp_type *type, const void *a, const void *b) {
    const Entry *x = a, *y = b;
    int sign = compare_first_bytes(type, a, b);
    return sign ? sign : compare_numbers(JP_F32, &y->score, &x->score);
}

TEST(segmented_sort_by_fields, SMALL_TILES) {
    Order order = {
        JP_TYPE(Entry),
        .fields = JP_FIELDS(JP_ASCENDING(JP_U8, Entry, group), JP_DESCENDING(JP_F32, Entry, score)),
        .compare = compare_entries};
    check_random(order, mixed_segments(), NULL, INDICES);
}

static const jp_bit_range *compared_bits;

static int compare_bits(const jp_type *type, const void *a, const void *b) {
    uint64_t mask = (1UL << compared_bits->end) - (1UL << compared_bits->begin);
    uint32_t x = *(const uint32_t *)a & mask, y = *(const uint32_t *)b & mask;
    return compare_numbers(type, &x, &y);
}

TEST(segmented_sort_by_a_range_of_bits, SMALL_TILES) {
    const jp_bit_range ranges[] = {{0, 0}, {31, 32}, {3, 14}, {8, 32}};
    FOR_EACH_ROUND (k, 2 * LENGTH(ranges)) {
        compared_bits = &ranges[k / 2];
        describe_case("bits [%d, %d)", compared_bits->begin, compared_bits->end);
        check_random((Order){JP_U32, .bits = compared_bits, .compare = compare_bits},
                     mixed_segments(), NULL, KEYS | (k % 2 ? IN_PLACE : 0));
    }
}

TEST(segmented_sort_of_few_segments_by_any_narrow_order, PLAIN) {
    static const int64_t lengths[] = {257, 0, 3000, 5000, 6656};
    compared_bits = &(const jp_bit_range){3, 14};
    const Order orders[] = {{JP_U32, .bits = compared_bits, .compare = compare_bits},
                            {JP_TYPE(Bytes12), .fields = JP_FIELDS(JP_ASCENDING(JP_U8, Bytes12, w)),
                             .compare = compare_first_bytes},
                            {JP_F16, .descending = true},
                            {JP_I8},
                            {JP_BOOL, .descending = true}};
    const jp_type *const value_types[] = {JP_U128, NULL, JP_TYPE(Aligned128)};
    FOR_EACH_ROUND (k, on_gpu() ? LENGTH(orders) * LENGTH(value_types) : 3) {
        describe_case("order %ld, values %ld", k % LENGTH(orders), k % LENGTH(value_types));
        check_random(orders[k % LENGTH(orders)], by_ranges(lengths, LENGTH(lengths)),
                     value_types[k % LENGTH(value_types)], KEYS | (k % 2 ? 0 : IN_PLACE));
    }
}

TEST(segmented_sort_moves_values_of_any_size, SMALL_TILES) {
    const jp_type *const types[] = {JP_TYPE(Aligned128), JP_TYPE(Bytes3), JP_TYPE(Bytes4096)};
    FOR_EACH_ROUND (k, on_gpu() ? 2 * LENGTH(types) : 2) {
        describe_case("%s", types[k / 2]->name);
        check_random((Order){JP_U16}, by_offsets(random_lengths(10, k < 4 ? 12 : 10), 10),
                     types[k / 2], k % 2 ? KEYS | IN_PLACE : KEYS);
    }
}

TEST(segmented_sort_compares_keys_of_any_size, PLAIN) {
    FOR_EACH_ROUND (k, on_gpu() ? 4 : 2) {
        const jp_type *type = k < 2 ? JP_TYPE(Bytes384) : JP_TYPE(Bytes32);
        describe_case("%s", type->name);
        check_random(BY_FIRST_BYTE(type), by_ranges(random_lengths(20, 13), 20), JP_TYPE(Bytes12),
                     k % 2 ? KEYS | IN_PLACE : KEYS);
    }
}

TEST(segmented_sort_takes_its_counts_from_the_device, SMALL_TILES) {
    FOR_EACH_ROUND (k, 3)
        check_random((Order){JP_U32}, mixed_segments(), JP_U32, KEYS | INDICES | COUNTS_ON_DEVICE);
}

TEST(segmented_sort_shows_inputs_their_segment_and_writes_each_output_once, SMALL_TILES) {
    Layout layout = by_ranges(random_lengths(30, 12), 30);
    uint32_t *keys = random_items(JP_U32, layout.n), *d_keys = to_device(JP_U32, keys, layout.n);
    uint32_t *expected = blank_host(JP_U32, layout.n);
    uint32_t *d_sums = to_device(JP_U32, expected, layout.n);
    for (int64_t s = 0; s < layout.count; s++)
        for (int64_t i = layout.begins[s]; i < layout.ends[s]; i++) {
            keys[i] ^= (uint32_t)s * 77777777;
            expected[i] += (uint32_t)s;
        }
    Sorting sorting = plan(&(Order){JP_U32}, keys, &layout, NULL, INDICES);
    jp_sort_args *args = &sorting.args;
    const jp_code *scrambled = JP_CODE("x ^ segment * 77777777", JP_COLUMN("x", JP_U32, d_keys));
    args->keys = JP_COMPUTED(JP_U32, scrambled);
    args->values = JP_COMPUTED(JP_U32, JP_CODE("segment"));
    args->values_out = JP_COMPUTED(JP_U32, JP_CODE("to[i] += v", JP_TABLE("to", JP_U32, d_sums)));
    OK(jp_sort(q, args));
    EXPECT_ITEMS(JP_I32, args->indices.data, sorting.indices, layout.n);
    EXPECT_ITEMS(JP_U32, d_sums, expected, layout.n);
}

/* The guards around each buffer, scratch included, are checked when the round ends. */
static void sort_in_guarded_scratch(const jp_sort_args *args) {
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), args, &info));
    OK(jp_queue_set_scratch(test_queue(), blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    OK(jp_sort(test_queue(), args));
    OK(jp_queue_set_scratch(test_queue(), NULL, 0));
}

TEST(segmented_sort_stays_in_bounds_on_bad_data, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (k, 6) {
        Layout layout = mixed_segments();
        Order order = {JP_U32};
        Sorting sorting = plan(&order, random_items(JP_U32, layout.n), &layout, JP_U32,
                               KEYS | INDICES | (k & 2 ? IN_PLACE : 0));
        if (k % 2 == 0)
            layout = broken_ranges(k ? 5 : 300, k ? layout.n : 1000);
        sorting.args.n = layout.n;
        const jp_code *chaos = JP_CODE(chaotic_less);
        sorting.args.less = k % 2 ? chaos : NULL;
        sort_in_guarded_scratch(&sorting.args);
        assert_int_equal(jp_wait(q), k % 2 ? JP_OK : JP_ERROR_DATA);
    }
    expect_working(q);
}

TEST(segmented_sort_is_covered_by_prepare, SMALL_TILES) {
    jp_view nowhere = JP_ARRAY(JP_U32, NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(),
                  JP_ARGS(sort, .keys = nowhere, .keys_out = nowhere, .n = 1 << 18,
                          .segments = JP_SEGMENTS(.count = 40, .offsets = JP_ARRAY(JP_I64, NULL))),
                  &info));
    uint64_t kernels = kernels_fetched(test_context());
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    FOR_EACH_ROUND (shift, 14) {
        int64_t count = random_between(1, 30);
        check_random((Order){JP_U32}, by_offsets(random_lengths(count, (int)shift), count), NULL,
                     KEYS | (shift % 2 ? IN_PLACE : 0));
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(segmented_sort_needs_little_more_scratch_than_a_copy, PLAIN) {
    enum { N = 1 << 26 };
    jp_view keys = JP_ARRAY(JP_U32, NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(),
                  JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = N,
                          .segments = JP_SEGMENTS(.count = N, .offsets = JP_ARRAY(JP_I64, NULL))),
                  &info));
    assert_in_range(info.scratch_bytes, 4L * N, 4L * N * 11 / 10);
}

TEST(segmented_sort_replays_on_other_keys_and_segments, NEEDS_GPU) {
    enum { COUNT = 50, N = 3000000 };
    Order order = {JP_U32};
    int64_t *d_offsets = blank_device(JP_I64, COUNT + 1);
    uint32_t *d_keys = blank_device(JP_U32, N);
    begin_capture();
    OK(jp_sort(q, JP_ARGS(sort, .keys = JP_ARRAY(JP_U32, d_keys),
                          .keys_out = JP_ARRAY(JP_U32, d_keys), .n = N,
                          .segments = JP_SEGMENTS(.count = COUNT,
                                                  .offsets = JP_ARRAY(JP_I64, d_offsets)))));
    Graph *graph = end_capture();
    FOR_EACH_ROUND (k, 3) {
        Layout layout = by_offsets(random_lengths(COUNT, 16 - 4 * (int)k), COUNT);
        uint32_t *keys = random_items(JP_U32, layout.n);
        Sorting sorting = plan(&order, keys, &layout, NULL, KEYS | IN_PLACE);
        upload(JP_I64, d_offsets, layout.begins, COUNT + 1);
        upload(JP_U32, d_keys, keys, layout.n);
        replay(graph);
        EXPECT_ITEMS(JP_U32, d_keys, sorting.keys, layout.n);
    }
}

TEST(segmented_sort_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view keys = JP_ARRAY(JP_F32, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = 1 << 28,
                                     .segments = JP_SEGMENTS(.count = 8, .length = 1 << 25)));
}

/* Multiplying by an odd number permutes the numbers below 2^32. */
TEST(segmented_sort_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + (1 << 24) + 4096 + 16;
    int64_t offsets[] = {0, 1L << 32, n - 4096 - 16, n - 16, n};
    const jp_code *keys = JP_CODE("(i * 2654435761u & (to[segment + 1] - to[segment] - 1))"
                                  " >> (segment < 2 ? 24 - 8 * segment : segment == 2 ? 4 : 0)",
                                  JP_TABLE("to", JP_I64, to_device(JP_I64, offsets, 5)));
    uint8_t *d_out = huge_device(JP_U8, n);
    OK(jp_sort(
        q,
        JP_ARGS(sort, .keys = JP_COMPUTED(JP_U8, keys), .keys_out = JP_ARRAY(JP_U8, d_out), .n = n,
                .segments =
                    JP_SEGMENTS(.count = 4, .offsets = JP_ARRAY(JP_I64, keys->bindings[0].data)))));
    expect_on_device(JP_U8, d_out, offsets[1], "i >> 24");
    expect_on_device(JP_U8, d_out + offsets[1], 1 << 24, "i >> 16");
    expect_on_device(JP_U8, d_out + offsets[2], 4096, "i >> 4");
    expect_on_device(JP_U8, d_out + offsets[3], 16, "i");
}
