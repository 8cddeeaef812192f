/* jp_sort with a comparator and no segments. */
#include "support/comparators.h"
#include "support/test.h"

enum { INDICES = 1, IN_PLACE = 2, DESCENDING = 4, NO_KEYS_OUT = 8, SHIFTED = 16, COUNTED = 32 };

typedef struct Case {
    const jp_type *key, *value; /* the latter may be NULL */
    unsigned how;
} Case;

/* An input and its output, which holds what was there before past the count. */
typedef struct Column {
    const jp_type *type;
    void *items, *before;
    jp_view in, out;
} Column;

static Column make_column(const jp_type *type, void *items, int64_t n, unsigned how) {
    size_t offset = how & SHIFTED ? type->alignment : 0;
    jp_view in = JP_ARRAY(type, to_device_at(type, items, n, offset));
    if (how & IN_PLACE)
        return (Column){type, items, items, in, in};
    return (Column){type, items, blank_host(type, n), in,
                    JP_ARRAY(type, blank_device_at(type, n, offset))};
}

static void expect_moved(const Column *column, const int64_t *from, int64_t count, int64_t n) {
    const jp_type *type = column->type;
    EXPECT_ITEMS(type, column->out.data, items_at(type, column->items, from, count), count);
    EXPECT_ITEMS(type, item_at(type, column->out.data, count), item_at(type, column->before, count),
                 n - count);
    if (column->in.data != column->out.data)
        EXPECT_ITEMS(type, column->in.data, column->items, n);
}

static void check_on(jp_queue *queue, Case c, int64_t n, RankPattern pattern) {
    describe_case("%s keys in pattern %d, %s values, flags %u, n = %ld", c.key->name, pattern,
                  c.value ? c.value->name : "no", c.how, n);
    Comparator order = comparator_of(c.key);
    int64_t count = c.how & COUNTED ? random_between(0, n) : n;
    Column keys = make_column(c.key, ranked_keys(&order, n, pattern), n, c.how), values = {0};
    if (c.value)
        values = make_column(c.value, random_items(c.value, n), n, c.how);
    jp_sort_args args =
        *JP_ARGS(sort, .keys = keys.in, .values = values.in, .values_out = values.out, .n = n,
                 .less = order.code, .descending = c.how & DESCENDING);
    if (!(c.how & NO_KEYS_OUT))
        args.keys_out = keys.out;
    if (c.how & INDICES)
        args.indices = JP_ARRAY(JP_I32, blank_device_at(JP_I32, n, c.how & SHIFTED ? 4 : 0));
    if (c.how & COUNTED)
        args.n_device = DEVICE_VALUE(JP_I64, int64_t, count);
    OK(jp_sort(queue, &args));

    int64_t *from = order_by_rank(&order, keys.items, count, args.descending);
    expect_moved(&keys, from, args.keys_out.kind ? count : 0, n);
    if (c.value)
        expect_moved(&values, from, count, n);
    if (c.how & INDICES) {
        EXPECT_ITEMS(JP_I32, args.indices.data, convert_items(JP_I32, JP_I64, from, count), count);
        EXPECT_BLANK(JP_I32, item_at(JP_I32, args.indices.data, count), n - count);
    }
}

static void check(Case c, int64_t n, RankPattern pattern) {
    check_on(test_queue(), c, n, pattern);
}

/* With small tiles: one launch, one pass, passes of two ways, and passes of more. */
static void check_each_path(Case c) {
    static const int64_t sizes[] = {0, 1, 70, 200, 500, 1900, 2100, 5000};
    FOR_EACH_ROUND (k, LENGTH(sizes))
        check(c, sizes[k], k % 2 ? RANKS_DENSE : RANKS_SKEWED);
}

TEST(merge_sort_is_stable_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32)
        check((Case){JP_U32}, n, RANKS_DENSE);
}

TEST(merge_sort_takes_every_pattern_on_every_path, SMALL_TILES) {
    static const int64_t sizes[] = {287, 288, 289, 1152, 2048, 2049, 4608, 4609, 20011};
    FOR_EACH_ROUND (k, LENGTH(sizes) * RANK_PATTERNS)
        check((Case){JP_U32, JP_U32, k % 2 * IN_PLACE}, sizes[k / RANK_PATTERNS],
              (RankPattern)(k % RANK_PATTERNS));
}

TEST(merge_sort_runs_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    check_each_path((Case){JP_U32, JP_U32, IN_PLACE});
}

TEST(merge_sort_of_random_sizes_with_a_count_from_the_device, SMALL_TILES) {
    FOR_EACH_ROUND (k, 60)
        check((Case){JP_U64, JP_U8, COUNTED | DESCENDING | k % 2 * IN_PLACE}, random_size(JP_U64),
              (RankPattern)(k % RANK_PATTERNS));
}

TEST(merge_sort_gives_indices, SMALL_TILES) {
    check_each_path((Case){JP_U16, NULL, INDICES | NO_KEYS_OUT});
    check_each_path((Case){JP_U32, JP_U16, INDICES | SHIFTED | IN_PLACE});
}

