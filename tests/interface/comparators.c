/* Whatever a comparator does, no item is lost or repeated, and each value stays beside its key. */
#include "support/layouts.h"
#include "support/test.h"

/* One comparator, so one set of kernels, that misbehaves as `mood` says. Keys are their first word.
 * Those that are multiples of 16 stand for NaNs. */
typedef enum Mood { NANS, DIFFERENCE, ALWAYS, HASH, OR_EQUAL, FICKLE, MOODS } Mood;
static const char moody_less[] =
    "{ uint32_t x = *(const uint32_t *)&a, y = *(const uint32_t *)&b;\n"
    "  if (mood == 0) return x % 16 && y % 16 && x < y;\n"
    "  if (mood == 1) return x - y;\n"
    "  if (mood == 2) return true;\n"
    "  if (mood == 3) return (x * 2654435761u ^ y * 2246822519u) >> 17 & 1;\n"
    "  if (mood == 4) return x <= y;\n"
    "  return (x < y) != (++*(volatile uint32_t *)calls % 29 == 0); }";

typedef struct Items {
    const jp_type *type;
    int64_t n;
    void *keys;
    jp_view d_keys, d_values; /* a value is its position */
    int32_t mood;
    uint64_t calls;
    jp_binding bindings[2];
    jp_code less;
} Items;

static void draw_items(Items *items, const jp_type *type, int64_t n, Mood mood) {
    describe_case("%ld keys of %s, mood %d", n, type->name, mood);
    int32_t *positions = blank_host(JP_I32, n);
    for (int32_t i = 0; i < n; i++)
        positions[i] = i;
    *items = (Items){type, n, random_items(type, n), .mood = mood};
    items->d_keys = JP_ARRAY(type, to_device(type, items->keys, n));
    items->d_values = JP_ARRAY(JP_I32, to_device(JP_I32, positions, n));
    items->calls = (uintptr_t)zeroed_device(JP_U32, 1);
    items->bindings[0] = JP_SCALAR("mood", JP_I32, &items->mood);
    items->bindings[1] = JP_SCALAR("calls", JP_U64, &items->calls);
    items->less = (jp_code){moody_less, NULL, items->bindings, 2};
}

/* The `count` outputs from `first` on are different items from among the `length` at `begin`. */
static void expect_subset(const Items *items, const void *keys, const int32_t *from, int64_t first,
                          int64_t count, int64_t begin, int64_t length) {
    uint8_t *seen = blank_host(JP_U8, length);
    for (int64_t j = first; j < first + count; j++) {
        assert_in_range(from[j], begin, begin + length - 1);
        if (!seen[from[j] - begin])
            FAIL("item %d comes out twice", from[j]);
        seen[from[j] - begin] = 0;
        assert_memory_equal(item_at(items->type, keys, j),
                            item_at(items->type, items->keys, from[j]), items->type->size);
    }
}

static void expect_permutation(const Items *items, jp_view keys, jp_view from) {
    expect_subset(items, to_host(items->type, keys.data, items->n),
                  to_host(JP_I32, from.data, items->n), 0, items->n, 0, items->n);
}

static void sort_in_place(const jp_type *type, int64_t n, Mood mood, bool wants_indices) {
    Items items;
    draw_items(&items, type, n, mood);
    jp_view indices = wants_indices ? JP_ARRAY(JP_I32, blank_device(JP_I32, n)) : (jp_view){0};
    OK(jp_sort(test_queue(), JP_ARGS(sort, .keys = items.d_keys, .keys_out = items.d_keys,
                                     .values = items.d_values, .values_out = items.d_values,
                                     .indices = indices, .n = n, .less = &items.less)));
    expect_permutation(&items, items.d_keys, items.d_values);
    if (wants_indices)
        EXPECT_ITEMS(JP_I32, indices.data, to_host(JP_I32, items.d_values.data, n), n);
}

TEST(a_sort_keeps_a_nan, PLAIN) {
    float *d_x = to_device(JP_F32, (float[]){10, 9, 8, 7, 6, 5, 4, 3, NAN, 1}, 10), sum = 0;
    jp_view x = JP_ARRAY(JP_F32, d_x);
    OK(jp_sort(q, JP_ARGS(sort, .keys = x, .keys_out = x, .n = 10, .less = JP_CODE("a < b"))));
    const float *sorted = to_host(JP_F32, d_x, 10);
    for (int k = 0; k < 10; k++)
        sum += isnan(sorted[k]) ? 1 : exp2f(sorted[k]);
    assert_int_equal(sum, 2043);
}

