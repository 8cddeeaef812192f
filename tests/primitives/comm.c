/* Calls with `comm`, on ranks that are threads, against serial loops over the whole input. */
#include "support/comparators.h"
#include "support/ranks.h"

enum { ROUNDS = 12 };

#define AFFINE JP_TYPE(Affine)

/* Short enough for one kernel to serve all parts, where the cpu back end has to compile it. */
static int64_t most_items(void) {
    return on_gpu() ? 100003 : 700;
}

static Ranks *ranks_for_round(int64_t round) {
    return round == 0 ? RANKS_OF(0, 0, 0) : random_ranks(most_items());
}

TEST(a_reduce_keeps_the_order_of_the_ranks, SANITIZE) {
    Operator op = struct_operator(AFFINE);
    FOR_EACH_ROUND (round, ROUNDS) {
        Ranks *ranks = ranks_for_round(round);
        Affine *items = random_operands(&op, ranks->total), *init = random_operands(&op, 1);
        jp_view *in = split_items(ranks, AFFINE, items), *out = blank_on_each(ranks, AFFINE, 1);
        ON_EACH_RANK(ranks, reduce, .in = in[r], .out = out[r], .op = op.code,
                     .init = JP_VALUE(AFFINE, init));
        EXPECT_ON_EACH(ranks, out, serial_reduce(&op, init, items, ranks->total), 1);
    }
}

TEST(folds_of_parts_keep_the_accumulators_type_and_counts_may_be_on_the_device, PLAIN) {
    Ranks *ranks = RANKS_OF(3, 2, 2);
    /* As an f16, 2048 + 1 would be 2048. */
    float items[] = {2048, 1, 99, 99, 99, -2048, 2};
    const int32_t counts[] = {2, -1, 5};
    jp_view *in = split_items(ranks, JP_F16, convert_items(JP_F16, JP_F32, items, LENGTH(items)));
    jp_view *out = blank_on_each(ranks, JP_F16, 1);
    ON_EACH_RANK(ranks, reduce, .in = in[r], .out = out[r], .op = JP_SUM,
                 .n_device = DEVICE_VALUE(JP_I32, int32_t, counts[r]));
    EXPECT_ON_EACH(ranks, out, convert_items(JP_F16, JP_F32, &(float){3}, 1), 1);
}

TEST(a_float_sum_has_the_same_bits_on_every_rank_and_run, PLAIN) {
    Ranks *ranks = RANKS_OF(most_items(), 3, 0, most_items() / 2, 99);
    jp_view *in = split_items(ranks, JP_F32, random_items(JP_F32, ranks->total));
    float first;
    FOR_EACH_ROUND (run, 4) {
        jp_view *out = blank_on_each(ranks, JP_F32, 1);
        ON_EACH_RANK(ranks, reduce, .in = in[r], .out = out[r], .op = JP_SUM);
        if (run == 0)
            OK(jp_download(q, &first, out->data, sizeof first));
        EXPECT_ON_EACH(ranks, out, &first, 1);
    }
}

TEST(a_scan_in_place_carries_on_from_the_ranks_before, SANITIZE) {
    Operator op = struct_operator(AFFINE);
    FOR_EACH_ROUND (round, ROUNDS) {
        Ranks *ranks = ranks_for_round(round);
        Affine *items = random_operands(&op, ranks->total), *init = random_operands(&op, 1);
        Affine *expected = serial_scan(&op, init, items, ranks->total);
        jp_view *parts = split_items(ranks, AFFINE, items),
                *total = blank_on_each(ranks, AFFINE, 1);
        for (int r = 0; r < ranks->count; r++)
            upload(AFFINE, (void *)total[r].data, init, 1);
        ON_EACH_RANK(ranks, scan, .in = parts[r], .out = parts[r], .op = op.code, .init = total[r],
                     .total = total[r], .exclusive = 1);
        EXPECT_PARTS(ranks, parts, expected);
        EXPECT_ON_EACH(ranks, total, expected + ranks->total, 1);
    }
}

TEST(a_reverse_scan_carries_on_from_the_ranks_after, PLAIN) {
    Operator op = struct_operator(AFFINE);
    FOR_EACH_ROUND (round, ROUNDS) {
        Ranks *ranks = ranks_for_round(round);
        Affine *items = random_operands(&op, ranks->total);
        jp_view *parts = split_items(ranks, AFFINE, items);
        for (int64_t i = ranks->total - 2; i >= 0; i--) {
            Affine later = items[i + 1];
            op.apply(&op, &later, &items[i]);
            items[i] = later;
        }
        ON_EACH_RANK(ranks, scan, .in = parts[r], .out = parts[r], .op = op.code, .reverse = 1);
        EXPECT_PARTS(ranks, parts, items);
    }
}

