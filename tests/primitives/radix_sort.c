/* jp_sort of whole inputs in a built-in order. */
#include "support/radix.h"
#include "support/test.h"

enum { SMALL_TILE = 256 * 3, A_FEW_TILES = 4 * SMALL_TILE + 77, ONE_BLOCK = 60 };

#define CHECK(...) CHECK_RADIX_SORT(q, __VA_ARGS__)

/* With SMALL_TILES, a count for the one-block kernel and one for the others. */
#define FOR_BOTH_PATHS(n) FOR_SIZES_(n, ((const int64_t[]){ONE_BLOCK, A_FEW_TILES, -1}))

JP_STRUCT(Player, {
    float score;
    int16_t team;
    uint8_t age, flags;
});

JP_STRUCT(Parcel, {
    uint32_t label[40];
    int64_t weight;
    double length;
});

TEST(radix_sorts_around_every_change_of_kernel, PLAIN) {
    static const int64_t sizes[] = {0,    1,    2,    31,   33,           1023,     1024,
                                    1025, 4095, 4096, 4097, 3 * 1792 - 1, 3 * 1792, 3 * 1792 + 1};
    FOR_EACH_ROUND (k, LENGTH(sizes)) {
        CHECK(JP_U32, sizes[k]);
        if (on_gpu())
            CHECK(JP_U32, sizes[k], .values = JP_U32, .in_place = true);
    }
}

TEST(radix_sorts_with_the_tiles_of_large_inputs, NEEDS_GPU) {
    enum { N = 200001 };
    jp_queue *large = OPEN_SESSION(.tune = "radix.as_for=28").queue;
    CHECK_RADIX_SORT(large, JP_U32, N, patterned_keys(JP_U8, 4L * N, SKEWED_KEYS), JP_U32);
    CHECK_RADIX_SORT(large, JP_U32, N, .values = JP_U32, .in_place = true);
    CHECK_RADIX_SORT(large, JP_F64, N, .descending = true);
    CHECK(JP_U32, (1 << 18) + 1, .in_place = true);
}

/* Odd multiples permute the numbers below a power of two, so the device can check the result. */
TEST(radix_sorts_many_millions, NEEDS_GPU) {
    int64_t n = 1 << 25;
    jp_view keys = JP_ARRAY(JP_U32, huge_device(JP_U32, n)),
            values = JP_ARRAY(JP_U32, huge_device(JP_U32, n));
    jp_view wide = JP_ARRAY(JP_U64, huge_device(JP_U64, n));
    jp_view shuffled = JP_COMPUTED(JP_U32, JP_CODE("(i ^ i >> 9) * 2654435761 % (1 << 25)"));
    OK(jp_sort(q, JP_ARGS(sort, .keys = shuffled, .keys_out = keys, .n = n)));
    expect_on_device(JP_U32, keys.data, n, "i");

    OK(jp_sort(q, JP_ARGS(sort, .keys = JP_COMPUTED(JP_U32, JP_CODE("i % (1 << 20)")),
                          .keys_out = keys, .values = JP_COMPUTED(JP_U32, JP_CODE("i")),
                          .values_out = values, .n = n)));
    expect_on_device(JP_U32, values.data, n, "i / 32 + (i % 32 << 20)");

    const jp_code *spread = JP_CODE("{ uint64_t k = (i ^ i >> 9) * 2654435761 % (1 << 25); return "
                                    "k << 39 | k * k % (1L << 39); }");
    OK(jp_sort(q, JP_ARGS(sort, .keys = JP_COMPUTED(JP_U64, spread), .keys_out = wide, .n = n)));
    expect_on_device(JP_U64, wide.data, n, "uint64_t(i) << 39 | i * i % (1L << 39)");
}

TEST(radix_sorts_every_pattern, SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (pattern, KEY_PATTERNS) {
        describe_case("pattern %d", (int)pattern);
        FOR_BOTH_PATHS(n) {
            bool in_place = random_bits() % 2;
            CHECK(JP_U32, n, patterned_keys(JP_U32, n, pattern), .in_place = in_place);
            CHECK(JP_U32, n, patterned_keys(JP_U32, n, pattern), JP_U32, .in_place = !in_place);
            CHECK(JP_I64, n, patterned_keys(JP_I64, n, pattern), .in_place = in_place);
        }
    }
}

