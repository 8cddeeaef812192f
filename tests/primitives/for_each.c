#include "support/test.h"

/* Adding, not storing, shows a position that runs twice. */
static const char record[] = "{\n"
                             "    const int64_t seen[] = {1, i0, i1, i2, i3};\n"
                             "    for (int k = 0; k < 5; k++)\n"
                             "        records[5 * i + k] += seen[k];\n"
                             "}";

static int64_t volume_of(const jp_for_each_args *shape) {
    int64_t volume = 1;
    for (uint32_t d = 0; d < shape->rank; d++)
        volume *= shape->extent[d];
    return volume;
}

static void check_extent(jp_for_each_args args, int64_t count) {
    int64_t words = 5 * volume_of(&args);
    int64_t *expected = random_whole(JP_I64, words, 0, 0),
            *d_records = zeroed_device(JP_I64, words);
    for (int64_t i = 0; i < count; i++) {
        expected[5 * i] = 1;
        int64_t rest = i;
        for (uint32_t k = 0; k < args.rank; k++) {
            uint32_t d = args.column_major ? k : args.rank - 1 - k;
            expected[5 * i + 1 + d] = rest % args.extent[d];
            rest /= args.extent[d];
        }
    }
    describe_case("rank %u of %ld x %ld x %ld x %ld, column_major %u", args.rank, args.extent[0],
                  args.extent[1], args.extent[2], args.extent[3], args.column_major);
    args.body = JP_CODE(record, JP_TABLE("records", JP_I64, d_records));
    OK(jp_for_each(test_queue(), &args));
    EXPECT_ITEMS(JP_I64, d_records, expected, words);
}

TEST(for_each_runs_once_for_each_position, SANITIZE) {
    FOR_EACH_SIZE (n, JP_U32) {
        uint32_t *items = random_items(JP_U32, n), *sums = random_items(JP_U32, n);
        uint32_t *d_sums = to_device(JP_U32, sums, n);
        const jp_code *body = JP_CODE("sums[i] += x + i", JP_TABLE("sums", JP_U32, d_sums),
                                      JP_COLUMN("x", JP_U32, to_device(JP_U32, items, n)));
        OK(jp_for_each(q, JP_ARGS(for_each, .body = body, .n = n)));
        for (int64_t i = 0; i < n; i++)
            sums[i] += items[i] + i;
        EXPECT_ITEMS(JP_U32, d_sums, sums, n);
    }
}

TEST(for_each_walks_random_extents_in_either_order, PLAIN) {
    static const int64_t longest[] = {9000, 150, 30, 12};
    FOR_EACH_ROUND (k, 80) {
        jp_for_each_args args = *JP_ARGS(for_each, .rank = 1 + k % 4, .column_major = k / 4 % 2);
        for (uint32_t d = 0; d < args.rank; d++)
            args.extent[d] = random_between(0, 3) ? random_between(2, longest[args.rank - 1]) : 1;
        check_extent(args, volume_of(&args));
    }
}

TEST(for_each_does_nothing_for_an_extent_with_a_zero, PLAIN) {
    check_extent(*JP_ARGS(for_each, .rank = 3, .extent = {5, 0, 7}), 0);
    check_extent(*JP_ARGS(for_each, .rank = 3, .extent = {0, INT64_MAX, INT64_MAX}), 0);
}

TEST(for_each_stops_at_a_count_from_the_device, SANITIZE) {
    static const int32_t claims[][2] = {{-4, 0}, {0, 0}, {1, 1}, {3001, 3001}, {9999, 70 * 90}};
    FOR_EACH_ROUND (k, LENGTH(claims)) {
        check_extent(*JP_ARGS(for_each, .n_device = DEVICE_VALUE(JP_I32, int32_t, claims[k][0]),
                              .rank = 2, .extent = {70, 90}),
                     claims[k][1]);
    }
}

static const char count_bytes[] = "atomicAdd(&bins[x], 1)";

static int32_t *byte_counts(const uint8_t *bytes, int64_t n) {
    int32_t *bins = random_whole(JP_I32, 256, 0, 0);
    for (int64_t i = 0; i < n; i++)
        bins[bytes[i]]++;
    return bins;
}

TEST(for_each_can_use_atomics, SCHEDULES) {
    int64_t n = several_tiles(JP_U32);
    uint8_t *bytes = random_items(JP_U8, n);
    int32_t *d_bins = zeroed_device(JP_I32, 256);
    const jp_code *body = JP_CODE(count_bytes, JP_TABLE("bins", JP_I32, d_bins),
                                  JP_COLUMN("x", JP_U8, to_device(JP_U8, bytes, n)));
    OK(jp_for_each(q, JP_ARGS(for_each, .body = body, .n = n)));
    EXPECT_ITEMS(JP_I32, d_bins, byte_counts(bytes, n), 256);
}

TEST(for_each_replays_on_new_data, NEEDS_GPU) {
    enum { N = 100000 };
    uint8_t *d_bytes = blank_device(JP_U8, N);
    int32_t *d_bins = blank_device(JP_I32, 256);
    const jp_code *body =
        JP_CODE(count_bytes, JP_TABLE("bins", JP_I32, d_bins), JP_COLUMN("x", JP_U8, d_bytes));
    begin_capture();
    OK(jp_for_each(q, JP_ARGS(for_each, .body = body, .n = N)));
    Graph *graph = end_capture();
    FOR_EACH_ROUND (k, 3) {
        uint8_t *bytes = random_items(JP_U8, N);
        upload(JP_U8, d_bytes, bytes, N);
        upload(JP_I32, d_bins, byte_counts(bytes, 0), 256);
        replay(graph);
        EXPECT_ITEMS(JP_I32, d_bins, byte_counts(bytes, N), 256);
    }
}

TEST(for_each_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    const jp_code *count =
        JP_CODE(count_bytes, JP_TABLE("bins", JP_I32, NULL), JP_COLUMN("x", JP_U8, NULL));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(for_each, .body = count, .n = 1000));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(for_each,
                                     .body = JP_CODE(record, JP_TABLE("records", JP_I64, NULL)),
                                     .rank = 4, .extent = {1000, 1000, 1000, 1000}));
}

TEST(for_each_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = 70001L * 3 * 20483;
    uint8_t *d_out = huge_device(JP_U8, n);
    const jp_code *body =
        JP_CODE("to[i] = (i0 + 5 * i1 + 7 * i2) % 251", JP_TABLE("to", JP_U8, d_out));
    OK(jp_for_each(q, JP_ARGS(for_each, .body = body, .rank = 3, .extent = {70001, 3, 20483})));
    expect_on_device(JP_U8, d_out, n,
                     "(i / (3 * 20483) + 5 * (i / 20483 % 3) + 7 * (i % 20483)) % 251");
}
