#include "support/test.h"

enum { DESCENDING = 1, UPPER = 2, SORTED = 4, BY_FIELDS = 8 };

/* Structs are ordered by their first byte. */
#define BY_FIRST_BYTE JP_CODE("(uint8_t)a.w[0] < (uint8_t)b.w[0]")

typedef struct Order {
    const jp_type *type;
    unsigned how;
} Order;

static int compare(const void *a, const void *b, void *context) {
    const Order *order = context;
    int sign = kind_of(order->type) == STRUCT ? *(const uint8_t *)a - *(const uint8_t *)b
                                              : compare_numbers(order->type, a, b);
    return order->how & DESCENDING ? -sign : sign;
}

static int32_t bound_of(Order *order, const void *keys, int64_t n, const void *query) {
    int64_t low = 0, high = n;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (compare(item_at(order->type, keys, middle), query, order) <
            (order->how & UPPER ? 1 : 0))
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low;
}

/* Sorts the keys, and the queries if need be. */
static void check_items(Order order, void *keys, int64_t n, void *queries, int64_t count) {
    const jp_type *type = order.type;
    describe_case("%ld queries in %ld of %s, flags %u", count, n, type->name, order.how);
    qsort_r(keys, (size_t)n, type->size, compare, &order);
    if (order.how & SORTED)
        qsort_r(queries, (size_t)count, type->size, compare, &order);
    int32_t *expected = blank_host(JP_I32, count), *d_found = blank_device(JP_I32, count);
    for (int64_t j = 0; j < count; j++)
        expected[j] = bound_of(&order, keys, n, item_at(type, queries, j));
    bool by_fields = order.how & BY_FIELDS;
    OK(jp_search(test_queue(),
                 JP_ARGS(search, .keys = JP_ARRAY(type, to_device(type, keys, n)),
                         .queries = JP_ARRAY(type, to_device(type, queries, count)),
                         .indices = JP_ARRAY(JP_I32, d_found), .n = n, .query_count = count,
                         .less = kind_of(type) == STRUCT && !by_fields ? BY_FIRST_BYTE : NULL,
                         .fields = by_fields ? JP_FIELDS((jp_key_field){JP_U8}) : NULL,
                         .descending = order.how & DESCENDING, .upper = order.how & UPPER,
                         .queries_sorted = order.how & SORTED)));
    EXPECT_ITEMS(JP_I32, d_found, expected, count);
}

/* Half of the queries are keys. */
static void check(Order order, int64_t n, int64_t count) {
    const jp_type *type = order.type;
    void *keys = random_items(type, n), *queries = random_items(type, count);
    for (int64_t j = 0; j < count && n; j += 2)
        memcpy(item_at(type, queries, j), item_at(type, keys, random_between(0, n - 1)),
               type->size);
    check_items(order, keys, n, queries, count);
}

TEST(search_takes_every_ordered_type, SMALL_TILES) {
    unsigned turn = 0;
    FOR_EACH_TYPE (type, BOOLEAN | INTEGER | REAL)
        check((Order){type, turn++ * 3 % 8}, 2000, 1501);
}

TEST(search_takes_the_fields_of_a_struct, SMALL_TILES) {
    static const unsigned hows[] = {0, UPPER | DESCENDING, SORTED | DESCENDING};
    FOR_EACH_ROUND (k, LENGTH(hows))
        check((Order){JP_TYPE(Bytes3), BY_FIELDS | hows[k]}, 2000, 1501);
}

TEST(search_among_every_small_number_of_keys, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (n, 70) {
        check((Order){JP_U32, 0}, n, n % 2 ? 50 : 150);
        check((Order){JP_U32, SORTED | UPPER}, n, 300);
    }
}

TEST(search_with_any_ratio_of_keys_to_queries, SMALL_TILES) {
    FOR_EACH_ROUND (k, 40) {
        int64_t n = random_size(JP_U32) / 4, count = random_size(JP_U32) / 4;
        int64_t most = 1L << random_between(0, 20);
        check_items((Order){JP_U32, k % 2 ? SORTED | UPPER : 0}, random_whole(JP_U32, n, 1, most),
                    n, random_whole(JP_U32, count, 0, most + 1), count);
    }
}

TEST(search_with_full_tiles, PLAIN) {
    int64_t count = (1 << 18) + 77;
    check((Order){JP_U32, 0}, 100003, count);
    check((Order){JP_U32, SORTED}, on_gpu() ? 590000 : 1000, count);
}

