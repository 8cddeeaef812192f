/* jp_run_length_encode and jp_run_length_decode. */
#include "support/picks.h"
#include "support/test.h"

enum { REPEATS_ONLY = 1, SHIFTED = 2, DEVICE_COUNT = 4 };

static jp_view input(const jp_type *type, const void *items, int64_t n, unsigned how) {
    return JP_ARRAY(type, to_device_at(type, items, n, how & SHIFTED ? type->alignment : 0));
}

static jp_view count_view(int64_t count, unsigned how) {
    return how & DEVICE_COUNT ? DEVICE_VALUE(JP_I64, int64_t, count) : (jp_view){0};
}

static void check_encode(const jp_type *type, int64_t n, unsigned how) {
    static const int64_t averages[] = {0, 0, 1, 2, 5, 8, 16, 10000, 1L << 40};
    int64_t average = averages[random_between(0, LENGTH(averages) - 1)];
    int64_t count = how & DEVICE_COUNT ? random_between(0, n) : n;
    describe_case("%s in runs of %ld, flags %u", type->name, average, how);
    void *keys = random_runs(type, n, average), *d_keys = blank_device(type, n);
    int64_t *d_starts = blank_device(JP_I64, n), *d_count = blank_device(JP_I64, 1);
    int32_t *d_lengths = blank_device(JP_I32, n);
    OK(jp_run_length_encode(
        test_queue(),
        JP_ARGS(run_length_encode, .keys = input(type, keys, n, how),
                .keys_out = JP_ARRAY(type, d_keys), .starts = JP_ARRAY(JP_I64, d_starts),
                .lengths = JP_ARRAY(JP_I32, d_lengths), .n = n, .n_device = count_view(count, how),
                .equal = equality_of(type), .count = JP_ARRAY(JP_I64, d_count),
                .repeats_only = how & REPEATS_ONLY)));

    Picks heads = heads_of(type, keys, count), starts = no_picks(n), lengths = no_picks(n);
    for (int64_t run = 0; run < heads.count; run++) {
        int64_t length = (run + 1 < heads.count ? heads.at[run + 1] : count) - heads.at[run];
        if (length > 1 || !(how & REPEATS_ONLY)) {
            pick(&starts, heads.at[run]);
            pick(&lengths, length);
        }
    }
    EXPECT_LIST(JP_I64, d_count, int64_t, starts.count);
    EXPECT_PICKED(type, d_keys, n, NULL, keys, starts);
    EXPECT_NUMBERS(JP_I64, d_starts, n, starts);
    EXPECT_NUMBERS(JP_I32, d_lengths, n, lengths);
}

TEST(encode_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32) {
        check_encode(JP_U32, n, 0);
        check_encode(JP_U32, n, REPEATS_ONLY);
    }
}

TEST(encode_of_a_long_input, NEEDS_GPU) {
    check_encode(JP_U32, LONG_INPUT, 0);
}

TEST(encode_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_SOME_SIZES (n, JP_I32) {
        check_encode(JP_I32, n, DEVICE_COUNT);
        check_encode(JP_I32, n, DEVICE_COUNT | REPEATS_ONLY);
    }
}

TEST(encode_of_random_sizes, SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (k, 30)
        check_encode(JP_I32, random_size(JP_I32), DEVICE_COUNT | (random_bits() & REPEATS_ONLY));
}

TEST(encode_takes_narrow_wide_and_awkward_keys, LARGE_TILES) {
    const jp_type *const types[] = {JP_U8, JP_U16, JP_TYPE(Bytes384), JP_TYPE(Bytes12)};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        FOR_SOME_SIZES (n, types[k])
            check_encode(types[k], n, k % 2 ? 0 : REPEATS_ONLY);
    }
}

TEST(encode_makes_each_nan_a_run, PLAIN) {
    int32_t *d_lengths = blank_device(JP_I32, 4);
    OK(jp_run_length_encode(q, JP_ARGS(run_length_encode, .n = 4,
                                       .keys = input(JP_F32, (float[]){NAN, NAN, 1, 1}, 4, 0),
                                       .lengths = JP_ARRAY(JP_I32, d_lengths))));
    EXPECT_LIST(JP_I32, d_lengths, int32_t, 1, 1, 2, -1);
}

