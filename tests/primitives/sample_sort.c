/* jp_sort of keys that take the sample sort, drawn so that each of its paths runs. */
#include "support/radix.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

/* Leaves of 1,280 records, so that a few thousand need several rounds. */
#define SMALL_LEAVES                                                                               \
    "whole_sort.small=1,whole_sort.one_way=1,whole_sort.uneven=1,radix.items=3,radix.count_"       \
    "threads=64,"                                                                                  \
    "sample_sort.threads=256,sample_sort.items=3,sample_sort.leaf_items=5,"

enum { LEAF = 1280, SOME_LEAVES = 9 * LEAF + 77 };

#define FORCED "whole_sort.test_force_sample=1,"

static jp_queue *small_leaves(const char *more) {
    return OPEN_SESSION(.tune = format_text(SMALL_LEAVES "%s", more)).queue;
}

JP_STRUCT(Box, {
    double length;
    int32_t weight, label;
});

typedef enum Shape {
    EVEN,
    ONE_KEY,
    TEN_KEYS,
    NARROW,
    ZIPF,
    HASHED_ZIPF,
    EVERY_SCALE,
    CLUSTERS,
    WORDS,
    RISING,
    ONE_STRAY,
    SHAPES
} Shape;

static uint64_t zipf(double most) {
    return (uint64_t)pow(most, (double)(random_bits() >> 11) / 0x1p53);
}

static uint64_t draw_key(Shape shape, int64_t i, int64_t n) {
    const uint64_t odd = 0x9E3779B97F4A7C15;
    switch (shape) {
    case ONE_KEY:
        return odd;
    case TEN_KEYS:
        return random_bits() % 10 * odd;
    case NARROW:
        return 0xFFFFE0 + random_bits() % 10 * 5; /* which differ in four bytes */
    case ZIPF:
        return zipf(1e18);
    case HASHED_ZIPF:
        return zipf(5e4) * odd;
    case EVERY_SCALE:
        return random_bits() >> random_bits() % 64;
    case CLUSTERS:
        return (random_bits() % 13 * odd) ^ random_bits() >> 40;
    case WORDS: {
        uint64_t word = 0;
        for (int k = 0; k < 8; k++)
            word = word << 8 | (uint8_t) "      e\n"[random_bits() % 8];
        return word;
    }
    case RISING:
        return (uint64_t)(i / 3 * i / 3) * (uint64_t)(i / 3 * i / 3) * 1001;
    case ONE_STRAY:
        return i == n / 2 ? 1 : random_bits() % 3 * odd;
    default:
        return random_bits();
    }
}

static uint64_t *shaped_keys(Shape shape, int64_t n) {
    uint64_t *keys = blank_host(JP_U64, n);
    for (int64_t i = 0; i < n; i++)
        keys[i] = draw_key(shape, i, n);
    return keys;
}

TEST(sample_sort_takes_every_shape_of_keys, SCHEDULES) {
    jp_queue *queue = small_leaves(FORCED);
    FOR_EACH_ROUND (k, 2 * SHAPES) {
        int64_t n = k % 2 ? random_between(LEAF + 1, SOME_LEAVES) : random_between(2, LEAF);
        bool in_place = random_bits() % 2;
        describe_case("shape %d, %d keys", (int)k / 2, (int)n);
        CHECK_RADIX_SORT(queue, JP_I64, n, shaped_keys(k / 2, n), .in_place = in_place);
        CHECK_RADIX_SORT(queue, JP_I64, n, shaped_keys(k / 2, n), JP_U32, .in_place = !in_place);
    }
    EXPECT_FALLBACK("sample_sort_leaf_merged", "sample_sort_third_round");
}

TEST(sample_sort_takes_a_shorter_input_only_if_keys_repeat_often, PLAIN) {
    jp_queue *queue = small_leaves("whole_sort.uneven=1000000");
    CHECK_RADIX_SORT(queue, JP_I64, SOME_LEAVES, shaped_keys(EVERY_SCALE, SOME_LEAVES), JP_U32);
    EXPECT_NO_FALLBACK("sample_sort_pivot");
    CHECK_RADIX_SORT(queue, JP_I64, SOME_LEAVES, shaped_keys(TEN_KEYS, SOME_LEAVES), JP_U32);
    EXPECT_FALLBACK("sample_sort_pivot");
}

TEST(sample_sort_moves_few_distinct_keys_once, SANITIZE) {
    jp_queue *queue = small_leaves("");
    CHECK_RADIX_SORT(queue, JP_I64, SOME_LEAVES, shaped_keys(TEN_KEYS, SOME_LEAVES), JP_U32);
    EXPECT_FALLBACK("sample_sort_pivot");
    EXPECT_NO_FALLBACK("sample_sort_copy", "sample_sort_narrow_extent");
    CHECK_RADIX_SORT(queue, JP_I64, SOME_LEAVES, shaped_keys(NARROW, SOME_LEAVES), JP_U32);
    EXPECT_FALLBACK("sample_sort_narrow_extent");
    EXPECT_NO_FALLBACK("sample_sort_copy", "sample_sort_leaf_merged");
    CHECK_RADIX_SORT(queue, JP_I64, SOME_LEAVES, shaped_keys(TEN_KEYS, SOME_LEAVES), JP_U32,
                     .in_place = true);
    EXPECT_FALLBACK("sample_sort_copy");
    CHECK_RADIX_SORT(queue, JP_I64, SOME_LEAVES, shaped_keys(TEN_KEYS, SOME_LEAVES));
    EXPECT_FALLBACK("sample_sort_fill");
}