TEST(radix_sorts_hundreds_of_tiles, SMALL_TILES) {
    CHECK(JP_U32, (on_gpu() ? 500 : 100) * SMALL_TILE + 1, .values = JP_U32);
}

TEST(radix_sorts_every_type_in_one_block, NEEDS_GPU) {
    bool descending = false;
    FOR_EACH_TYPE (type, BOOLEAN | INTEGER | REAL) {
        descending = !descending;
        CHECK(type, 1000, .descending = descending);
    }
}

TEST(radix_sorts_keys_of_every_width, SMALL_TILES) {
    CHECK(JP_BOOL, A_FEW_TILES);
    CHECK(JP_I128, A_FEW_TILES, .descending = true);
    if (on_gpu())
        CHECK(JP_BF16, A_FEW_TILES);
}

TEST(radix_finds_indices_with_and_without_keys, SMALL_TILES) {
    FOR_BOTH_PATHS(n) {
        CHECK(JP_F32, n, .indices = JP_I64, .descending = true);
    }
    CHECK(JP_I32, A_FEW_TILES, .indices = JP_I32, .without_keys_out = true);
    if (on_gpu())
        CHECK(JP_I8, A_FEW_TILES, .values = JP_U16, .without_keys_out = true, .in_place = true);
}

TEST(radix_reaches_every_kernel, SMALL_TILES | SANITIZE) {
    FOR_BOTH_PATHS(n) {
        CHECK(JP_I64, n);
        CHECK(JP_U16, n, .values = JP_TYPE(Bytes32), .indices = JP_U32, .in_place = true,
              .beyond = 3, .misaligned = 1);
    }
}

/* Each set of varying bytes makes another plan, with or without a copy to make the steps even. */
TEST(radix_skips_bytes_that_all_keys_share, SMALL_TILES) {
    FOR_EACH_ROUND (varying, 16) {
        describe_case("bytes %#x", (int)varying);
        FOR_BOTH_PATHS(n) {
            uint8_t *keys = random_items(JP_U32, n);
            for (int64_t k = 0; k < 4 * n; k++)
                keys[k] = varying >> k % 4 & 1 ? keys[k] | 0xF0 : 0x5A;
            CHECK(JP_U32, n, keys, .in_place = varying < 8);
            CHECK(JP_U32, n, keys, JP_U32, .in_place = varying >= 8);
        }
    }
}

/* Random keys, of which `length` tie in their top half and fall in the rest. They end up at about
 * `position`. */
static uint64_t *keys_with_a_run(int64_t n, int64_t position, int64_t length) {
    uint64_t *keys = random_items(JP_U8, 8 * n);
    uint64_t top = UINT32_MAX / (uint64_t)(n - length) * (uint64_t)position + (1U << 31);
    for (int64_t k = 0; k < length; k++)
        keys[k * 7] = top << 32 | (uint64_t)(length - k) / 2 * 0x10203;
    return keys;
}

/* A finish fails on a run that two windows share, or whose keys have too far to go. One run alone
 * escapes the sample that should foresee that. */
TEST(radix_finishes_runs_of_wide_keys_or_repairs_them, SMALL_TILES) {
    enum { N = 48 * SMALL_TILE + 5, PLACES = 6 };
    static const int64_t lengths[] = {12, 200, 330};
    FOR_EACH_ROUND (k, PLACES * LENGTH(lengths)) {
        int64_t length = lengths[k / PLACES], position = k % PLACES * 120;
        describe_case("a run of %d at %d", (int)length, (int)position);
        CHECK(JP_I64, N, keys_with_a_run(N, position, length), k % 3 ? NULL : JP_U32,
              .in_place = k % 2);
    }
    EXPECT_FALLBACK("radix_finish_run_too_long", "radix_finish_gave_up");
}

/* No byte's counts show that the top two are alike, but a sample shows the runs. */
TEST(radix_sorts_by_one_more_byte_where_bytes_are_not_independent, SMALL_TILES) {
    enum { N = 8 * SMALL_TILE + 5 };
    uint64_t *keys = random_items(JP_U8, 8L * N);
    for (int64_t i = 0; i < N; i++)
        keys[i] = (keys[i] % 250 * 0x0101) << 48 | keys[i] >> 16;
    CHECK(JP_U64, N, keys);
    CHECK(JP_U64, N, keys, JP_U32);
    EXPECT_FALLBACK("radix_prefix_deepened", "radix_finish");
    EXPECT_NO_FALLBACK("radix_finish_run_too_long", "radix_finish_gave_up");
}