/* Stretches of negative, empty and short runs, and now and then one long run. */
static int32_t *random_lengths(int64_t n) {
    int32_t *lengths = blank_host(JP_I32, n);
    for (int64_t i = 0, left = 0, most = 0; i < n; i++, left--) {
        if (left == 0) {
            left = 1L << random_between(0, 13);
            most = random_between(0, 4);
        }
        lengths[i] = (int32_t)random_between(-1, random_between(0, n / 2) ? most : 20000);
    }
    return lengths;
}

static int64_t sum_of(const int32_t *lengths, int64_t n) {
    int64_t sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += lengths[i] > 0 ? lengths[i] : 0;
    return sum;
}

static Picks sources_of(const int32_t *lengths, int64_t n, int64_t capacity) {
    Picks sources = no_picks(capacity);
    for (int64_t run = 0; run < n; run++)
        for (int32_t k = 0; k < lengths[run] && sources.count < capacity; k++)
            pick(&sources, run);
    return sources;
}

static void check_decode(const jp_type *type, int64_t n, unsigned how) {
    int32_t *lengths = random_lengths(n);
    int64_t count = how & DEVICE_COUNT ? random_between(0, n) : n, total = sum_of(lengths, count);
    int64_t capacity = random_bits() & 1 ? total : random_between(0, 2 * total);
    capacity = type->size > 16 && capacity > 2000 ? 2000 : capacity;
    describe_case("%s, %ld items into %ld, flags %u", type->name, total, capacity, how);
    void *keys = random_items(type, n), *d_out = blank_device(type, capacity);
    int32_t *d_indices = blank_device(JP_I32, capacity);
    int64_t *d_counts = blank_device(JP_I64, 2);
    OK(jp_run_length_decode(
        test_queue(),
        JP_ARGS(run_length_decode, .keys = input(type, keys, n, how),
                .keys_out = JP_ARRAY(type, d_out), .lengths = input(JP_I32, lengths, n, how),
                .n = n, .n_device = count_view(count, how), .capacity = capacity,
                .indices = JP_ARRAY(JP_I32, d_indices), .count = JP_ARRAY(JP_I64, d_counts),
                .total = JP_ARRAY(JP_I64, d_counts + 1))));

    Picks sources = sources_of(lengths, count, capacity);
    EXPECT_LIST(JP_I64, d_counts, int64_t, sources.count, total);
    EXPECT_PICKED(type, d_out, capacity, NULL, keys, sources);
    EXPECT_NUMBERS(JP_I32, d_indices, capacity, sources);
}

TEST(decode_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U64)
        check_decode(JP_U32, n, 0);
}

TEST(decode_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_SOME_SIZES (n, JP_U64)
        check_decode(JP_U16, n, DEVICE_COUNT);
}

TEST(decode_of_random_sizes, SMALL_TILES) {
    FOR_EACH_ROUND (k, 30)
        check_decode(JP_U16, random_size(JP_U64), DEVICE_COUNT);
}

TEST(decode_takes_keys_of_an_odd_size, PLAIN) {
    FOR_SOME_SIZES (n, JP_U64)
        check_decode(JP_TYPE(Bytes3), n, 0);
}

TEST(run_lengths_take_the_largest_struct, PLAIN) {
    FOR_SOME_SIZES (n, JP_TYPE(Bytes4096)) {
        check_encode(JP_TYPE(Bytes4096), n, 0);
        check_decode(JP_TYPE(Bytes4096), n, 0);
    }
}

