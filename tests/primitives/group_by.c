#include "support/keys.h"
#include "support/test.h"

/* With SMALL_TILES: the most items that are just sorted, and the ids of each attempt at hashing. */
enum { SORTED = 512, FEW = 128, MANY = 1024 };

typedef struct Table {
    const jp_type *key;
    Operator op;
    int64_t n;
    const void *keys, *values;
    const bool *kept; /* NULL keeps all */
} Table;

typedef struct Groups {
    int64_t count;
    void *keys, *folds;
    int64_t *counts;
    int32_t *numbers;
} Groups;

/* The arrays are blank past the count. */
static Groups serial_groups(const Table *t) {
    const jp_type *key = t->key, *value = t->op.type;
    Groups g = {0, blank_host(key, t->n), blank_host(value, t->n), blank_host(JP_I64, t->n),
                blank_host(JP_I32, t->n)};
    const int64_t *order = order_by_value(key, t->keys, t->n);
    for (const int64_t *i = order; i < order + t->n; i++) {
        const void *its_key = item_at(key, t->keys, *i), *its_value = item_at(value, t->values, *i);
        if (t->kept && !t->kept[*i])
            continue;
        if (g.count && compare_numbers(key, item_at(key, g.keys, g.count - 1), its_key) == 0) {
            t->op.apply(&t->op, item_at(value, g.folds, g.count - 1), its_value);
            g.counts[g.count - 1]++;
        } else {
            memcpy(item_at(key, g.keys, g.count), its_key, key->size);
            memcpy(item_at(value, g.folds, g.count), its_value, value->size);
            g.counts[g.count++] = 1;
        }
        g.numbers[*i] = (int32_t)g.count - 1;
    }
    return g;
}

/* With all outputs, but no `keep`. */
static jp_group_by_args set_up(const Table *t) {
    const jp_type *key = t->key, *value = t->op.type;
    return *JP_ARGS(group_by, .keys = JP_ARRAY(key, to_device(key, t->keys, t->n)),
                    .keys_out = JP_ARRAY(key, blank_device(key, t->n)),
                    .values = JP_ARRAY(value, to_device(value, t->values, t->n)),
                    .values_out = JP_ARRAY(value, blank_device(value, t->n)), .n = t->n,
                    .op = t->op.code, .counts = JP_ARRAY(JP_I64, blank_device(JP_I64, t->n)),
                    .groups = JP_ARRAY(JP_I32, zeroed_device(JP_I32, t->n)),
                    .count = JP_ARRAY(JP_I64, blank_device(JP_I64, 1)));
}

static void expect_groups(const Table *t, const jp_group_by_args *args) {
    Groups g = serial_groups(t);
    EXPECT_ITEMS(JP_I64, args->count.data, &g.count, 1);
    EXPECT_ITEMS(t->key, args->keys_out.data, g.keys, t->n);
    expect_items(HERE, t->op.type, args->values_out.data, g.folds, t->n,
                 kind_of(t->op.type) == STRUCT);
    EXPECT_ITEMS(JP_I64, args->counts.data, g.counts, t->n);
    EXPECT_ITEMS(JP_I32, args->groups.data, g.numbers, t->n);
}

static void check(Table t) {
    t.values = random_operands(&t.op, t.n);
    jp_group_by_args args = set_up(&t);
    const jp_code *keep = JP_CODE(
        "kept", JP_COLUMN("kept", JP_BOOL, t.kept ? to_device(JP_BOOL, t.kept, t.n) : NULL));
    args.keep = t.kept ? keep : NULL;
    OK(jp_group_by(test_queue(), &args));
    expect_groups(&t, &args);
}

/* Among them are 0, -1 and the least, which a table might take for an empty slot. */
static int64_t *random_keys(int64_t distinct, int64_t n, Spread spread) {
    int64_t *keys = random_below(distinct, n, spread);
    for (int64_t i = 0; i < n; i++)
        keys[i] = keys[i] == 2   ? INT64_MIN
                  : keys[i] == 1 ? -1
                                 : (int64_t)((uint64_t)keys[i] * 0x9E3779B97F4A7C15);
    return keys;
}