TEST(radix_needs_no_more_bytes_for_keys_that_are_equal, SMALL_TILES) {
    enum { N = 8 * SMALL_TILE + 5, IDS = N / 20 };
    uint64_t *ids = random_items(JP_U8, 8L * IDS), *keys = blank_host(JP_U64, N);
    for (int64_t i = 0; i < N; i++)
        keys[i] = ids[random_between(0, IDS - 1)];
    CHECK(JP_U64, N, keys, JP_U32);
    EXPECT_FALLBACK("radix_finish");
    EXPECT_NO_FALLBACK("radix_prefix_deepened");
}

/* A product with an odd number spreads ids evenly, however often each comes. */
TEST(radix_finishes_even_keys_that_repeat, SMALL_TILES) {
    enum { N = 8 * SMALL_TILE + 5 };
    FOR_EACH_ROUND (k, 6) {
        uint64_t *keys = blank_host(JP_U64, N);
        for (int64_t i = 0; i < N; i++)
            keys[i] = (uint64_t)random_between(0, N >> k) * 0x9E3779B97F4A7C15;
        CHECK(JP_U64, N, keys, JP_U32, .in_place = k % 2);
    }
    EXPECT_FALLBACK("radix_finish_spread");
}

/* Such keys are spread by value, in an order that only their positions can restore. */
TEST(radix_keeps_the_order_of_ties_among_even_keys, SMALL_TILES) {
    FOR_EACH_ROUND (k, 4) {
        int64_t n = k ? random_between(SMALL_TILE, 12L * SMALL_TILE) : SMALL_TILE;
        uint32_t *keys = random_items(JP_U8, 4 * n);
        for (int64_t i = 0; i < n; i += 9)
            keys[i] = keys[random_between(0, n - 1)];
        CHECK(JP_U32, n, keys, JP_U32, .in_place = k % 2);
    }
}

/* Spreading mixes keys on either side of a run's end, which two windows may own. */
TEST(radix_finishes_keys_that_crowd_at_the_ends_of_runs, SMALL_TILES) {
    enum { N = 3 * SMALL_TILE, CROWD = 12, CROWDS = 3 };
    FOR_EACH_ROUND (k, 40) {
        uint32_t *keys = random_items(JP_U8, 4L * N);
        for (int64_t i = 0; i < (int64_t)CROWD * CROWDS; i++)
            keys[i] = (uint32_t)(((45 + k + i / CROWD * 66) << 24) + random_between(-999, 999));
        CHECK(JP_U32, N, keys);
    }
}

TEST(radix_ranks_again_when_lanes_are_served_out_of_order, SANITIZE) {
    jp_queue *scrambled = OPEN_SESSION(.tune = "whole_sort.test_force_rerank=1,whole_sort.small=1,"
                                               "radix.items=3,radix.count_threads=64")
                              .queue;
    CHECK_RADIX_SORT(scrambled, JP_U32, A_FEW_TILES);
    CHECK_RADIX_SORT(scrambled, JP_U32, A_FEW_TILES, patterned_keys(JP_U32, A_FEW_TILES, FEW_KEYS),
                     JP_U32);
}

TEST(radix_counts_in_64_bits, PLAIN) {
    jp_queue *wide = OPEN_SESSION(.tune = "whole_sort.narrow=1,radix.items=3").queue;
    CHECK_RADIX_SORT(wide, JP_U32, 3 * A_FEW_TILES, .values = JP_U32);
}

TEST(radix_moves_values_of_any_size, SMALL_TILES) {
    FOR_EACH_ROUND (k, on_gpu() ? LENGTH(awkward_structs) : 1) {
        describe_case("%s", awkward_structs[k]->name);
        CHECK(JP_U8, 2 * SMALL_TILE + 1, .values = awkward_structs[k]);
        CHECK(JP_U8, SMALL_TILE - 1, .values = awkward_structs[k], .in_place = true);
    }
}

