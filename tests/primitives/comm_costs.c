/* The rounds and bytes of calls with `comm`, against what docs/many-gpus.md states. */
#include "support/comparators.h"
#include "support/ranks.h"

#define AFFINE JP_TYPE(Affine)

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

TEST(one_rank_sorts_with_no_collective, PLAIN) {
    Ranks *ranks = RANKS_OF(500);
    uint32_t *keys = random_items(JP_U32, ranks->total);
    jp_view *parts = split_items(ranks, JP_U32, keys);
    ON_EACH_RANK(ranks, sort, .keys = parts[r], .keys_out = parts[r]);
    EXPECT_PARTS(ranks, parts, sorted_keys(keys, ranks->total));
    assert_int_equal(ranks->of[0].all_reduces + ranks->of[0].all_to_alls, 0);
}