/* Keeps all with `odds` of 0, else drops one in so many. */
static void check_in_order(const int64_t *keys, int64_t n, int64_t odds) {
    bool *kept = blank_host(JP_BOOL, n);
    for (int64_t i = 0; i < n; i++)
        kept[i] = !odds || random_between(1, odds) > 1;
    check((Table){JP_I64, struct_operator(JP_TYPE(Affine)), n, keys, .kept = kept});
}

TEST(group_by_hashes_few_groups, SANITIZE | SMALL_TILES | SCHEDULES) {
    static const int64_t distinct[] = {1, 3, 50, FEW};
    FOR_EACH_ROUND (k, LENGTH(distinct)) {
        int64_t n = random_between(SORTED + 1, 2000);
        check_in_order(random_keys(distinct[k], n, k == 2 ? SPREAD_ZIPF : SPREAD_EVEN), n,
                       k % 3 * 3);
    }
    EXPECT_RAN("hash_keys", "write_groups", "number_items");
    EXPECT_FALLBACK("group_by_few");
    EXPECT_NO_FALLBACK("group_by_many", "group_by_sorted");
}

TEST(group_by_hashes_many_groups, SANITIZE | SMALL_TILES | SCHEDULES) {
    check_in_order(random_keys(FEW + 1, 1500, SPREAD_EVEN), 1500, 0);
    check_in_order(random_keys(MANY * 3 / 4, 2000, (Spread)random_between(0, 2)), 2000, 5);
    EXPECT_FALLBACK("group_by_many");
    EXPECT_NO_FALLBACK("group_by_few", "group_by_sorted");
}

TEST(group_by_sorts_more_groups, SANITIZE | SMALL_TILES) {
    check_in_order(random_keys(MANY + 1, 2000, SPREAD_EVEN), 2000, 0);
    check_in_order(random_keys(2001, 2001, SPREAD_EVEN), 2001, 4);
    check_in_order(random_keys(1L << 30, 4000, SPREAD_ZIPF), 4000, 9);
    EXPECT_FALLBACK("group_by_sorted");
    EXPECT_NO_FALLBACK("group_by_few", "group_by_many");
}

TEST(group_by_sorts_few_items, SANITIZE | SMALL_TILES) {
    static const int64_t counts[] = {0, 1, 33, 129, SORTED};
    FOR_EACH_ROUND (k, SPREADS * LENGTH(counts)) {
        int64_t n = counts[k / SPREADS];
        check_in_order(random_keys(random_between(1, n + 1), n, (Spread)(k % SPREADS)), n, k % 3);
    }
    EXPECT_NOT_RAN("hash_keys");
}

TEST(group_by_may_keep_nothing, SMALL_TILES) {
    check_in_order(random_keys(5, 999, SPREAD_EVEN), 999, 1);
}

TEST(group_by_sorts_keys_that_all_collide, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (overflows, 2) {
        int64_t *keys = random_below(32 + overflows, 999, SPREAD_EVEN);
        for (int64_t i = 0; i < 999; i++)
            keys[i] = key_with_hash((uint64_t)keys[i]);
        check_in_order(keys, 999, 0);
        if (overflows)
            EXPECT_FALLBACK("group_bucket_overflows", "group_by_sorted");
        else
            EXPECT_NO_FALLBACK("group_by_sorted");
    }
}

/* Zeros and NaNs of both signs, and NaNs with other bits, among whole numbers. */
static float *float_keys(int64_t distinct, int64_t n) {
    float *keys = convert_items(JP_F32, JP_I64, random_below(distinct, n, SPREAD_EVEN), n);
    for (int64_t i = 0; i < n; i++) {
        uint32_t bits = (keys[i] ? 0x7F800001 : 0) | (uint32_t)random_bits() << 31;
        bits |= keys[i] ? (uint32_t)random_bits() : 0;
        if (keys[i] <= 1)
            memcpy(&keys[i], &bits, sizeof bits);
    }
    return keys;
}