TEST(merge_sort_takes_odd_keys_and_values, SMALL_TILES) {
    check_each_path((Case){JP_TYPE(Bytes3), JP_TYPE(Bytes12), 0});
    check_each_path((Case){JP_TYPE(Bytes32), JP_TYPE(Bytes3), SHIFTED | IN_PLACE});
}

TEST(merge_sort_fetches_big_values_by_position, SANITIZE | SMALL_TILES) {
    check_each_path((Case){JP_U32, JP_TYPE(Bytes384), 0});
    check_each_path((Case){JP_U32, JP_TYPE(Bytes384), IN_PLACE});
}

TEST(merge_sort_compares_big_keys_by_position, SMALL_TILES) {
    check_each_path((Case){JP_TYPE(Aligned128), JP_U8, IN_PLACE | INDICES | COUNTED});
    check_each_path((Case){JP_TYPE(Aligned128), JP_U8, INDICES | COUNTED});
}

TEST(merge_sort_takes_the_largest_keys, SMALL_TILES) {
    FOR_EACH_ROUND (k, 4)
        check((Case){JP_TYPE(Bytes4096), NULL, k % 2 * IN_PLACE}, k < 2 ? 100 : 700, RANKS_DENSE);
}

/* The tunings for large counts, which the other tests reach only on a GPU. */
TEST(merge_sort_with_full_tiles_and_wide_positions, PLAIN) {
    Session large = OPEN_SESSION(
            .tune = "merge_sort.as_for=28,merge_sort.small_bits=1,merge_items.position_bits=1");
    check_on(large.queue, (Case){JP_U32}, 150001, RANKS_DENSE);
    check_on(large.queue, (Case){JP_U32, NULL, INDICES}, 40001, RANKS_FEW);
}

TEST(merge_sort_of_millions, NEEDS_GPU) {
    FOR_EACH_ROUND (k, RANK_PATTERNS)
        check((Case){JP_U32, k % 2 ? JP_U32 : NULL, k % 3 ? 0 : IN_PLACE}, 2500003, (RankPattern)k);
    check((Case){JP_TYPE(Bytes12), JP_TYPE(Bytes32), SHIFTED}, 2200000, RANKS_DENSE);
}

JP_STRUCT(Record, { uint64_t id[4], score; });

/* The keys are read from the records that the sort overwrites. */
TEST(merge_sort_reads_and_writes_through_any_view, SMALL_TILES) {
    enum { N = 1500 };
    const jp_type *type = JP_TYPE(Record);
    Comparator by_score = {type, NULL, offsetof(Record, score), 1};
    Record *records = random_items(type, N), *d_records = to_device(type, records, N);
    double *d_scores = blank_device(JP_F64, N), *scores = blank_host(JP_F64, N);
    int64_t *d_places = blank_device(JP_I64, N), *places = blank_host(JP_I64, N);
    uint32_t flip = 255;
    const jp_code *score = JP_CODE("r.score % 256", JP_COLUMN("r", type, d_records));
    const jp_code *scatter = JP_CODE("place[v] = i", JP_TABLE("place", JP_I64, d_places));
    OK(jp_sort(
        q, JP_ARGS(sort, .keys = JP_COMPUTED(JP_U32, score),
                   .keys_out = JP_STRIDED(JP_F64, d_scores + N - 1, -8),
                   .values = JP_ARRAY(type, d_records), .values_out = JP_ARRAY(type, d_records),
                   .indices = JP_COMPUTED(JP_I64, scatter), .n = N,
                   .less = JP_CODE("(a ^ flip) < (b ^ flip)", JP_SCALAR("flip", JP_U32, &flip)))));
    int64_t *from = order_by_rank(&by_score, records, N, true);
    for (int64_t k = 0; k < N; k++) {
        scores[N - 1 - k] = (double)(records[from[k]].score % 256);
        places[from[k]] = k;
    }
    EXPECT_ITEMS(type, d_records, items_at(type, records, from, N), N);
    EXPECT_ITEMS(JP_F64, d_scores, scores, N);
    EXPECT_ITEMS(JP_I64, d_places, places, N);
}

TEST(merge_sort_takes_fields_too_wide_for_a_radix_sort, SMALL_TILES) {
    enum { N = 1000 };
    const jp_type *type = JP_TYPE(Bytes32);
    Comparator packed = {JP_U64, NULL, 0, 8};
    Bytes32 *keys = random_items(type, N);
    uint64_t *ranks = blank_host(JP_U64, N);
    for (int64_t i = 0; i < N; i++) {
        for (int k = 0; k < 3; k++)
            keys[i].w[k] %= 4;
        ranks[i] = keys[i].w[2] * 16 + (3 - keys[i].w[0]) * 4 + keys[i].w[1];
    }
    jp_view items = JP_ARRAY(type, to_device(type, keys, N));
    OK(jp_sort(q, JP_ARGS(sort, .keys = items, .keys_out = items, .n = N,
                          .fields = JP_FIELDS(JP_ASCENDING(JP_U64, Bytes32, w[2]),
                                              JP_DESCENDING(JP_U64, Bytes32, w[0]),
                                              JP_ASCENDING(JP_U64, Bytes32, w[1])))));
    EXPECT_ITEMS(type, items.data, items_at(type, keys, order_by_rank(&packed, ranks, N, false), N),
                 N);
}