TEST(extrema_give_the_first_least_and_the_last_greatest_of_the_whole, SANITIZE) {
    FOR_EACH_ROUND (round, ROUNDS) {
        Ranks *ranks = ranks_for_round(round);
        int64_t *items = random_whole(JP_I64, ranks->total, 0, round % 3 * 200);
        int64_t least = -1, greatest = -1;
        for (int64_t i = 0; i < ranks->total; i++) {
            least = least < 0 || items[i] < items[least] ? i : least;
            greatest = greatest < 0 || items[i] >= items[greatest] ? i : greatest;
        }
        jp_view *in = split_items(ranks, JP_I64, items), *min = blank_on_each(ranks, JP_I64, 1);
        jp_view *min_at = blank_on_each(ranks, JP_I64, 1),
                *max_at = blank_on_each(ranks, JP_I64, 1);
        ON_EACH_RANK(ranks, extrema, .in = in[r], .min = min[r], .min_index = min_at[r],
                     .max_index = max_at[r], .last_max = 1);
        EXPECT_ON_EACH(ranks, min, least < 0 ? &(int64_t){INT64_MAX} : &items[least], 1);
        EXPECT_ON_EACH(ranks, min_at, &least, 1);
        EXPECT_ON_EACH(ranks, max_at, &greatest, 1);
    }
}

TEST(a_histogram_counts_all_parts_in_each_channel, SANITIZE) {
    enum { BINS = 37 };
    Ranks *ranks = RANKS_OF(301, 0, 77), *samples = RANKS_OF(3 * 301, 0, 3 * 77);
    uint8_t *items = random_whole(JP_U8, samples->total, 0, BINS + 3);
    uint32_t expected[3][BINS] = {{0}};
    for (int64_t i = 0; i < samples->total; i++)
        if (items[i] < BINS)
            expected[i % 3][items[i]]++;
    jp_view *in = split_items(samples, JP_U8, items);
    jp_view *red = blank_on_each(ranks, JP_U32, BINS - 1),
            *blue = blank_on_each(ranks, JP_U32, BINS);
    jp_channel channels[3][3] = {0};
    for (int r = 0; r < ranks->count; r++) {
        channels[r][0] = (jp_channel){red[r], BINS - 1};
        channels[r][2] = (jp_channel){blue[r], BINS};
    }
    ON_EACH_RANK(ranks, histogram, .in = in[r], .channels = channels[r], .channel_count = 3);
    EXPECT_ON_EACH(ranks, red, expected[0], BINS - 1);
    EXPECT_ON_EACH(ranks, blue, expected[2], BINS);
}

TEST(a_histogram_sums_the_weights_of_all_parts, PLAIN) {
    enum { MOST_BINS = 11 };
    FOR_EACH_ROUND (round, 4) {
        Ranks *ranks = RANKS_OF(301, 0, 77, 5, 90);
        int64_t bins = MOST_BINS - 3 * round;
        uint8_t *items = random_whole(JP_U8, ranks->total, 0, MOST_BINS - 1);
        float *weights = random_whole(JP_F32, ranks->total, -9, 9), expected[MOST_BINS] = {0};
        for (int64_t i = 0; i < ranks->total; i++)
            expected[items[i]] += weights[i];
        jp_view *in = split_items(ranks, JP_U8, items), *out = blank_on_each(ranks, JP_F32, bins);
        jp_view *weight_parts = split_items(ranks, JP_F32, weights);
        ON_EACH_RANK(ranks, histogram, .in = in[r], .weights = weight_parts[r], .out = out[r],
                     .bins = bins);
        EXPECT_ON_EACH(ranks, out, expected, bins);
    }
}

/* Keys of which a comparator sees a part, each with a value, and their stable order. */
typedef struct Records {
    Comparator by;
    uint32_t *keys;
    Bytes3 *values;
    int64_t *order;
    jp_view *key_parts, *value_parts;
} Records;

static Records records_for(const Ranks *ranks, RankPattern pattern) {
    Records made = {comparator_of(JP_U32)};
    made.keys = ranked_keys(&made.by, ranks->total, pattern);
    made.values = random_items(JP_TYPE(Bytes3), ranks->total);
    made.order = order_by_rank(&made.by, made.keys, ranks->total, true);
    made.key_parts = split_items(ranks, JP_U32, made.keys);
    made.value_parts = split_items(ranks, JP_TYPE(Bytes3), made.values);
    return made;
}

TEST(top_k_takes_the_earliest_of_all_ranks_ties, SANITIZE) {
    enum { K = 50 };
    FOR_EACH_ROUND (round, ROUNDS) {
        Ranks *ranks = round == 1 ? RANKS_OF(7, 0, 20) : ranks_for_round(round);
        Records in = records_for(ranks, round % RANK_PATTERNS);
        int64_t found = ranks->total < K ? ranks->total : K, *positions = blank_host(JP_I64, K);
        memcpy(positions, in.order, found * sizeof *positions);
        jp_view *values = blank_on_each(ranks, JP_TYPE(Bytes3), K);
        jp_view *indices = blank_on_each(ranks, JP_I64, K),
                *count = blank_on_each(ranks, JP_I64, 1);
        ON_EACH_RANK(ranks, top_k, .keys = in.key_parts[r], .values = in.value_parts[r],
                     .values_out = values[r], .indices = indices[r], .count = count[r], .k = K,
                     .less = in.by.code, .descending = 1);
        EXPECT_ON_EACH(ranks, values, items_at(JP_TYPE(Bytes3), in.values, in.order, found), found);
        EXPECT_ON_EACH(ranks, indices, positions, K);
        EXPECT_ON_EACH(ranks, count, &found, 1);
    }
}

