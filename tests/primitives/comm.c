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

static int by_value(const void *a, const void *b) {
    return compare_numbers(JP_U32, a, b);
}

static uint32_t *sorted(const uint32_t *keys, int64_t n) {
    uint32_t *copy = host_copy(JP_U32, keys, n);
    qsort(copy, (size_t)n, sizeof *copy, by_value);
    return copy;
}

TEST(a_comparator_that_is_no_order_loses_no_key, PLAIN) {
    const jp_code *less = JP_CODE("(a * 2654435761u ^ b * 40503u) >> 15 & 1");
    FOR_EACH_ROUND (round, 4) {
        Ranks *ranks = RANKS_OF(300, 2, 1, 3, 450, 2);
        uint32_t *keys = random_items(JP_U32, ranks->total);
        jp_view *parts = split_items(ranks, JP_U32, keys);
        ON_EACH_RANK(ranks, sort, .keys = parts[r], .keys_out = parts[r], .less = less);
        assert_memory_equal(sorted(join_parts(ranks, parts), ranks->total),
                            sorted(keys, ranks->total), ranks->total * sizeof *keys);
    }
}

/* --- The costs that docs/many-gpus.md states --- */

enum { SAMPLES = 128, VOTE_BYTES = 256, WINDOW_BYTES = 24 };

static int64_t most_steps(int64_t total) {
    int64_t steps = 1;
    for (int64_t reach = SAMPLES; reach < total; reach *= SAMPLES / 4)
        steps++;
    return steps;
}

/* How many of the rank's keys belong to another. */
static int64_t leaving(const Ranks *ranks, int r, const int64_t *order) {
    int64_t count = part_size(ranks, r);
    for (int64_t k = ranks->starts[r]; k < ranks->starts[r + 1]; k++)
        count -= order[k] >= ranks->starts[r] && order[k] < ranks->starts[r + 1];
    return count;
}

static void expect_cost_of_sort(const Ranks *ranks, int r, const int64_t *order) {
    const Rank *rank = &ranks->of[r];
    const int64_t columns = 2, steps = (rank->all_to_alls - 1 - columns) / 2,
                  others = MAX_RANKS - 1;
    assert_in_range(steps, 1, most_steps(ranks->total));
    assert_int_equal(rank->all_to_alls, 2 * steps + 1 + columns);
    assert_int_equal(rank->all_reduces, rank->all_to_alls + 4);
    assert_int_equal(rank->reduced_bytes, (rank->all_reduces - 1) * VOTE_BYTES + 8 * MAX_RANKS);
    int64_t items = leaving(ranks, r, order) * (int64_t)(sizeof(uint32_t) + sizeof(Bytes384));
    int64_t fixed = others * (steps * WINDOW_BYTES + 8);
    assert_in_range(rank->sent_bytes - items - fixed, 0,
                    steps * others * SAMPLES * sizeof(uint32_t));
    assert_int_equal(rank->device_collectives,
                     rank->comm.takes_device_memory ? steps + columns : 0);
}

/* The values are wide, so that moving one twice would show beside the samples. */
TEST(sixty_four_ranks_sort_in_the_stated_rounds_and_bytes, PLAIN) {
    FOR_EACH_ROUND (round, 2) {
        int64_t sizes[MAX_RANKS];
        for (int r = 0; r < MAX_RANKS; r++)
            sizes[r] = r % 9 == 0 ? 0 : random_between(260, 300) * (on_gpu() ? 30 : 1);
        Ranks *ranks = open_ranks(MAX_RANKS, sizes);
        uint32_t *keys = random_items(JP_U32, ranks->total);
        for (int64_t i = 0; round == 1 && i < ranks->total; i++)
            keys[i] = keys[i] % 10 ? 1U << 31 : keys[i];
        int64_t *order =
            order_by_rank(&(Comparator){JP_U32, NULL, 0, 4}, keys, ranks->total, false);
        Bytes384 *values = random_items(JP_TYPE(Bytes384), ranks->total);
        jp_view *key_parts = split_items(ranks, JP_U32, keys);
        jp_view *value_parts = split_items(ranks, JP_TYPE(Bytes384), values);
        ON_EACH_RANK(ranks, sort, .keys = key_parts[r], .values = value_parts[r],
                     .values_out = value_parts[r]);
        const Bytes384 *expected = items_at(JP_TYPE(Bytes384), values, order, ranks->total);
        EXPECT_PARTS(ranks, value_parts, expected);
        for (int r = 0; r < MAX_RANKS; r++)
            expect_cost_of_sort(ranks, r, order);
    }
}