/* The comparator answers at random, always or never, and reports any key that was not given. */
TEST(merge_sort_stays_in_bounds_with_an_inconsistent_comparator, SANITIZE | SMALL_TILES) {
    static const char text[] = "{ if (a % 32 != 1 || b % 32 != 1) *(int32_t *)alarm = 1;\n"
                               "  return (a * 2654435761u ^ b * 2246822519u) >> 24 < share; }";
    static const int64_t sizes[] = {250, 1900, 9000};
    int32_t *d_alarm = zeroed_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    FOR_EACH_ROUND (k, 3 * LENGTH(sizes)) {
        int64_t n = sizes[k / 3];
        uint32_t share = (uint32_t)(k % 3) * 128, *keys = random_items(JP_U32, n);
        for (int64_t i = 0; i < n; i++)
            keys[i] = keys[i] * 32 + 1;
        uint32_t *d_keys = to_device(JP_U32, keys, n);
        int64_t *d_from = blank_device(JP_I64, n);
        OK(jp_sort(q, JP_ARGS(sort, .keys = JP_ARRAY(JP_U32, d_keys),
                              .keys_out = JP_ARRAY(JP_U32, d_keys),
                              .indices = JP_ARRAY(JP_I64, d_from), .n = n,
                              .less = JP_CODE(text, JP_SCALAR("alarm", JP_U64, &alarm),
                                              JP_SCALAR("share", JP_U32, &share)))));
        int64_t *from = to_host(JP_I64, d_from, n);
        for (int64_t i = 0; i < n; i++)
            assert_in_range(from[i], 0, n - 1);
        EXPECT_ITEMS(JP_U32, d_keys, items_at(JP_U32, keys, from, n), n);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

static uint64_t scratch_for(const jp_type *key, const jp_type *value, int64_t n) {
    jp_view keys = JP_ARRAY(key, NULL), values = value ? JP_ARRAY(value, NULL) : (jp_view){0};
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(),
                  JP_ARGS(sort, .keys = keys, .keys_out = keys, .values = values,
                          .values_out = values, .n = n, .less = comparator_of(key).code),
                  &info));
    return info.scratch_bytes;
}

TEST(merge_sort_is_covered_by_prepare, SMALL_TILES) {
    uint64_t bytes = scratch_for(JP_U32, JP_U32, 5000), kernels = kernels_fetched(test_context());
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)bytes), bytes));
    FOR_EACH_ROUND (k, 4)
        check_each_path((Case){JP_U32, JP_U32, k % 2 * IN_PLACE | k / 2 * SHIFTED});
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(merge_sort_needs_one_spare_copy, PLAIN) {
    assert_in_range(scratch_for(JP_U32, NULL, 1 << 28), 1 << 30, (1 << 30) + (4 << 20));
}

TEST(merge_sort_replays_in_a_graph, NEEDS_GPU) {
    static const int64_t sizes[] = {2500, 100000, 2200000};
    Comparator order = comparator_of(JP_U32);
    FOR_EACH_ROUND (k, LENGTH(sizes)) {
        int64_t n = sizes[k];
        uint32_t *d_keys = blank_device(JP_U32, n);
        begin_capture();
        OK(jp_sort(q, JP_ARGS(sort, .keys = JP_ARRAY(JP_U32, d_keys),
                              .keys_out = JP_ARRAY(JP_U32, d_keys), .n = n, .less = order.code)));
        Graph *graph = end_capture();
        if (n == sizes[0])
            assert_int_equal(kernels_in(graph), 1);
        check((Case){JP_U32}, 300000, RANKS_RANDOM);
        FOR_EACH_ROUND (run, 2) {
            uint32_t *keys = ranked_keys(&order, n, RANKS_DENSE);
            upload(JP_U32, d_keys, keys, n);
            replay(graph);
            EXPECT_ITEMS(JP_U32, d_keys,
                         items_at(JP_U32, keys, order_by_rank(&order, keys, n, false), n), n);
        }
    }
}

TEST(merge_sort_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view keys = JP_ARRAY(JP_TYPE(Bytes32), NULL), values = JP_ARRAY(JP_TYPE(Bytes384), NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(sort, .keys = keys, .keys_out = keys, .values = values,
                                     .values_out = values, .n = 1 << 24,
                                     .less = comparator_of(keys.type).code));
}

/* Key i is i mod 256, so each key comes 2^24 times, and the first 77 once more. */
TEST(merge_sort_goes_past_32_bits_in_place, PAST_32_BITS) {
    int64_t n = (1L << 32) + 77;
    jp_view keys = JP_ARRAY(JP_U8, huge_device(JP_U8, n));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, JP_CODE("i")), .out = keys, .n = n)));
    OK(jp_sort(q, JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = n, .less = JP_CODE("a < b"))));
    expect_on_device(JP_U8, keys.data, n, "i < 77L * 0x1000001 ? i / 0x1000001 : (i - 77) >> 24");
}
