#include "support/test.h"

/* Ranges with gaps between their targets, which are in a random order. */
typedef struct Batch {
    int64_t n, in_count, out_count;
    int64_t *from, *to, *lengths;
} Batch;

/* One range in `long_every` has up to `longest` items, and the others up to `usual`. */
static Batch random_batch(int64_t n, int64_t usual, int64_t long_every, int64_t longest) {
    Batch batch = {n,
                   longest + usual + 99,
                   0,
                   blank_host(JP_I64, n),
                   blank_host(JP_I64, n),
                   blank_host(JP_I64, n)};
    const int32_t *order = random_permutation(n);
    for (int64_t k = 0; k < n; k++) {
        int64_t r = order[k], length = random_between(0, k % long_every ? usual : longest);
        batch.lengths[r] = length;
        batch.from[r] = random_between(0, batch.in_count - length);
        batch.to[r] = batch.out_count + random_between(0, 2);
        batch.out_count = batch.to[r] + length;
    }
    return batch;
}

static void *copied(const Batch *batch, const jp_type *type, const void *items) {
    void *out = blank_host(type, batch->out_count);
    for (int64_t r = 0; r < batch->n; r++)
        memcpy(item_at(type, out, batch->to[r]), item_at(type, items, batch->from[r]),
               (size_t)batch->lengths[r] * type->size);
    return out;
}

static jp_view on_device(const int64_t *numbers, int64_t n) {
    return JP_ARRAY(JP_I64, to_device(JP_I64, numbers, n));
}

static jp_view addresses(const jp_type *type, const void *base, const int64_t *starts, int64_t n) {
    int64_t *result = blank_host(JP_I64, n);
    for (int64_t r = 0; r < n; r++)
        result[r] = (int64_t)(uintptr_t)item_at(type, base, starts[r]);
    return on_device(result, n);
}

enum { IN_VIEW = 1, OUT_VIEW = 2, STRIDED = 4 };

static void check(Batch batch, const jp_type *type, unsigned how) {
    describe_case("%ld ranges of %s, flags %u", batch.n, type->name, how);
    void *items = random_items(type, batch.in_count);
    void *d_in = to_device(type, items, batch.in_count),
         *d_out = blank_device(type, batch.out_count);
    jp_copy_batched_args args =
        *JP_ARGS(copy_batched, .from = addresses(type, d_in, batch.from, batch.n),
                 .to = addresses(type, d_out, batch.to, batch.n),
                 .lengths = on_device(batch.lengths, batch.n), .n = batch.n);
    if (how & IN_VIEW) {
        args.in = how & STRIDED ? JP_STRIDED(type, d_in, type->size) : JP_ARRAY(type, d_in);
        args.from = on_device(batch.from, batch.n);
        args.in_count = batch.in_count;
    }
    if (how & OUT_VIEW) {
        args.out = how & STRIDED ? JP_STRIDED(type, d_out, type->size) : JP_ARRAY(type, d_out);
        args.to = on_device(batch.to, batch.n);
        args.out_count = batch.out_count;
    }
    OK(jp_copy_batched(test_queue(), &args));
    EXPECT_ITEMS(type, d_out, copied(&batch, type, items), batch.out_count);
}

TEST(copy_batched_moves_bytes_of_any_mix_of_lengths, SANITIZE | SMALL_TILES) {
    static const int64_t mixes[][4] = {{0, 0, 1, 0},      {1, 0, 1, 200000}, {31, 40, 1, 40},
                                       {32, 0, 1, 0},     {33, 600, 1, 600}, {1500, 3, 400, 50000},
                                       {257, 0, 99, 9000}};
    FOR_EACH_ROUND (k, LENGTH(mixes))
        check(random_batch(mixes[k][0], mixes[k][1], mixes[k][2], mixes[k][3]), JP_U8, 0);
}

TEST(copy_batched_of_random_batches, SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (k, on_gpu() ? 20 : 3)
        check(random_batch(1L << random_between(0, 11), random_between(0, 70),
                           random_between(50, 500), 1L << random_between(0, 14)),
              JP_U8, 0);
}