static void expect_one_pooling(const Ranks *ranks, int64_t bytes) {
    for (int r = 0; r < ranks->count; r++) {
        assert_int_equal(ranks->of[r].all_reduces, 6);
        assert_int_equal(ranks->of[r].all_to_alls, 0);
        assert_int_equal(ranks->of[r].reduced_bytes, 4 * VOTE_BYTES + 8 * ranks->count + bytes);
    }
}

TEST(sixty_four_ranks_fold_and_pick_in_the_stated_rounds_and_bytes, PLAIN) {
    enum { K = 4, BINS = 10 };
    int64_t sizes[MAX_RANKS];
    for (int r = 0; r < MAX_RANKS; r++)
        sizes[r] = random_between(K, 30);
    Ranks *ranks = open_ranks(MAX_RANKS, sizes);
    Operator sum = built_in_operator("sum", JP_I64);
    int64_t *items = random_whole(JP_I64, ranks->total, 0, BINS - 1), counts[BINS] = {0};
    for (int64_t i = 0; i < ranks->total; i++)
        counts[items[i]]++;
    int64_t *sums = serial_scan(&sum, NULL, items, ranks->total);
    jp_view *in = split_items(ranks, JP_I64, items), *out = blank_on_each(ranks, JP_I64, 30);

    ON_EACH_RANK(ranks, reduce, .in = in[r], .out = out[r], .op = JP_SUM);
    EXPECT_ON_EACH(ranks, out, sums + ranks->total, 1);
    expect_one_pooling(ranks, MAX_RANKS * sizeof *items);
    ON_EACH_RANK(ranks, histogram, .in = in[r], .out = out[r], .bins = BINS);
    EXPECT_ON_EACH(ranks, out, counts, BINS);
    expect_one_pooling(ranks, BINS * sizeof *counts);
    ON_EACH_RANK(ranks, top_k, .keys = in[r], .keys_out = out[r], .k = K);
    EXPECT_ON_EACH(ranks, out, (int64_t[K]){0}, K);
    expect_one_pooling(ranks, sizeof *items * MAX_RANKS * K);
    ON_EACH_RANK(ranks, scan, .in = in[r], .out = out[r], .op = JP_SUM);
    EXPECT_PARTS(ranks, out, sums + 1);
    expect_one_pooling(ranks, MAX_RANKS * sizeof *items);
}

TEST(sixty_four_ranks_send_their_groups_and_not_their_items, PLAIN) {
    enum { ITEMS = 200, GROUPS = 3 };
    int64_t sizes[MAX_RANKS];
    for (int r = 0; r < MAX_RANKS; r++)
        sizes[r] = ITEMS;
    Ranks *ranks = open_ranks(MAX_RANKS, sizes);
    Comparator by = comparator_of(JP_U32);
    Operator op = struct_operator(AFFINE);
    uint32_t *keys = ranked_keys(&by, ranks->total, RANKS_RISING);
    const uint32_t distinct[GROUPS] = {keys[0], keys[ranks->total / 2], keys[ranks->total - 1]};
    for (int64_t i = 0; i < ranks->total; i++)
        keys[i] = distinct[i % GROUPS];
    jp_view *key_parts = split_items(ranks, JP_U32, keys);
    jp_view *values = split_items(ranks, AFFINE, random_operands(&op, ranks->total));
    jp_view *folds = blank_parts(ranks, AFFINE), *count = blank_on_each(ranks, JP_I64, 1);
    ON_EACH_RANK(ranks, group_by, .keys = key_parts[r], .values = values[r], .values_out = folds[r],
                 .op = op.code, .less = by.code, .count = count[r], .descending = 1);
    int64_t found = 0;
    for (int r = 0; r < MAX_RANKS; r++) {
        const int64_t steps = 1, columns = 2;
        const int64_t to_each = steps * (GROUPS * 4 + WINDOW_BYTES) + 2 * 4 + WINDOW_BYTES + 8;
        found += *(int64_t *)to_host(JP_I64, count[r].data, 1);
        assert_int_equal(ranks->of[r].all_to_alls, 2 * steps + columns + 3);
        assert_int_equal(ranks->of[r].all_reduces, 2 * steps + columns + 9);
        assert_in_range(ranks->of[r].sent_bytes, 0,
                        GROUPS * (4 + sizeof(Affine)) + (MAX_RANKS - 1) * to_each);
    }
    assert_int_equal(found, GROUPS);
}