TEST(radix_sorts_structs_by_fields, SMALL_TILES) {
    const jp_key_fields *by_team =
        JP_FIELDS(JP_ASCENDING(JP_I16, Player, team), JP_DESCENDING(JP_F32, Player, score),
                  JP_ASCENDING(JP_U8, Player, age));
    const jp_key_fields *by_size =
        JP_FIELDS(JP_DESCENDING(JP_F64, Parcel, length), JP_ASCENDING(JP_I64, Parcel, weight));
    FOR_BOTH_PATHS(n) {
        Player *players = patterned_keys(JP_TYPE(Player), n, SKEWED_KEYS);
        CHECK(JP_TYPE(Player), n, players, .fields = by_team, .bits = JP_BITS(4, 50),
              .descending = true);
        CHECK(JP_TYPE(Parcel), n, patterned_keys(JP_TYPE(Parcel), n, FEW_KEYS), JP_U16,
              .fields = by_size, .in_place = true);
        CHECK(JP_TYPE(Parcel), n, .values = JP_U16, .fields = by_size);
    }
}

TEST(radix_compares_only_a_range_of_bits, SMALL_TILES) {
    FOR_EACH_ROUND (k, 8) {
        int begin = (int)random_between(0, 64), end = k ? (int)random_between(begin, 64) : begin;
        describe_case("bits %d to %d", begin, end);
        FOR_BOTH_PATHS(n)
        CHECK(JP_U64, n, .bits = JP_BITS(begin, end), .in_place = k % 2);
    }
    jp_view keys = JP_ARRAY(JP_U64, to_device(JP_U64, (uint64_t[]){1UL << 63, 5, 1UL << 32, 3}, 4));
    OK(jp_sort(q, JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = 4, .bits = JP_BITS(32, 64))));
    EXPECT_LIST(JP_U64, keys.data, uint64_t, 5, 3, 1UL << 32, 1UL << 63);
    CHECK(JP_U64, on_gpu() ? 100000 : A_FEW_TILES, .bits = JP_BITS(0, 0));
}

TEST(radix_ties_zeros_and_nans_and_keeps_their_bits, SMALL_TILES) {
    static const uint32_t odd[] = {0xFFC00000, 0x3F800000, 0xFF800000, 0x7FC00000};
    jp_view indices = JP_ARRAY(JP_I64, blank_device(JP_I64, 4));
    OK(jp_sort(q, JP_ARGS(sort, .keys = JP_ARRAY(JP_F32, to_device(JP_U32, odd, 4)),
                          .indices = indices, .n = 4)));
    EXPECT_LIST(JP_I64, indices.data, int64_t, 2, 1, 0, 3);
    FOR_BOTH_PATHS(n) {
        uint32_t *zeros = blank_host(JP_U32, n), *nans = blank_host(JP_U32, n);
        for (int64_t i = 0; i < n; i++) {
            zeros[i] = (uint32_t)i << 31;
            nans[i] = odd[i % 4];
        }
        if (on_gpu())
            CHECK(JP_F32, n, zeros);
        CHECK(JP_F32, n, zeros, .indices = JP_I64, .descending = true);
        CHECK(JP_F32, n, nans, .indices = JP_I64, .descending = true);
    }
}

TEST(radix_takes_its_count_from_the_device, SMALL_TILES) {
    static const int64_t counts[] = {0, 1, 50, SMALL_TILE, A_FEW_TILES};
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        CHECK(JP_U64, counts[k], .indices = JP_I64, .beyond = 5);
        CHECK(JP_U64, counts[k], .indices = JP_I64, .beyond = 10L * SMALL_TILE, .in_place = true);
    }
}

/* Adding to the output shows an item that is written twice. */
TEST(radix_reads_and_writes_any_view, SMALL_TILES) {
    FOR_BOTH_PATHS(n) {
        int64_t *keys = random_items(JP_I64, n),
                *order = stable_order(&(RadixCase){JP_I64, n, keys, .descending = true});
        int64_t *d_keys = to_device(JP_I64, keys, n), *d_sums = zeroed_device(JP_I64, n);
        float *d_backwards = blank_device(JP_F32, n), *backwards = blank_host(JP_F32, n);
        OK(jp_sort(
            q, JP_ARGS(sort,
                       .keys = JP_COMPUTED(JP_I64, JP_CODE("~x", JP_COLUMN("x", JP_I64, d_keys))),
                       .keys_out = JP_COMPUTED(
                           JP_I64, JP_CODE("sums[i] += ~v", JP_TABLE("sums", JP_I64, d_sums))),
                       .values = JP_COMPUTED(JP_I32, JP_CODE("i")),
                       .values_out = JP_STRIDED(JP_F32, d_backwards + n - 1, -4), .n = n)));
        for (int64_t i = 0; i < n; i++)
            backwards[n - 1 - i] = (float)order[i];
        EXPECT_ITEMS(JP_I64, d_sums, in_order(JP_I64, keys, order, n), n);
        EXPECT_ITEMS(JP_F32, d_backwards, backwards, n);
    }
}