TEST(group_by_joins_nans_and_zeros_and_gives_the_first_key, SANITIZE | SMALL_TILES) {
    static const int64_t distinct[] = {4, 300, 1100};
    FOR_EACH_ROUND (k, LENGTH(distinct))
        check(
            (Table){JP_F32, built_in_operator("sum", JP_F32), 4000, float_keys(distinct[k], 4000)});
}

/* Each run has its own order of threads, and so gives keys other ids. */
TEST(group_by_gives_the_same_bits_in_any_order_of_groups, SMALL_TILES) {
    static const int64_t distinct[] = {4, 100, 700, 1500};
    const int64_t n = on_gpu() ? 1000003 : 2003;
    FOR_EACH_ROUND (k, LENGTH(distinct)) {
        Table t = {JP_F32, built_in_operator("sum", JP_F32), n, float_keys(distinct[k], n)};
        float *values = convert_items(JP_F32, JP_I64, random_below(1 << 24, n, SPREAD_EVEN), n);
        t.values = values;
        jp_group_by_args args = set_up(&t);
        OK(jp_group_by(q, &args));
        const float *folds = to_host(JP_F32, args.values_out.data, n);
        const int32_t *numbers = to_host(JP_I32, args.groups.data, n);
        args.unordered = 1;
        for (unsigned seed = 1; seed <= 2; seed++) {
            OK(jp_group_by(OPEN_SESSION(.seed = seed).queue, &args));
            const float *others = to_host(JP_F32, args.values_out.data, n);
            const int32_t *other_numbers = to_host(JP_I32, args.groups.data, n);
            for (int64_t i = 0; i < n; i++)
                assert_true(folds[numbers[i]] == others[other_numbers[i]]);
        }
    }
}

JP_STRUCT(Visit, {
    int16_t day;
    uint8_t shop, till;
});

TEST(group_by_takes_fields_a_count_from_the_device_and_short_outputs, SMALL_TILES) {
    Visit *d_keys = blank_device(JP_TYPE(Visit), 4);
    int32_t *d_sums = blank_device(JP_I32, 4);
    OK(jp_group_by(q, JP_ARGS(group_by,
                              .keys = JP_COMPUTED(
                                  JP_TYPE(Visit),
                                  JP_CODE("Visit{int16_t(i % 2 - 1), uint8_t(i / 4), uint8_t(i)}")),
                              .keys_out = JP_ARRAY(JP_TYPE(Visit), d_keys),
                              .values = JP_COMPUTED(JP_I32, JP_CODE("i")),
                              .values_out = JP_ARRAY(JP_I32, d_sums), .n = 60,
                              .n_device = DEVICE_VALUE(JP_I32, int32_t, 7), .op = JP_SUM,
                              .init = JP_VALUE(JP_I32, &(int32_t){100}),
                              .fields = JP_FIELDS(JP_ASCENDING(JP_I16, Visit, day),
                                                  JP_DESCENDING(JP_U8, Visit, shop)))));
    EXPECT_LIST(JP_TYPE(Visit), d_keys, Visit, {-1, 1, 4}, {-1, 0, 0}, {0, 1, 5}, {0, 0, 1});
    EXPECT_LIST(JP_I32, d_sums, int32_t, 110, 102, 105, 104);
}

TEST(group_by_hashes_more_groups_of_a_long_input, NEEDS_GPU) {
    const int64_t n = (1 << 23) + 9;
    check(
        (Table){JP_I64, built_in_operator("sum", JP_F32), n, random_keys(700000, n, SPREAD_EVEN)});
}

