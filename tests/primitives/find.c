#include "support/test.h"

static void expect_found(jp_view in, int64_t n, const jp_code *where, int64_t expected) {
    int64_t *d_index = blank_device(JP_I64, 1);
    upload(JP_I64, d_index, &(int64_t){-7}, 1);
    OK(jp_find(test_queue(), JP_ARGS(find, .in = in, .index = JP_ARRAY(JP_I64, d_index), .n = n,
                                     .where = where)));
    EXPECT_LIST(JP_I64, d_index, int64_t, expected);
}

/* Zeros up to `first`, which may be -1 for none, and then a few ones among them. */
static void check(const jp_type *type, int64_t n, int64_t first, size_t offset) {
    void *items = random_whole(type, n, 0, 0);
    for (int64_t i = first; i >= 0 && i < n; i += random_between(1, n / 4 + 1))
        store_number(type, items, i, real_number(1));
    expect_found(JP_ARRAY(type, to_device_at(type, items, n, offset)), n, NULL, first);
}

TEST(find_gives_the_first_of_several_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_EACH_SIZE (n, JP_I32) {
        check(JP_I32, n, -1, 0);
        check(JP_I32, n, n - 1, 0);
        check(JP_I32, n, n ? random_between(0, n - 1) : -1, 0);
    }
}

TEST(find_takes_a_non_zero_item_by_default, PLAIN) {
    const jp_type *const types[] = {JP_BOOL, JP_U8, JP_F16, JP_F64, JP_I128, JP_C64};
    FOR_EACH_ROUND (k, LENGTH(types))
        FOR_SOME_SIZES (n, types[k])
            check(types[k], n, n ? random_between(0, n - 1) : -1, k % 2 * types[k]->size);
    expect_found(JP_ARRAY(JP_F64, to_device(JP_F64, (double[]){0, -0.0, NAN, 1}, 4)), 4, NULL, 2);
}

TEST(find_takes_structs_and_columns, SMALL_TILES) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs)) {
        const jp_type *type = awkward_structs[k];
        uint8_t *items = blank_host(type, 999), *limits = random_whole(JP_U8, 999, 9, 9);
        items[500 * type->size] = items[700 * type->size] = items[900 * type->size] = 3;
        limits[500] = 0;
        const jp_code *where = JP_CODE("(uint8_t)x.w[0] < limit",
                                       JP_COLUMN("limit", JP_U8, to_device(JP_U8, limits, 999)));
        expect_found(JP_ARRAY(type, to_device(type, items, 999)), 999, where, 700);
    }
}

/* To test every item would take hours. */
TEST(find_stops_early, SMALL_TILES | SCHEDULES) {
    int64_t wanted = random_between(0, 99999);
    expect_found(JP_COMPUTED(JP_I64, JP_CODE("i")), 1L << 56,
                 JP_CODE("x == wanted", JP_SCALAR("wanted", JP_I64, &wanted)), wanted);
}

TEST(find_looks_no_further_than_the_count_on_the_device, SMALL_TILES) {
    static const int32_t cases[][2] = {
        {5001, 5000}, {5000, -1}, {0, -1}, {-3, -1}, {1 << 30, 5000}};
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        int32_t *d_index = zeroed_device(JP_I32, 1);
        OK(jp_find(q, JP_ARGS(find, .in = JP_COMPUTED(JP_I32, JP_CODE("i >= 5000")),
                              .index = JP_ARRAY(JP_I32, d_index), .n = 9000,
                              .n_device = DEVICE_VALUE(JP_I32, int32_t, cases[k][0]))));
        EXPECT_LIST(JP_I32, d_index, int32_t, cases[k][1]);
    }
}

TEST(find_runs_a_computed_index_once, SANITIZE | SMALL_TILES) {
    int32_t *d_sum = zeroed_device(JP_I32, 1);
    jp_view index = JP_COMPUTED(JP_I32, JP_CODE("*sum += v", JP_TABLE("sum", JP_I32, d_sum)));
    for (int64_t n = 9; n < 100000; n *= 10)
        OK(jp_find(q, JP_ARGS(find, .in = JP_COMPUTED(JP_I32, JP_CODE("i >= 50")), .index = index,
                              .n = n)));
    EXPECT_LIST(JP_I32, d_sum, int32_t, -1 + 4 * 50);
}

TEST(find_is_replayed_on_new_data, NEEDS_GPU) {
    static const int32_t places[] = {5, 50000000, -1, 70000};
    int32_t *d_wanted = blank_device(JP_I32, 1), *d_index = blank_device(JP_I32, 1);
    begin_capture();
    OK(jp_find(q, JP_ARGS(find, .in = JP_COMPUTED(JP_I32, JP_CODE("i")),
                          .index = JP_ARRAY(JP_I32, d_index), .n = 1 << 26,
                          .where = JP_CODE("x == *wanted", JP_TABLE("wanted", JP_I32, d_wanted)))));
    Graph *graph = end_capture();
    FOR_EACH_ROUND (k, LENGTH(places)) {
        upload(JP_I32, d_wanted, &places[k], 1);
        replay(graph);
        EXPECT_ITEMS(JP_I32, d_index, &places[k], 1);
    }
}

TEST(find_is_prepared_for_every_smaller_count, PLAIN) {
    OK(jp_prepare(
        test_context(),
        JP_ARGS(find, .in = JP_ARRAY(JP_U8, NULL), .index = JP_ARRAY(JP_I64, NULL), .n = 1L << 33),
        NULL));
    uint64_t fetched = kernels_fetched(test_context());
    FOR_SOME_SIZES (n, JP_U8)
        check(JP_U8, n, n - 1, (size_t)n % 2);
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(find_refuses_bad_arguments, PLAIN) {
    jp_view in = JP_ARRAY(JP_I32, blank_device(JP_I64, 4)),
            index = JP_ARRAY(JP_I32, blank_device(JP_I32, 1));
    EXPECT_ERROR(JP_ERROR_MISSING, jp_find(q, JP_ARGS(find, .in = in)), "index");
    EXPECT_ERROR(
        JP_ERROR_MISSING,
        jp_find(q, JP_ARGS(find, .in = JP_ARRAY(JP_TYPE(Affine), in.data), .index = index)),
        "where");
    EXPECT_ERROR(JP_ERROR_TYPE, jp_find(q, JP_ARGS(find, .in = in, .index = index, .n = 1L << 32)),
                 "index");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, jp_find(q, JP_ARGS(find, .in = in, .index = in, .n = 4)),
                   "index", "in");
}

TEST(find_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(find, .in = JP_ARRAY(JP_F32, NULL),
                                     .index = JP_ARRAY(JP_I64, NULL), .n = 1L << 33,
                                     .where = JP_CODE("isnan(x)")));
}

TEST(find_goes_past_32_bits, PAST_32_BITS) {
    expect_found(JP_COMPUTED(JP_U8, JP_CODE("i > (1L << 32) + 8")), 1L << 33, NULL, (1L << 32) + 9);
}