TEST(a_sort_gives_a_permutation, SANITIZE | SMALL_TILES) {
    static const int64_t sizes[] = {3, 77, 321, 700, 1900, 9001};
    FOR_EACH_ROUND (k, MOODS * LENGTH(sizes))
        sort_in_place(JP_U32, sizes[k / MOODS], k % MOODS, false);
    EXPECT_RAN("merge_sort_cuts", "merge_sort_recover");
    EXPECT_FALLBACK("merge_torn_in_block", "merge_sort_pass_left_out", "merge_sort_recovered",
                    "multiway_cut_inconsistent");
}

TEST(a_sort_by_position_gives_a_permutation, SMALL_TILES) {
    FOR_EACH_ROUND (k, 4 * MOODS)
        sort_in_place(k / MOODS % 2 ? JP_TYPE(Bytes384) : JP_U64, random_between(300, 2000),
                      k % MOODS, true);
    EXPECT_FALLBACK("merge_sort_recovered");
}

TEST(a_sort_in_full_tiles_gives_a_permutation, PLAIN) {
    FOR_EACH_ROUND (k, (on_gpu() ? 3 : 1) * MOODS)
        sort_in_place(JP_U32,
                      k < MOODS       ? 30011
                      : k < 2 * MOODS ? 1000003
                                      : 5000011,
                      k % MOODS, false);
}

TEST(a_merge_gives_a_permutation, SANITIZE | SMALL_TILES) {
    static const int64_t sizes[] = {5, 150, 1000, 7001};
    FOR_EACH_ROUND (k, MOODS * LENGTH(sizes)) {
        Items items;
        int64_t n = sizes[k / MOODS], n_a = random_between(n / 4, n - n / 4);
        draw_items(&items, JP_U32, n, k % MOODS);
        jp_view keys = JP_ARRAY(JP_U32, blank_device(JP_U32, n));
        jp_view from = JP_ARRAY(JP_I32, blank_device(JP_I32, n));
        OK(jp_merge(q,
                    JP_ARGS(merge, .keys_a = items.d_keys, .values_a = items.d_values,
                            .keys_b = JP_ARRAY(JP_U32, item_at(JP_U32, items.d_keys.data, n_a)),
                            .values_b = JP_ARRAY(JP_I32, item_at(JP_I32, items.d_values.data, n_a)),
                            .keys_out = keys, .values_out = from, .n_a = n_a, .n_b = n - n_a,
                            .less = &items.less)));
        expect_permutation(&items, keys, from);
    }
    EXPECT_FALLBACK("merge_torn_in_block", "merge_recovered");
}

static Layout draw_layout(int64_t k) {
    static const struct {
        Mix mix;
        int64_t n;
    } kinds[] = {{SHORT, 50},       {SHORT, 2001},      {ROUND, 9001},
                 {ONE_SEGMENT, 60}, {ONE_SEGMENT, 180}, {ONE_SEGMENT, 5003}};
    return random_layout(BY_OFFSETS, kinds[k % LENGTH(kinds)].mix, kinds[k % LENGTH(kinds)].n);
}

TEST(a_segmented_sort_gives_a_permutation_of_each_segment, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (k, 6 * MOODS) {
        Layout layout = draw_layout(k / MOODS);
        Items items;
        draw_items(&items, JP_U32, layout.n, k % MOODS);
        OK(jp_sort(q, JP_ARGS(sort, .keys = items.d_keys, .keys_out = items.d_keys,
                              .values = items.d_values, .values_out = items.d_values, .n = layout.n,
                              .segments = &layout.segments, .less = &items.less)));
        const void *keys = to_host(JP_U32, items.d_keys.data, layout.n);
        const int32_t *from = to_host(JP_I32, items.d_values.data, layout.n);
        for (int64_t s = 0; s < layout.count; s++)
            expect_subset(&items, keys, from, layout.begins[s], layout.lengths[s], layout.begins[s],
                          layout.lengths[s]);
    }
    EXPECT_FALLBACK("segment_ranks_collide", "segment_merge_torn_in_block",
                    "segment_round_repaired");
}