TEST(a_sort_in_place_is_stable_and_leaves_each_rank_as_many_items, SANITIZE) {
    FOR_EACH_ROUND (round, 2 * RANK_PATTERNS) {
        Ranks *ranks = ranks_for_round(round);
        Records in = records_for(ranks, round % RANK_PATTERNS);
        jp_view *indices = blank_parts(ranks, JP_I64);
        ON_EACH_RANK(ranks, sort, .keys = in.key_parts[r], .keys_out = in.key_parts[r],
                     .values = in.value_parts[r], .values_out = in.value_parts[r],
                     .indices = indices[r], .less = in.by.code, .descending = 1);
        EXPECT_PARTS(ranks, indices, in.order);
        EXPECT_PARTS(ranks, in.key_parts, items_at(JP_U32, in.keys, in.order, ranks->total));
        EXPECT_PARTS(ranks, in.value_parts,
                     items_at(JP_TYPE(Bytes3), in.values, in.order, ranks->total));
    }
}

/* The groups of the whole, by a serial loop over its stable order. */
typedef struct Groups {
    uint32_t *keys;
    Affine *folds;
    int64_t *counts, *numbers, count;
} Groups;

static Groups serial_groups(const Records *in, const Affine *values, Affine init, int64_t n) {
    Operator op = struct_operator(AFFINE);
    Groups all = {blank_host(JP_U32, n), blank_host(AFFINE, n), blank_host(JP_I64, n),
                  blank_host(JP_I64, n)};
    for (int64_t k = 0, last = -1; k < n; k++) {
        int64_t i = in->order[k];
        if (k == 0 || rank_of(&in->by, in->keys, i) != rank_of(&in->by, all.keys, last)) {
            last = all.count++;
            all.keys[last] = in->keys[i];
            all.folds[last] = init;
            all.counts[last] = 0;
        }
        op.apply(&op, &all.folds[last], &values[i]);
        all.counts[last]++;
        all.numbers[i] = last;
    }
    return all;
}

TEST(each_group_ends_whole_on_one_rank_in_order, SANITIZE) {
    Operator op = struct_operator(AFFINE);
    FOR_EACH_ROUND (round, 2 * RANK_PATTERNS) {
        Ranks *ranks = ranks_for_round(round);
        Records in = records_for(ranks, round % RANK_PATTERNS);
        Affine *values = random_operands(&op, ranks->total), *init = random_operands(&op, 1);
        Groups all = serial_groups(&in, values, *init, ranks->total);
        jp_view *value_parts = split_items(ranks, AFFINE, values),
                *keys = blank_parts(ranks, JP_U32);
        jp_view *folds = blank_parts(ranks, AFFINE), *counts = blank_parts(ranks, JP_I64);
        jp_view *numbers = blank_parts(ranks, JP_I64), *count = blank_on_each(ranks, JP_I64, 1);
        ON_EACH_RANK(ranks, group_by, .keys = in.key_parts[r], .keys_out = keys[r],
                     .values = value_parts[r], .values_out = folds[r], .op = op.code,
                     .init = JP_VALUE(AFFINE, init), .less = in.by.code, .counts = counts[r],
                     .groups = numbers[r], .count = count[r], .descending = 1);
        EXPECT_PARTS(ranks, numbers, all.numbers);
        int64_t first = 0;
        for (int r = 0; r < ranks->count; r++) {
            int64_t share = *(int64_t *)to_host(JP_I64, count[r].data, 1);
            assert_true(share <= part_size(ranks, r) && share <= all.count - first);
            EXPECT_ITEMS(JP_U32, keys[r].data, all.keys + first, share);
            EXPECT_ITEMS(AFFINE, folds[r].data, all.folds + first, share);
            EXPECT_ITEMS(JP_I64, counts[r].data, all.counts + first, share);
            first += share;
        }
        assert_int_equal(first, all.count);
    }
}

TEST(a_comparator_that_is_no_order_loses_no_key, PLAIN) {
    const jp_code *less = JP_CODE("(a * 2654435761u ^ b * 40503u) >> 15 & 1");
    FOR_EACH_ROUND (round, 4) {
        Ranks *ranks = RANKS_OF(300, 2, 1, 3, 450, 2);
        uint32_t *keys = random_items(JP_U32, ranks->total);
        jp_view *parts = split_items(ranks, JP_U32, keys);
        ON_EACH_RANK(ranks, sort, .keys = parts[r], .keys_out = parts[r], .less = less);
        assert_memory_equal(sorted_keys(join_parts(ranks, parts), ranks->total),
                            sorted_keys(keys, ranks->total), ranks->total * sizeof *keys);
    }
}
