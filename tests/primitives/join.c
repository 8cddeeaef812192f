#include "support/keys.h"
#include "support/test.h"

enum { JOINS = 4 };

typedef struct Sides {
    const jp_type *type;
    const void *left;
    int64_t n_left;
    const void *right;
    int64_t n_right;
} Sides;

typedef struct Pairs {
    int64_t total, capacity;
    int32_t *left, *right;
} Pairs;

static void add_pair(Pairs *pairs, int64_t left, int64_t right) {
    if (pairs->total < pairs->capacity) {
        pairs->left[pairs->total] = (int32_t)left;
        pairs->right[pairs->total] = (int32_t)right;
    }
    pairs->total++;
}

/* The first of the right keys, taken in `order`, that does not go before the key. */
static int64_t lower_bound(const Sides *s, const int64_t *order, const void *key) {
    int64_t first = 0;
    for (int64_t past = s->n_right; first < past;) {
        int64_t middle = (first + past) / 2;
        if (compare_numbers(s->type, item_at(s->type, s->right, order[middle]), key) < 0)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

static Pairs serial_join(const Sides *s, uint32_t how, int64_t capacity) {
    Pairs pairs = {0, capacity, blank_host(JP_I32, capacity), blank_host(JP_I32, capacity)};
    const int64_t *order = order_by_value(s->type, s->right, s->n_right);
    for (int64_t i = 0; i < s->n_left; i++) {
        const void *key = item_at(s->type, s->left, i);
        int64_t first = lower_bound(s, order, key), past = first;
        while (past < s->n_right && !isnan(load_number(s->type, key, 0).re) &&
               compare_numbers(s->type, item_at(s->type, s->right, order[past]), key) == 0)
            past++;
        for (int64_t k = first; how <= JP_JOIN_LEFT && k < past; k++)
            add_pair(&pairs, i, order[k]);
        if (first < past ? how == JP_JOIN_SEMI : how == JP_JOIN_LEFT || how == JP_JOIN_ANTI)
            add_pair(&pairs, i, -1);
    }
    return pairs;
}

static jp_join_args set_up(const Sides *s, uint32_t how, int64_t capacity) {
    jp_view rights = JP_ARRAY(JP_I32, blank_device(JP_I32, capacity));
    return *JP_ARGS(join, .left = JP_ARRAY(s->type, to_device(s->type, s->left, s->n_left)),
                    .n_left = s->n_left,
                    .right = JP_ARRAY(s->type, to_device(s->type, s->right, s->n_right)),
                    .n_right = s->n_right, .capacity = capacity,
                    .left_indices = JP_ARRAY(JP_I32, blank_device(JP_I32, capacity)),
                    .right_indices = how <= JP_JOIN_LEFT ? rights : (jp_view){0},
                    .count = JP_ARRAY(JP_I32, blank_device(JP_I32, 1)),
                    .total = JP_ARRAY(JP_I64, blank_device(JP_I64, 1)), .how = how);
}

static void expect_pairs(const Sides *s, const jp_join_args *args, int64_t compared) {
    Pairs pairs = serial_join(s, args->how, args->capacity);
    EXPECT_ITEMS(JP_I64, args->total.data, &pairs.total, 1);
    EXPECT_LIST(JP_I32, args->count.data, int32_t,
                (int32_t)(pairs.total < args->capacity ? pairs.total : args->capacity));
    EXPECT_ITEMS(JP_I32, args->left_indices.data, pairs.left, compared);
    if (args->right_indices.kind)
        EXPECT_ITEMS(JP_I32, args->right_indices.data, pairs.right, compared);
}

/* Each kind of join, with room to spare or too little. */
static void check(Sides s) {
    FOR_EACH_ROUND (how, JOINS) {
        int64_t total = serial_join(&s, (uint32_t)how, 0).total;
        int64_t capacity = random_between(0, 2) ? total + 9 : random_between(0, total);
        describe_case("%s, %ld with %ld, how %ld, capacity %ld", s.type->name, s.n_left, s.n_right,
                      how, capacity);
        jp_join_args args = set_up(&s, (uint32_t)how, capacity);
        OK(jp_join(test_queue(), &args));
        expect_pairs(&s, &args, capacity);
    }
}

static Sides random_sides(const jp_type *type, int64_t n_left, int64_t n_right, int64_t limit,
                          Spread spread) {
    return (Sides){
        type, convert_items(type, JP_I64, random_below(limit, n_left, spread), n_left), n_left,
        convert_items(type, JP_I64, random_below(limit, n_right, spread), n_right), n_right};
}

TEST(join_pairs_keys_that_repeat_on_both_sides, SANITIZE | SMALL_TILES | SCHEDULES) {
    check(
        random_sides(JP_I64, random_between(1, 1500), random_between(100, 300), 200, SPREAD_EVEN));
    check(
        random_sides(JP_I64, random_between(1, 700), random_between(100, 200), 9999, SPREAD_ZIPF));
    EXPECT_FALLBACK("join_expands_runs");
}

TEST(join_takes_distinct_keys_and_empty_sides, SANITIZE | SMALL_TILES) {
    static const int64_t counts[][2] = {{0, 0}, {0, 5}, {300, 0}, {1, 1}, {256, 70}, {2999, 777}};
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        Sides s =
            random_sides(JP_I64, counts[k][0], counts[k][1], 2 * counts[k][1] + 1, SPREAD_EVEN);
        s.right = random_below(s.n_right, s.n_right, SPREAD_EVEN);
        check(s);
    }
    EXPECT_NO_FALLBACK("join_expands_runs", "join_key_left_out");
}

TEST(join_shares_out_one_very_common_key, SANITIZE | SMALL_TILES) {
    Sides s = random_sides(JP_I64, 900, on_gpu() ? 1000003 : 3001, 1, SPREAD_EVEN);
    int64_t *left = blank_host(JP_I64, s.n_left);
    left[3] = left[4] = left[700] = 0;
    s.left = left;
    check(s);
}

TEST(join_searches_for_keys_that_all_collide, SANITIZE | SMALL_TILES) {
    Sides s = random_sides(JP_I64, 500, 200, 250, SPREAD_ZIPF);
    int64_t *left = (int64_t *)s.left, *right = (int64_t *)s.right;
    for (int64_t i = 0; i < s.n_left; i++)
        left[i] = key_with_hash(~(uint64_t)left[i]);
    for (int64_t i = 0; i < s.n_right; i++)
        right[i] = key_with_hash(~(uint64_t)right[i]);
    check(s);
    EXPECT_FALLBACK("join_key_left_out");
}

TEST(join_matches_no_nan_and_both_zeros, SMALL_TILES) {
    check((Sides){JP_F32, (float[]){NAN, -0.0F, 1, INFINITY, -NAN, 0}, 6,
                  (float[]){0, NAN, INFINITY, -0.0F, NAN}, 5});
}

JP_STRUCT(Reading, {
    float level;
    int32_t station, note;
});

TEST(join_takes_fields_and_counts_from_the_device, SMALL_TILES) {
    const jp_type *type = JP_TYPE(Reading);
    const Reading left[] = {{NAN, 1, 0}, {2, 1, 1}, {2, 2, 2}, {3, 1, 3}, {2, 1, 4}};
    const Reading right[] = {{2, 1, 5}, {NAN, 1, 6}, {2, 1, 7}, {3, 1, 8}};
    jp_join_args args = set_up(&(Sides){type, left, 5, right, 4}, JP_JOIN_LEFT, 6);
    args.fields =
        JP_FIELDS(JP_DESCENDING(JP_F32, Reading, level), JP_ASCENDING(JP_I32, Reading, station));
    args.n_left_device = DEVICE_VALUE(JP_I32, int32_t, 4);
    args.n_right_device = DEVICE_VALUE(JP_I32, int32_t, 3);
    OK(jp_join(q, &args));
    EXPECT_LIST(JP_I32, args.left_indices.data, int32_t, 0, 1, 1, 2, 3, -1);
    EXPECT_LIST(JP_I32, args.right_indices.data, int32_t, -1, 0, 2, -1, -1, -1);
}

TEST(join_counts_more_results_than_fit_32_bits, SMALL_TILES) {
    jp_join_args args = set_up(&(Sides){JP_I64}, JP_JOIN_INNER, 3);
    args.n_left = (1 << 20) + 1;
    args.n_right = 1 << 12;
    args.left = args.right = JP_ARRAY(JP_I64, zeroed_device(JP_I64, args.n_left));
    OK(jp_join(q, &args));
    EXPECT_LIST(JP_I64, args.total.data, int64_t, args.n_left * args.n_right);
    EXPECT_LIST(JP_I32, args.right_indices.data, int32_t, 0, 1, 2);
}

TEST(join_takes_other_types_at_full_size, NEEDS_GPU) {
    const jp_type *const types[] = {JP_U16, JP_I32, JP_F64, JP_U128};
    FOR_EACH_ROUND (k, LENGTH(types))
        check(random_sides(types[k], 100003, 50021, 60000, SPREAD_EVEN));
}

TEST(join_is_replayed_on_new_data, NEEDS_GPU) {
    Sides s = random_sides(JP_I64, 50021, 20011, 9, SPREAD_EVEN);
    jp_join_args args = set_up(&s, JP_JOIN_LEFT, s.n_left);
    begin_capture();
    OK(jp_join(q, &args));
    Graph *graph = end_capture();
    FOR_EACH_ROUND (k, 3) {
        s = random_sides(JP_I64, s.n_left, s.n_right, 5000L << 3 * k, SPREAD_EVEN);
        upload(JP_I64, (void *)args.left.data, s.left, s.n_left);
        upload(JP_I64, (void *)args.right.data, s.right, s.n_right);
        replay(graph);
        expect_pairs(&s, &args, s.n_left);
    }
}

TEST(join_is_prepared_for_every_smaller_count, NEEDS_GPU) {
    Sides s = random_sides(JP_I64, 20011, 20011, 30000, SPREAD_EVEN);
    FOR_EACH_ROUND (how, JOINS) {
        jp_join_args args = set_up(&s, (uint32_t)how, 0);
        OK(jp_prepare(test_context(), &args, NULL));
    }
    uint64_t fetched = kernels_fetched(test_context());
    for (int64_t n = 20000; n > 0; n /= 5)
        check(random_sides(JP_I64, 20000 / n, n, n, SPREAD_EVEN));
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(join_refuses_bad_arguments, PLAIN) {
    jp_view keys = JP_ARRAY(JP_I32, blank_device(JP_I32, 4)),
            out = JP_ARRAY(JP_I32, blank_device(JP_I32, 4));
#define JOIN(...) jp_join(q, JP_ARGS(join, .left = keys, .n_left = 4, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_MISSING, JOIN(.total = out), "right");
    EXPECT_ERROR(JP_ERROR_MISSING, JOIN(.right = keys), "left_indices", "total");
    EXPECT_ERROR(JP_ERROR_TYPE, JOIN(.right = JP_ARRAY(JP_F32, keys.data), .total = out), "i32",
                 "f32");
    EXPECT_ERROR(JP_ERROR_TOO_NEW, JOIN(.right = keys, .total = out, .how = 4), "how");
    EXPECT_ERROR(JP_ERROR_INVALID, JOIN(.right = keys, .right_indices = out, .how = JP_JOIN_SEMI),
                 "right_indices");
    EXPECT_ERROR(JP_ERROR_COUNT, JOIN(.right = keys, .total = out, .capacity = -1), "capacity");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, JOIN(.right = keys, .left_indices = keys, .capacity = 4),
                   "left_indices");
}