TEST(a_nan_spoils_no_segment_but_its_own, SMALL_TILES) {
    FOR_EACH_ROUND (k, 4) {
        Layout layout = draw_layout(1 + k % 2);
        Items items;
        draw_items(&items, JP_U32, layout.n, NANS);
        uint32_t *keys = items.keys;
        for (int64_t s = k / 2; s < layout.count; s += 2)
            for (int64_t i = 0; i < layout.lengths[s]; i++)
                keys[layout.begins[s] + i] |= 1;
        upload(JP_U32, (void *)items.d_keys.data, keys, layout.n);
        OK(jp_sort(q, JP_ARGS(sort, .keys = items.d_keys, .keys_out = items.d_keys,
                              .values = items.d_values, .values_out = items.d_values, .n = layout.n,
                              .segments = &layout.segments, .less = &items.less)));
        keys = to_host(JP_U32, items.d_keys.data, layout.n);
        for (int64_t s = k / 2; s < layout.count; s += 2)
            for (int64_t i = 1; i < layout.lengths[s]; i++)
                assert_true(keys[layout.begins[s] + i - 1] <= keys[layout.begins[s] + i]);
    }
}

TEST(top_k_gives_k_different_items, SANITIZE | SMALL_TILES) {
    static const int64_t ks[] = {1, 40, 900, 40000};
    FOR_EACH_ROUND (j, MOODS * LENGTH(ks)) {
        int64_t k = ks[j / MOODS], length = k > 1000 ? 2500 : 20011, n = 2 * length - 7;
        Items items;
        draw_items(&items, JP_U32, n, j % MOODS);
        uint32_t *d_keys = blank_device(JP_U32, 2 * k);
        int32_t *d_from = blank_device(JP_I32, 2 * k);
        OK(jp_top_k(q, JP_ARGS(top_k, .keys = items.d_keys, .keys_out = JP_ARRAY(JP_U32, d_keys),
                               .values = items.d_values, .values_out = JP_ARRAY(JP_I32, d_from),
                               .n = n, .k = k, .less = &items.less,
                               .segments = JP_SEGMENTS(.count = 2, .length = length))));
        for (int64_t s = 0; s < 2; s++)
            expect_subset(&items, to_host(JP_U32, d_keys, 2 * k), to_host(JP_I32, d_from, 2 * k),
                          s * k, k < length ? k : length - 7 * s, s * length, length - 7 * s);
    }
    EXPECT_FALLBACK("segment_round_repaired");
}

/* Unsorted input can go unnoticed, but never at the cost of an item. */
TEST(a_merge_or_union_of_unsorted_keys_loses_no_item_in_silence, SMALL_TILES) {
    int reports[2] = {0};
    FOR_EACH_ROUND (k, 60) {
        int64_t n = 2 * random_between(1, k < 40 ? 40 : 3000);
        int32_t *shuffled = random_permutation(n);
        Items items = {JP_I32, n, shuffled};
        int32_t *d_in = to_device(JP_I32, shuffled, n);
        jp_view keys = JP_ARRAY(JP_I32, blank_device(JP_I32, n));
        jp_view from = JP_ARRAY(JP_I32, blank_device(JP_I32, n));
#define HALVES                                                                                     \
    .keys_a = JP_ARRAY(JP_I32, d_in), .keys_b = JP_ARRAY(JP_I32, d_in + n / 2), .keys_out = keys,  \
    .indices = from, .n_a = n / 2, .n_b = n / 2
        OK(k % 2 ? jp_merge(q, JP_ARGS(merge, HALVES))
                 : jp_set_operation(q, JP_ARGS(set_operation, HALVES, .operation = JP_SET_UNION)));
        jp_status status = jp_wait(q);
        if (status == JP_OK)
            expect_permutation(&items, keys, from);
        else
            EXPECT_ERROR(JP_ERROR_DATA, status, k % 2 ? "jp_merge" : "jp_set_operation", "sorted");
        reports[k % 2] += status != JP_OK;
    }
    assert_true(reports[0] >= 10 && reports[1] >= 10);
}