TEST(decode_takes_lengths_whose_sum_overflows, PLAIN) {
    jp_view lengths = input(JP_U64, (uint64_t[]){2, UINT64_MAX, UINT64_MAX, 3}, 4, 0);
    int32_t *d_indices = blank_device(JP_I32, 5), *d_total = blank_device(JP_I32, 1);
    OK(jp_run_length_decode(q, JP_ARGS(run_length_decode, .lengths = lengths, .n = 4, .capacity = 4,
                                       .indices = JP_ARRAY(JP_I32, d_indices),
                                       .total = JP_ARRAY(JP_I32, d_total))));
    EXPECT_LIST(JP_I32, d_indices, int32_t, 0, 0, 1, 1, -1);
    EXPECT_LIST(JP_I32, d_total, int32_t, INT32_MAX);
}

TEST(decode_can_just_add_up_the_lengths, PLAIN) {
    int64_t *d_total = blank_device(JP_I64, 1);
    OK(jp_run_length_decode(q,
                            JP_ARGS(run_length_decode, .n = 3, .total = JP_ARRAY(JP_I64, d_total),
                                    .lengths = input(JP_I64, (int64_t[]){5, -9, 1L << 40}, 3, 0))));
    EXPECT_LIST(JP_I64, d_total, int64_t, 5 + (1L << 40));
}

static void encode_and_decode(jp_view keys, jp_view runs, jp_view lengths, jp_view count,
                              jp_view out, int64_t n) {
    OK(jp_run_length_encode(test_queue(), JP_ARGS(run_length_encode, .keys = keys, .keys_out = runs,
                                                  .lengths = lengths, .n = n, .count = count)));
    OK(jp_run_length_decode(test_queue(),
                            JP_ARGS(run_length_decode, .keys = runs, .keys_out = out,
                                    .lengths = lengths, .n = n, .n_device = count, .capacity = n)));
}

TEST(decode_undoes_encode_in_a_graph, NEEDS_GPU) {
    int64_t n = many_tiles(JP_U32);
    uint32_t *d = blank_device(JP_U32, 4 * n + 1);
    begin_capture();
    encode_and_decode(JP_ARRAY(JP_U32, d), JP_ARRAY(JP_U32, d + n), JP_ARRAY(JP_U32, d + 2 * n),
                      JP_ARRAY(JP_U32, d + 4 * n), JP_ARRAY(JP_U32, d + 3 * n), n);
    Graph *graph = end_capture();
    FOR_EACH_ROUND (run, 3) {
        uint32_t *keys = random_runs(JP_U32, n, run);
        upload(JP_U32, d, keys, n);
        replay(graph);
        EXPECT_ITEMS(JP_U32, d + 3 * n, keys, n);
    }
}