TEST(group_by_takes_other_types_at_full_size, NEEDS_GPU) {
    static const int64_t distinct[] = {2, 33, 1024, 1025, 150000, 400009};
    const jp_type *const keys[] = {JP_I64, JP_U8, JP_F64, JP_I128};
    const Operator operators[] = {
        built_in_operator("sum", JP_F32), built_in_operator("max", JP_I64),
        struct_operator(JP_TYPE(Bytes32)), struct_operator(JP_TYPE(Affine))};
    const int64_t n = 400009;
    FOR_EACH_ROUND (k, LENGTH(keys) * LENGTH(distinct)) {
        int64_t which = k / LENGTH(distinct), groups = distinct[k % LENGTH(distinct)];
        describe_case("%ld groups of %s", groups, keys[which]->name);
        int64_t *numbers = random_below(groups, n, which == 2 ? SPREAD_ZIPF : SPREAD_EVEN);
        check((Table){keys[which], operators[which], n,
                      convert_items(keys[which], JP_I64, numbers, n)});
    }
}

TEST(group_by_is_replayed_on_any_number_of_groups, NEEDS_GPU) {
    static const int64_t distinct[] = {5, 50000, 300000, 900, 300000};
    Table t = {JP_I64, built_in_operator("sum", JP_F32), 300007,
               random_keys(1, 300007, SPREAD_EVEN)};
    t.values = random_operands(&t.op, t.n);
    jp_group_by_args args = set_up(&t);
    begin_capture();
    OK(jp_group_by(q, &args));
    Graph *graph = end_capture();
    FOR_EACH_ROUND (k, LENGTH(distinct)) {
        const jp_view *outputs[] = {&args.keys_out, &args.values_out, &args.counts};
        for (int j = 0; j < LENGTH(outputs); j++)
            upload(outputs[j]->type, (void *)outputs[j]->data, blank_host(outputs[j]->type, t.n),
                   t.n);
        t.keys = random_keys(distinct[k], t.n, SPREAD_EVEN);
        upload(JP_I64, (void *)args.keys.data, t.keys, t.n);
        replay(graph);
        expect_groups(&t, &args);
    }
}

TEST(group_by_is_prepared_for_every_smaller_count, NEEDS_GPU) {
    Table t = {JP_I64, built_in_operator("sum", JP_F32), 300007,
               random_keys(1, 300007, SPREAD_EVEN)};
    t.values = t.keys;
    jp_group_by_args args = set_up(&t);
    OK(jp_prepare(test_context(), &args, NULL));
    uint64_t fetched = kernels_fetched(test_context());
    for (int64_t n = 290000; n > 0; n /= 3)
        check((Table){t.key, t.op, n, random_keys(n / 2 + 1, n, SPREAD_EVEN)});
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(group_by_refuses_bad_arguments, PLAIN) {
    jp_view keys = JP_ARRAY(JP_I32, blank_device(JP_I64, 4)),
            out = JP_ARRAY(JP_I32, blank_device(JP_I32, 4));
#define GROUP_BY(...) jp_group_by(q, JP_ARGS(group_by, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_MISSING, GROUP_BY(.keys = keys), "keys_out", "count");
    EXPECT_ERROR(JP_ERROR_MISSING, GROUP_BY(.keys = keys, .values = keys, .op = JP_SUM),
                 "values_out");
    EXPECT_ERROR(JP_ERROR_MISSING, GROUP_BY(.keys = keys, .values = keys, .values_out = out), "op");
    EXPECT_ERROR(JP_ERROR_MISSING, GROUP_BY(.keys = keys, .keys_out = out, .op = JP_SUM), "values");
    EXPECT_ERROR(JP_ERROR_MISSING,
                 GROUP_BY(.keys = JP_ARRAY(JP_TYPE(Affine), keys.data), .count = out), "fields",
                 "less");
    EXPECT_ERROR(JP_ERROR_TYPE, GROUP_BY(.keys = keys, .n = 1L << 31, .counts = out), "counts");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, GROUP_BY(.keys = keys, .keys_out = keys, .n = 4), "keys_out");
}