TEST(long_sorts_choose_the_algorithm_that_suits_the_keys, PLAIN) {
    enum { N = 20 * LEAF };
    jp_queue *queue = small_leaves("");
    CHECK_RADIX_SORT(queue, JP_I64, N, shaped_keys(EVEN, N));
    EXPECT_FALLBACK("radix_finish");
    EXPECT_NO_FALLBACK("sample_sort");
    CHECK_RADIX_SORT(queue, JP_I64, N, shaped_keys(HASHED_ZIPF, N));
    EXPECT_FALLBACK("sample_sort");
    CHECK_RADIX_SORT(queue, JP_I64, N, shaped_keys(WORDS, N));
    EXPECT_NO_FALLBACK("sample_sort", "radix_finish");
}

/* Records of every form, whose keys are read again, gathered, or wider than a word. */
TEST(sample_sort_takes_any_order_and_any_outputs, PLAIN) {
    jp_queue *queue = small_leaves(FORCED);
    const jp_key_fields *by_size =
        JP_FIELDS(JP_DESCENDING(JP_F64, Box, length), JP_ASCENDING(JP_I32, Box, weight));
    CHECK_RADIX_SORT(queue, JP_TYPE(Box), SOME_LEAVES,
                     patterned_keys(JP_TYPE(Box), SOME_LEAVES, SKEWED_KEYS), JP_TYPE(Bytes32),
                     JP_I64, .fields = by_size, .in_place = true, .beyond = 3);
    CHECK_RADIX_SORT(queue, JP_U32, SOME_LEAVES, shaped_keys(EVERY_SCALE, SOME_LEAVES),
                     .misaligned = 1);
}

TEST(sample_sort_takes_segments_in_turns_when_a_round_cannot_hold_them, PLAIN) {
    enum { N = 40 * LEAF + 1 };
    jp_queue *queue = small_leaves(FORCED "sample_sort.splits=1");
    CHECK_RADIX_SORT(queue, JP_I64, N, shaped_keys(CLUSTERS, N), JP_U32);
    CHECK_RADIX_SORT(queue, JP_I64, N, shaped_keys(WORDS, N), .in_place = true);
}

/* Without a -0 or a NaN, floats take the paths that need not keep the order of ties. */
TEST(long_sorts_keep_the_order_of_zeros_and_of_nans, PLAIN) {
    static const uint64_t ties[][2] = {{0, 0}, {0, 1UL << 63}, {0x7FF8UL << 48, UINT64_MAX}};
    jp_queue *by_samples = small_leaves(FORCED), *by_passes = small_leaves("");
    FOR_EACH_ROUND (k, 4 * LENGTH(ties)) {
        jp_queue *queue = k % 4 == 3 ? by_passes : by_samples;
        double *keys = blank_host(JP_F64, SOME_LEAVES);
        for (int64_t i = 0; i < SOME_LEAVES; i++) {
            double magnitude = k % 4 == 3   ? (double)random_between(1, 999) /* three bytes vary */
                               : k % 4 == 2 ? (double)random_between(1, 3) / 7
                                            : 1 + 1 / (double)zipf(1e12);
            keys[i] = k % 4 < 3 && random_bits() % 2 ? -magnitude : magnitude;
            if (random_bits() % (k % 4 ? 3 : 1000) == 0)
                memcpy(&keys[i], &ties[k / 4][random_bits() % 2], sizeof *keys);
        }
        describe_case("round %d", (int)k);
        CHECK_RADIX_SORT(queue, JP_F64, SOME_LEAVES, keys, .descending = true, .in_place = k % 2);
        if (k == 3 || k == 7)
            EXPECT_NO_FALLBACK("sample_sort");
        else
            EXPECT_FALLBACK("sample_sort");
        if (on_gpu())
            CHECK_RADIX_SORT(queue, JP_F32, 2L * SOME_LEAVES, keys);
    }
}

TEST(sample_sort_counts_in_64_bits_and_ranks_again, PLAIN) {
    jp_queue *queue = small_leaves(FORCED "whole_sort.narrow=1,whole_sort.test_force_rerank=1");
    CHECK_RADIX_SORT(queue, JP_U64, SOME_LEAVES, shaped_keys(HASHED_ZIPF, SOME_LEAVES),
                     .indices = JP_I64, .without_keys_out = true);
    EXPECT_FALLBACK("onesweep_reranked");
}

TEST(sample_sort_takes_every_shape_at_full_size, NEEDS_GPU) {
    jp_queue *large = OPEN_SESSION(.tune = FORCED "whole_sort.one_way=1,whole_sort.uneven=1").queue;
    FOR_EACH_ROUND (shape, SHAPES) {
        int64_t n = random_between(1 << 18, 1 << 19);
        describe_case("shape %d, %d keys", (int)shape, (int)n);
        CHECK_RADIX_SORT(large, JP_I64, n, shaped_keys(shape, n));
        CHECK_RADIX_SORT(large, JP_I64, n, shaped_keys(shape, n), JP_U32);
        CHECK_RADIX_SORT(large, JP_F64, n, shaped_keys(shape, n), JP_U32, .in_place = true);
    }
}