TEST(copy_batched_with_full_tiles, PLAIN) {
    check(random_batch(on_gpu() ? 300001 : 9001, 30, 3000, 100000), JP_U8, 0);
}

TEST(copy_batched_moves_aligned_ranges, SANITIZE | SMALL_TILES) {
    check(random_batch(100, 20, 30, 2000), JP_U128, IN_VIEW | OUT_VIEW);
}

TEST(copy_batched_moves_structs_between_views_and_addresses, SMALL_TILES) {
    FOR_EACH_ROUND (k, 2 * LENGTH(awkward_structs)) {
        const jp_type *type = awkward_structs[k / 2];
        check(random_batch(70, 3, 30, 30000 / (int64_t)type->size), type,
              (1 + k % 3) | (k % 2 ? STRIDED : 0));
    }
}

TEST(copy_batched_runs_code_that_sees_the_range, SANITIZE | SMALL_TILES) {
    Batch batch = random_batch(200, 9, 50, 3000);
    int64_t *expected = random_whole(JP_I64, batch.out_count, 0, 0),
            *d_sums = zeroed_device(JP_I64, batch.out_count);
    for (int64_t r = 0; r < batch.n; r++)
        for (int64_t k = 0; k < batch.lengths[r]; k++)
            expected[batch.to[r] + k] = 10000 * r + batch.from[r] + k;
    OK(jp_copy_batched(
        q, JP_ARGS(copy_batched, .from = on_device(batch.from, batch.n),
                   .to = on_device(batch.to, batch.n), .lengths = on_device(batch.lengths, batch.n),
                   .n = batch.n, .in = JP_COMPUTED(JP_I32, JP_CODE("10000 * segment + i")),
                   .out = JP_COMPUTED(JP_I64,
                                      JP_CODE("sums[i] += v", JP_TABLE("sums", JP_I64, d_sums))),
                   .in_count = batch.in_count, .out_count = batch.out_count)));
    EXPECT_ITEMS(JP_I64, d_sums, expected, batch.out_count);
}

TEST(copy_batched_cuts_ranges_off_at_the_ends_of_views, SANITIZE | SMALL_TILES) {
    uint8_t *d_in = to_device(JP_U8, (uint8_t[]){1, 2, 3, 4}, 4), *d_out = zeroed_device(JP_U8, 8);
    OK(jp_copy_batched(
        q, JP_ARGS(copy_batched, .from = on_device((int64_t[]){2, 0, -1, 4, 0, 0, 0}, 7),
                   .to = on_device((int64_t[]){0, 6, 3, 3, INT64_MIN, 8, 3}, 7),
                   .lengths = on_device((int64_t[]){INT64_MAX, 3, 2, 2, 2, 2, -2}, 7), .n = 7,
                   .in = JP_ARRAY(JP_U8, d_in), .out = JP_ARRAY(JP_U8, d_out), .in_count = 4,
                   .out_count = 8)));
    EXPECT_LIST(JP_U8, d_out, uint8_t, 3, 4, 0, 0, 0, 0, 1, 2);
}

/* Range r doubles byte r of one array into its second half. */
static void copy_within(uint8_t *d_bytes, int64_t n, const int32_t *d_count) {
    jp_view bytes = JP_ARRAY(JP_U8, d_bytes);
    OK(jp_copy_batched(
        test_queue(),
        JP_ARGS(copy_batched, .from = JP_COMPUTED(JP_I32, JP_CODE("i")),
                .to = JP_COMPUTED(JP_U32, JP_CODE("n + i", JP_SCALAR("n", JP_I64, &n))),
                .lengths = JP_VALUE(JP_I32, &(int32_t){1}), .n = n,
                .n_device = JP_ARRAY(JP_I32, d_count), .in = bytes, .out = bytes, .in_count = 2 * n,
                .out_count = 2 * n)));
}