TEST(run_lengths_refuse_bad_arguments, SANITIZE) {
    int32_t *d = zeroed_device(JP_I32, 300);
    jp_view in = JP_ARRAY(JP_I32, d), out = JP_ARRAY(JP_I32, d + 100);
    jp_view bytes = JP_ARRAY(JP_U8, d + 200);
#define REFUSED(name, status, field, ...)                                                          \
    EXPECT_ERROR(status, jp_run_length_##name(q, JP_ARGS(run_length_##name, __VA_ARGS__)), field)
    REFUSED(encode, JP_ERROR_MISSING, "keys", .lengths = out, .n = 9);
    REFUSED(encode, JP_ERROR_MISSING, "lengths", .keys = in, .n = 9);
    REFUSED(encode, JP_ERROR_TYPE, "lengths", .keys = in, .lengths = bytes, .n = 9);
    REFUSED(encode, JP_ERROR_TYPE, "lengths", .keys = in, .lengths = out, .n = 1L << 31);
    REFUSED(encode, JP_ERROR_OVERLAP, "keys_out", .keys = in, .keys_out = in, .n = 9);
    REFUSED(encode, JP_ERROR_TOO_NEW, "reserved", .keys = in, .lengths = out, .reserved = 1);
    REFUSED(decode, JP_ERROR_MISSING, "lengths", .keys = in, .keys_out = out, .n = 9);
    REFUSED(decode, JP_ERROR_MISSING, "keys", .lengths = in, .keys_out = out, .n = 9);
    REFUSED(decode, JP_ERROR_MISSING, "keys_out", .lengths = in, .keys = in, .indices = out,
            .n = 9);
    REFUSED(decode, JP_ERROR_MISSING, "total", .lengths = in, .n = 9);
    REFUSED(decode, JP_ERROR_TYPE, "lengths", .lengths = bytes, .indices = out, .n = 9);
    REFUSED(decode, JP_ERROR_TYPE, "count", .lengths = in, .count = out, .capacity = 1L << 31);
    REFUSED(decode, JP_ERROR_COUNT, "capacity", .lengths = in, .indices = out, .capacity = -1);
    REFUSED(decode, JP_ERROR_OVERLAP, "lengths", .lengths = in, .indices = in, .n = 9,
            .capacity = 9);
    expect_working(q);
}

TEST(run_lengths_are_covered_by_prepare, PLAIN) {
    jp_view keys = JP_ARRAY(JP_U32, NULL), narrow = JP_ARRAY(JP_I32, NULL);
    jp_view wide = JP_ARRAY(JP_I64, NULL);
    prepare_exactly(JP_ARGS(run_length_encode, .keys = keys, .keys_out = keys, .starts = wide,
                            .lengths = narrow, .n = 1 << 20, .count = wide));
    uint64_t kernels = prepare_exactly(JP_ARGS(
        run_length_decode, .keys = keys, .keys_out = keys, .lengths = narrow, .indices = narrow,
        .n = several_tiles(JP_U32), .capacity = 1 << 30, .count = wide, .total = wide));
    FOR_SOME_SIZES (n, JP_U32) {
        FOR_EACH_ROUND (shifted, 2) {
            check_encode(JP_U32, n, shifted * SHIFTED);
            check_decode(JP_U32, n, shifted * SHIFTED);
        }
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(decode_is_prepared_for_few_runs_with_a_vast_capacity, PLAIN) {
    jp_run_length_decode_args args =
        *JP_ARGS(run_length_decode, .lengths = JP_ARRAY(JP_I32, NULL), .n = 1 << 28,
                 .indices = JP_ARRAY(JP_I32, NULL), .capacity = INT64_C(1) << 40);
    OK(jp_prepare(test_context(), &args, NULL));
    uint64_t kernels = kernels_fetched(test_context());
    args.n = 2;
    args.lengths.data = to_device(JP_I32, (int32_t[]){1, 2}, 2);
    args.indices.data = blank_device(JP_I32, 3);
    OK(jp_run_length_decode(q, &args));
    EXPECT_LIST(JP_I32, args.indices.data, int32_t, 0, 1, 1);
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(run_lengths_compile_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_ARRAY(JP_I64, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(run_length_encode, .keys = numbers, .keys_out = numbers,
                                     .lengths = numbers, .n = 1 << 20, .repeats_only = 1));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(run_length_decode, .keys = numbers, .keys_out = numbers,
                                     .lengths = numbers, .n = 1 << 20, .capacity = 1 << 24));
}

TEST(run_lengths_go_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001, *d_lengths = blank_device(JP_I64, 3);
    jp_view keys = JP_COMPUTED(JP_U8, JP_CODE("(i > 7) + (i > (1L << 32) + 99)"));
    jp_view runs = JP_ARRAY(JP_U8, blank_device(JP_U8, 3)), lengths = JP_ARRAY(JP_I64, d_lengths);
    jp_view out = JP_ARRAY(JP_U8, huge_device(JP_U8, n));
    OK(jp_run_length_encode(
        q, JP_ARGS(run_length_encode, .keys = keys, .keys_out = runs, .lengths = lengths, .n = n)));
    EXPECT_LIST(JP_I64, d_lengths, int64_t, 8, (1L << 32) + 92, 99901);
    OK(jp_run_length_decode(q, JP_ARGS(run_length_decode, .keys = runs, .keys_out = out,
                                       .lengths = lengths, .n = 3, .capacity = n)));
    expect_on_device(JP_U8, out.data, n, keys.code->text);
}