/* --- Failures --- */

typedef struct Sorting {
    Ranks *ranks;
    uint32_t *keys;
    jp_view *parts;
} Sorting;

/* Gives the args of one rank of five that are about to sort in place. */
static jp_sort_args *begin_sorting(Sorting *s, int rank) {
    s->ranks = RANKS_OF(200, 0, 150, 333, 9);
    s->keys = random_items(JP_U32, s->ranks->total);
    s->parts = split_items(s->ranks, JP_U32, s->keys);
    SET_ARGS(s->ranks, sort, .keys = s->parts[r], .keys_out = s->parts[r]);
    return s->ranks->of[rank].args;
}

#define EXPECT_ALL_REFUSED(s, status, text)                                                        \
    do {                                                                                           \
        EXPECT_ALL_FAIL((s).ranks, status, text);                                                  \
        EXPECT_PARTS((s).ranks, (s).parts, (s).keys);                                              \
    } while (0)

TEST(one_ranks_bad_args_or_code_fail_all_and_change_nothing, SANITIZE) {
    Sorting s;
    begin_sorting(&s, 3)->keys.data = NULL;
    EXPECT_ALL_REFUSED(s, JP_ERROR_NULL, "keys: the data pointer is NULL");
    assert_string_equal(s.ranks->of[0].message,
                        "jp_sort: rank 3 failed: keys: the data pointer is NULL");
    begin_sorting(&s, 0)->segments = JP_SEGMENTS(.count = 2, .length = 100);
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "segments cannot go with comm");
    begin_sorting(&s, 4);
    s.ranks->of[4].queue = NULL;
    EXPECT_ALL_REFUSED(s, JP_ERROR_NULL, "queue is NULL");

    /* An output is first needed when all has been exchanged. */
    begin_sorting(&s, 2)->keys_out = JP_COMPUTED(JP_U32, JP_CODE("nowhere[i] = v"));
    EXPECT_ALL_REFUSED(s, JP_ERROR_COMPILE, "nowhere");

    ((jp_sort_args *)s.ranks->of[2].args)->keys_out = s.parts[2];
    run_ranks(s.ranks);
    EXPECT_PARTS(s.ranks, s.parts, sorted(s.keys, s.ranks->total));
}

TEST(a_rank_that_cannot_call_releases_the_others, SANITIZE) {
    Sorting s;
    begin_sorting(&s, 0);
    s.ranks->of[4].args = NULL;
    run_ranks(s.ranks);
    OK(s.ranks->of[--s.ranks->count].status);
    expect_on_all_ranks(HERE, s.ranks, JP_ERROR_LIMIT, "rank 4 failed: it has no args");
}

TEST(ranks_that_disagree_are_told_on_what, SANITIZE) {
    Sorting s;
    begin_sorting(&s, 1)->keys.type = JP_F32;
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "the ranks disagree on the type of keys; here it is");
    assert_non_null(strstr(s.ranks->of[1].message, "f32"));
    begin_sorting(&s, 2)->descending = 1;
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on descending");
    begin_sorting(&s, 3)->bits = JP_BITS(0, 8);
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on fields or bits");

    jp_view *out = blank_on_each(s.ranks, JP_U32, 5);
    void *sort = s.ranks->of[0].args;
    SET_ARGS(s.ranks, top_k, .keys = s.parts[r], .keys_out = out[r], .k = 4 + (r == 4));
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on k; here it is");
    s.ranks->of[0].args = sort;
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on the primitive");
    SET_ARGS(s.ranks, reduce, .in = s.parts[r], .out = out[r], .op = r ? JP_SUM : JP_MAX);
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on op");
    SET_ARGS(s.ranks, histogram, .in = s.parts[r], .out = out[r], .bins = 5,
             .upper = JP_VALUE(&s.keys[r]));
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on upper");
}

TEST(positions_must_fit_the_whole, PLAIN) {
    Ranks *ranks = RANKS_OF(INT32_MAX, INT32_MAX);
    jp_view *out = blank_on_each(ranks, JP_I32, 1);
    const jp_view all_one = JP_VALUE(&(int32_t){1});
    SET_ARGS(ranks, extrema, .in = all_one, .min_index = out[r]);
    EXPECT_ALL_FAIL(ranks, JP_ERROR_TYPE, "min_index has type i32, which cannot hold 4294967293");
}