TEST(copy_batched_takes_the_count_from_the_device_also_in_a_graph, SMALL_TILES) {
    enum { N = 9000 };
    static const int32_t counts[] = {N, 0, 1000, -5, 1, N + 1};
    uint8_t *d_bytes = blank_device(JP_U8, 2L * N);
    int32_t *d_count = blank_device(JP_I32, 1);
    Graph *graph = NULL;
    if (on_gpu()) {
        begin_capture();
        copy_within(d_bytes, N, d_count);
        graph = end_capture();
    }
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        uint8_t *bytes = random_items(JP_U8, 2L * N);
        upload(JP_U8, d_bytes, bytes, 2L * N);
        upload(JP_I32, d_count, &counts[k], 1);
        if (graph)
            replay(graph);
        else
            copy_within(d_bytes, N, d_count);
        memcpy(bytes + N, bytes, counts[k] < 0 ? 0 : counts[k] > N ? N : (size_t)counts[k]);
        EXPECT_ITEMS(JP_U8, d_bytes, bytes, 2L * N);
    }
}

TEST(copy_batched_is_prepared_for_every_smaller_count, SMALL_TILES) {
    jp_view numbers = JP_ARRAY(JP_I64, NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(
        test_context(),
        JP_ARGS(copy_batched, .from = numbers, .to = numbers, .lengths = numbers, .n = 999),
        &info));
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    uint64_t fetched = kernels_fetched(test_context());
    for (int64_t n = 999; n; n /= 5)
        check(random_batch(n, 9, 1, 9), JP_U8, 0);
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(copy_batched_refuses_bad_arguments, PLAIN) {
    jp_view wide = JP_ARRAY(JP_U64, zeroed_device(JP_U64, 4)), narrow = JP_ARRAY(JP_U32, wide.data);
    jp_view pairs = JP_ARRAY(JP_TYPE(Affine), blank_device(JP_U64, 4));
#define COPY(...) jp_copy_batched(q, JP_ARGS(copy_batched, .from = wide, .n = 4, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_MISSING, COPY(.to = wide), "lengths");
    EXPECT_ERROR(JP_ERROR_TYPE, COPY(.to = narrow, .lengths = wide), "to", "addresses");
    EXPECT_ERROR(JP_ERROR_TYPE, COPY(.to = wide, .lengths = pairs), "lengths");
    EXPECT_ERROR(JP_ERROR_MISSING, COPY(.to = wide, .lengths = wide, .in_count = 3), "in_count",
                 "in");
    EXPECT_ERROR(JP_ERROR_COUNT, COPY(.to = wide, .lengths = wide, .out = pairs, .out_count = -1),
                 "out_count");
    EXPECT_ERROR(JP_ERROR_TYPE, COPY(.to = wide, .lengths = wide, .in = wide, .out = pairs), "in",
                 "out");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, COPY(.to = wide, .lengths = wide, .out = wide, .out_count = 4),
                   "out", "from");
}

TEST(copy_batched_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_ARRAY(JP_U64, NULL);
    EXPECT_COMPILES_FOR_GPUS(
        JP_ARGS(copy_batched, .from = numbers, .to = numbers, .lengths = numbers, .n = 1L << 33));
}

TEST(copy_batched_moves_a_range_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 999;
    jp_view in = JP_ARRAY(JP_U8, huge_device(JP_U8, n)),
            out = JP_ARRAY(JP_U8, huge_device(JP_U8, n));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, JP_CODE("i % 251")), .out = in, .n = n)));
    OK(jp_copy_batched(q, JP_ARGS(copy_batched, .from = on_device((int64_t[]){5, 0}, 2),
                                  .to = on_device((int64_t[]){0, n - 5}, 2),
                                  .lengths = on_device((int64_t[]){n - 5, 5}, 2), .n = 2, .in = in,
                                  .out = out, .in_count = n, .out_count = n)));
    expect_on_device(JP_U8, out.data, n, format_text("(i + 5) %% %ldL %% 251", n));
}