TEST(search_ties_zeros_and_nans, PLAIN) {
    float *d_keys = to_device(JP_F32, (float[]){-INFINITY, 0, -0.0F, 1, -NAN, NAN}, 6);
    float *d_queries = to_device(JP_F32, (float[]){-0.0F, 0, INFINITY, -NAN, -INFINITY}, 5);
    int64_t *d_found = blank_device(JP_I64, 5);
    jp_search_args args =
        *JP_ARGS(search, .keys = JP_ARRAY(JP_F32, d_keys), .queries = JP_ARRAY(JP_F32, d_queries),
                 .indices = JP_ARRAY(JP_I64, d_found), .n = 6, .query_count = 5);
    OK(jp_search(q, &args));
    EXPECT_LIST(JP_I64, d_found, int64_t, 1, 1, 4, 4, 0);
    args.upper = 1;
    OK(jp_search(q, &args));
    EXPECT_LIST(JP_I64, d_found, int64_t, 3, 3, 4, 6, 1);
}

TEST(search_takes_structs_with_a_comparator, SMALL_TILES) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs))
        check((Order){awkward_structs[k], SORTED | (unsigned)k % 4}, 301, 333);
}

TEST(search_takes_counts_from_the_device_and_reads_nothing_past_them, SMALL_TILES) {
    static const int64_t counts[][2] = {{500, 700}, {0, 300},     {77, 0},
                                        {-1, 1},    {9999, 9999}, {5, 256}};
    int32_t *d_alarm = zeroed_device(JP_I32, 1);
    FOR_EACH_ROUND (k, 2 * LENGTH(counts)) {
        enum { BOUND = 1000 };
        const int64_t *count = counts[k / 2];
        int32_t *expected = blank_host(JP_I32, BOUND), *d_found = blank_device(JP_I32, BOUND);
        int64_t n = count[0] < 0 ? 0 : count[0] < BOUND ? count[0] : BOUND;
        for (int64_t j = 0; j < count[1] && j < BOUND; j++)
            expected[j] = (int32_t)(j * 3 / 2 + j % 2 < n ? j * 3 / 2 + j % 2 : n);
#define MULTIPLES(factor, end)                                                                     \
    JP_COMPUTED(JP_I32,                                                                            \
                JP_CODE("{ if (i < 0 || i >= end) *(int *)alarm = 1; return " #factor " * i; }",   \
                        JP_SCALAR("end", JP_I64, end), JP_TABLE("alarm", JP_I32, d_alarm)))
        OK(jp_search(
            q, JP_ARGS(search, .keys = MULTIPLES(2, &n), .queries = MULTIPLES(3, &count[1]),
                       .indices = JP_ARRAY(JP_I32, d_found), .n = BOUND,
                       .n_device = DEVICE_VALUE(JP_I64, int64_t, count[0]), .query_count = BOUND,
                       .query_count_device = DEVICE_VALUE(JP_I64, int64_t, count[1]),
                       .queries_sorted = k % 2)));
        EXPECT_ITEMS(JP_I32, d_found, expected, BOUND);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

TEST(search_of_unsorted_data_stays_in_range, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (k, 8) {
        int64_t n = k < 4 ? 300 : 20000, count = 3001;
        uint32_t *d_found = blank_device_at(JP_U32, count, 4);
        OK(jp_search(
            q,
            JP_ARGS(search, .keys = JP_ARRAY(JP_U32, to_device(JP_U32, random_items(JP_U32, n), n)),
                    .queries =
                        JP_ARRAY(JP_U32, to_device(JP_U32, random_items(JP_U32, count), count)),
                    .indices = JP_ARRAY(JP_U32, d_found), .n = n, .query_count = count,
                    .less = JP_CODE("(a ^ b) & 1"), .queries_sorted = k % 2)));
        const uint32_t *found = to_host(JP_U32, d_found, count);
        for (int64_t j = 0; j < count; j++)
            assert_in_range(found[j], 0, n);
    }
}

/* The keys are 0, 2, 4 ..., and the queries start at `first`. */
static void search_evens(int64_t n, int64_t first, int64_t count, void *d_found, bool sorted) {
    const jp_code *queries = JP_CODE("first + i", JP_SCALAR("first", JP_I64, &first));
    OK(jp_search(test_queue(), JP_ARGS(search, .keys = JP_COMPUTED(JP_I64, JP_CODE("2 * i")),
                                       .queries = JP_COMPUTED(JP_I64, queries),
                                       .indices = JP_ARRAY(JP_I64, d_found), .n = n,
                                       .query_count = count, .queries_sorted = sorted)));
}

TEST(search_among_more_keys_than_32_bits_count, SMALL_TILES) {
    static const int64_t sizes[] = {1L << 31, (1L << 32) + 5, 1L << 61};
    FOR_EACH_ROUND (k, 2 * LENGTH(sizes)) {
        int64_t n = sizes[k / 2], *expected = blank_host(JP_I64, 999),
                *d_found = blank_device(JP_I64, 999);
        search_evens(n, 2 * n - 900, 999, d_found, k % 2);
        for (int j = 0; j < 999; j++)
            expected[j] = j < 900 ? n - (900 - j) / 2 : n;
        EXPECT_ITEMS(JP_I64, d_found, expected, 999);
    }
}

TEST(search_is_replayed_on_new_data, NEEDS_GPU) {
    enum { N = 1 << 20 };
    int32_t *d_shift = blank_device(JP_I32, 1), *d_found = blank_device(JP_I32, N);
    const jp_code *queries = JP_CODE("i - *shift", JP_TABLE("shift", JP_I32, d_shift));
    begin_capture();
    OK(jp_search(q, JP_ARGS(search, .keys = JP_COMPUTED(JP_I32, JP_CODE("i")),
                            .queries = JP_COMPUTED(JP_I32, queries),
                            .indices = JP_ARRAY(JP_I32, d_found), .n = N, .query_count = N,
                            .queries_sorted = 1)));
    Graph *graph = end_capture();
    for (int32_t shift = 0; shift < 9000; shift += 4444) {
        upload(JP_I32, d_shift, &shift, 1);
        replay(graph);
        expect_on_device(JP_I32, d_found, N, format_text("i < %d ? 0 : i - %d", shift, shift));
    }
}

TEST(search_is_prepared_for_every_smaller_count, SMALL_TILES) {
    jp_view items = JP_ARRAY(JP_U32, NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(),
                  JP_ARGS(search, .keys = items, .queries = items,
                          .indices = JP_ARRAY(JP_I32, NULL), .n = 9000, .query_count = 5000,
                          .upper = 1, .queries_sorted = 1),
                  &info));
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    uint64_t fetched = kernels_fetched(test_context());
    for (int64_t count = 5000; count; count /= 3)
        check((Order){JP_U32, SORTED | UPPER}, random_between(0, 9000), count);
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(search_refuses_bad_arguments, PLAIN) {
    void *d_in = blank_device(JP_I64, 4), *d_out = blank_device(JP_I32, 4);
    jp_view in = JP_ARRAY(JP_I32, d_in), out = JP_ARRAY(JP_I32, d_out),
            pairs = JP_ARRAY(JP_C64, d_in);
#define SEARCH(...) jp_search(q, JP_ARGS(search, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_MISSING, SEARCH(.queries = in, .indices = out), "keys");
    EXPECT_ERROR(JP_ERROR_MISSING, SEARCH(.keys = in, .queries = in), "indices");
    EXPECT_ERROR(JP_ERROR_MISSING, SEARCH(.keys = pairs, .queries = pairs, .indices = out), "less");
    EXPECT_ERROR(JP_ERROR_TYPE, SEARCH(.keys = in, .queries = pairs, .indices = out), "queries",
                 "keys");
    EXPECT_ERROR(JP_ERROR_TYPE, SEARCH(.keys = in, .queries = in, .indices = out, .n = 1L << 31),
                 "indices");
    EXPECT_ERROR(JP_ERROR_COUNT,
                 SEARCH(.keys = in, .queries = in, .indices = out, .query_count = -1),
                 "query_count");
    EXPECT_REFUSED(JP_ERROR_OVERLAP,
                   SEARCH(.keys = in, .queries = out, .indices = out, .query_count = 4), "indices",
                   "queries");
}

TEST(search_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view keys = JP_STRIDED(JP_F32, NULL, 8);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(search, .keys = keys, .queries = keys,
                                     .indices = JP_STRIDED(JP_I32, NULL, 8), .n = 1 << 30,
                                     .query_count = 1 << 30, .queries_sorted = 1));
}

TEST(search_answers_more_queries_than_32_bits_count, PAST_32_BITS) {
    int64_t count = (1L << 32) + 77;
    int32_t *d_flags = blank_device(JP_I32, 2);
    FOR_EACH_ROUND (sorted, 2) {
        upload(JP_I32, d_flags, (int32_t[]){0, 0}, 2);
        const jp_binding first = JP_SCALAR("first", JP_I64, &sorted);
        const jp_code *compare = JP_CODE("{ if (v != ((i - first) >> 22) + 1) flags[0] = 1;\n"
                                         "  if (i == (1L << 32) + 76) flags[1] = 1; }",
                                         first, JP_TABLE("flags", JP_I32, d_flags));
        OK(jp_search(
            q, JP_ARGS(search, .keys = JP_COMPUTED(JP_I64, JP_CODE("(i << 22) + first", first)),
                       .queries = JP_COMPUTED(JP_I64, JP_CODE("i")),
                       .indices = JP_COMPUTED(JP_I32, compare), .n = 2000, .query_count = count,
                       .upper = 1, .queries_sorted = (uint32_t)sorted)));
        EXPECT_LIST(JP_I32, d_flags, int32_t, 0, 1);
    }
}