TEST(radix_sorts_values_in_place_by_a_key_computed_from_them, SMALL_TILES) {
    FOR_BOTH_PATHS(n) {
        uint32_t *items = random_items(JP_U32, n);
        jp_view array = JP_ARRAY(JP_U32, to_device(JP_U32, items, n));
        OK(jp_sort(q, JP_ARGS(sort,
                              .keys = JP_COMPUTED(
                                  JP_U8, JP_CODE("x >> 4", JP_COLUMN("x", JP_U32, array.data))),
                              .values = array, .values_out = array, .n = n)));
        const int64_t *order = stable_order(&(RadixCase){JP_U32, n, items, .bits = JP_BITS(4, 12)});
        EXPECT_ITEMS(JP_U32, array.data, in_order(JP_U32, items, order, n), n);
    }
}

TEST(radix_is_covered_by_prepare_and_takes_dirty_scratch, SMALL_TILES) {
    jp_view keys = JP_ARRAY(JP_U8, NULL), values = JP_ARRAY(JP_TYPE(Bytes32), NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(),
                  JP_ARGS(sort, .keys = keys, .keys_out = keys, .values = values,
                          .values_out = values, .n = A_FEW_TILES),
                  &info));
    uint64_t kernels = kernels_fetched(test_context());
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    FOR_EACH_ROUND (k, 4)
        FOR_BOTH_PATHS(n)
    CHECK(JP_U8, n, .values = values.type, .in_place = k % 2, .misaligned = (int)k / 2);
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(radix_replays_in_graphs, NEEDS_GPU) {
    FOR_EACH_ROUND (is_large, 2) {
        int64_t n = is_large ? 100000 : 2500;
        jp_view keys = JP_ARRAY(JP_U32, blank_device(JP_U32, n));
        begin_capture();
        OK(jp_sort(q, JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = n)));
        Graph *graph = end_capture();
        assert_int_equal(kernels_in(graph), is_large ? 2 : 1);
        CHECK(JP_U32, 200000);
        FOR_EACH_ROUND (k, 3) {
            void *fresh = patterned_keys(JP_U32, n, k ? GAPPED_KEYS : RANDOM_KEYS);
            upload(JP_U32, (void *)keys.data, fresh, n);
            replay(graph);
            EXPECT_ITEMS(JP_U32, keys.data,
                         in_order(JP_U32, fresh, stable_order(&(RadixCase){JP_U32, n, fresh}), n),
                         n);
        }
    }
}

TEST(radix_compiles_for_gpus, SMALL_TILES | NO_QUEUE | COMPILES) {
    jp_view keys = JP_STRIDED(JP_I32, NULL, 8), values = JP_STRIDED(JP_TYPE(Bytes32), NULL, 64);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(sort, .keys = keys, .keys_out = keys, .values = values,
                                     .values_out = values, .n = 10000));
}

TEST(radix_sorts_around_32_bits, PAST_32_BITS) {
    static const int shifts[] = {31, 32};
    jp_view keys = JP_ARRAY(JP_U8, huge_device(JP_U8, 1L << 32));
    FOR_EACH_ROUND (k, LENGTH(shifts)) {
        int64_t n = (1L << shifts[k]) - 1;
        OK(jp_transform(
            q, JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, JP_CODE("i")), .out = keys, .n = n)));
        OK(jp_sort(q, JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = n)));
        expect_on_device(JP_U8, keys.data, n, format_text("i >> %d", shifts[k] - 8));
    }
}

TEST(radix_sorts_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + (1 << 16);
    jp_view keys = JP_ARRAY(JP_U16, huge_device(JP_U16, n));
    OK(jp_sort(q, JP_ARGS(sort, .keys = JP_COMPUTED(JP_U16, JP_CODE("i * 40503")), .keys_out = keys,
                          .n = n)));
    expect_on_device(JP_U16, keys.data, n, "i / 65537");
}