/* Memory comes from a queue of the test's own context. */
static struct {
    jp_queue *source;
    int granted;
} rations;

static void *allocate_ration(void *user, uint64_t bytes, void *stream) {
    (void)user, (void)stream;
    void *memory = NULL;
    if (rations.granted-- > 0 && jp_alloc(rations.source, bytes, &memory) == JP_OK)
        jp_wait(rations.source);
    return memory;
}

static void free_ration(void *user, void *memory, void *stream) {
    (void)user, (void)stream;
    jp_free(rations.source, memory);
}

TEST(each_allocation_that_one_rank_is_refused_fails_all, PLAIN) {
    int refusals = 0;
    for (bool has_failed = true; has_failed; refusals += has_failed) {
        int64_t scope = begin_scope();
        Sorting s;
        begin_sorting(&s, 0);
        rations.source = q;
        rations.granted = refusals;
        s.ranks->of[2].queue = OPEN_SESSION(.options = JP_OPTIONS(.allocate = allocate_ration,
                                                                  .deallocate = free_ration))
                                   .queue;
        run_ranks(s.ranks);
        has_failed = s.ranks->of[2].status != JP_OK;
        expect_on_all_ranks(HERE, s.ranks, has_failed ? JP_ERROR_OUT_OF_MEMORY : JP_OK, "");
        EXPECT_PARTS(s.ranks, s.parts, has_failed ? s.keys : sorted(s.keys, s.ranks->total));
        end_scope(scope);
    }
    assert_true(refusals >= 5);
}

static int32_t broken_all_reduce(void *user, uint64_t *numbers, int64_t count, uint32_t on_device) {
    (void)user, (void)numbers, (void)count, (void)on_device;
    return 17;
}

TEST(a_comm_that_is_incomplete_or_fails_is_named, SANITIZE) {
    jp_comm comm = RANKS_OF(0, 0)->of[0].comm;
    const jp_reduce_args *args =
        JP_ARGS(reduce, .in = JP_ARRAY(JP_I64, NULL), .op = JP_SUM, .comm = &comm,
                .out = JP_ARRAY(JP_I64, blank_device(JP_I64, 1)));
    comm.all_reduce = broken_all_reduce;
    EXPECT_ERROR(JP_ERROR_COMM, jp_reduce(q, args), "comm.all_reduce", "17");
    comm.all_to_all = NULL;
    EXPECT_ERROR(JP_ERROR_NULL, jp_reduce(q, args), "comm.all_to_all");
    comm.rank = 2;
    EXPECT_ERROR(JP_ERROR_INVALID, jp_reduce(q, args), "comm.rank");
    comm.size = 0;
    EXPECT_ERROR(JP_ERROR_INVALID, jp_reduce(q, args), "comm.size");
}

TEST(one_rank_sorts_with_no_collective, PLAIN) {
    Ranks *ranks = RANKS_OF(500);
    uint32_t *keys = random_items(JP_U32, ranks->total);
    jp_view *parts = split_items(ranks, JP_U32, keys);
    ON_EACH_RANK(ranks, sort, .keys = parts[r], .keys_out = parts[r]);
    EXPECT_PARTS(ranks, parts, sorted(keys, ranks->total));
    assert_int_equal(ranks->of[0].all_reduces + ranks->of[0].all_to_alls, 0);
}

TEST(one_rank_alone_prepares_all_that_any_will_run, PLAIN) {
    Sorting s;
    jp_sort_args *longest = begin_sorting(&s, 3);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), longest, &info));
    assert_int_equal(s.ranks->of[3].all_reduces, 0);
    for (int r = 0; r < s.ranks->count && info.scratch_bytes; r++)
        OK(jp_queue_set_scratch(s.ranks->of[r].queue,
                                blank_device(JP_U8, (int64_t)info.scratch_bytes),
                                info.scratch_bytes));
    uint64_t fetched = kernels_fetched(test_context());
    run_ranks(s.ranks);
    EXPECT_PARTS(s.ranks, s.parts, sorted(s.keys, s.ranks->total));
    assert_int_equal(kernels_fetched(test_context()), fetched);
}
