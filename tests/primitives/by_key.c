/* jp_unique and jp_reduce_by_key. */
#include "support/picks.h"
#include "support/test.h"

enum { IN_PLACE = 1, SHIFTED = 2, DEVICE_COUNT = 4, INIT = 8 };

static int64_t random_length(void) {
    static const int64_t lengths[] = {0, 0, 1, 2, 8, 16, 10000, 1L << 40};
    return lengths[random_between(0, LENGTH(lengths) - 1)];
}

static jp_view input(const jp_type *type, const void *items, int64_t n, unsigned how) {
    return JP_ARRAY(type, to_device_at(type, items, n, how & SHIFTED ? type->alignment : 0));
}

static jp_view output(jp_view in, int64_t n, unsigned how) {
    return how & IN_PLACE ? in : JP_ARRAY(in.type, blank_device(in.type, n));
}

static jp_view count_view(int64_t count, unsigned how) {
    return how & DEVICE_COUNT ? DEVICE_VALUE(JP_I64, int64_t, count) : (jp_view){0};
}

/* `value` may be NULL. */
static void check_unique(const jp_type *key, const jp_type *value, int64_t n, unsigned how) {
    int64_t length = random_length(), count = how & DEVICE_COUNT ? random_between(0, n) : n;
    describe_case("%s in runs of %ld, flags %u", key->name, length, how);
    void *keys = random_runs(key, n, length), *values = value ? random_items(value, n) : NULL;
    jp_unique_args args = *JP_ARGS(unique, .keys = input(key, keys, n, how), .n = n,
                                   .n_device = count_view(count, how), .equal = equality_of(key),
                                   .count = JP_ARRAY(JP_I64, blank_device(JP_I64, 1)));
    args.keys_out = output(args.keys, n, how);
    if (value) {
        args.values = input(value, values, n, how);
        args.values_out = output(args.values, n, how);
    }
    OK(jp_unique(test_queue(), &args));

    Picks heads = heads_of(key, keys, count);
    EXPECT_LIST(JP_I64, args.count.data, int64_t, heads.count);
    EXPECT_PICKED(key, args.keys_out.data, n, how & IN_PLACE ? keys : NULL, keys, heads);
    if (value)
        EXPECT_PICKED(value, args.values_out.data, n, how & IN_PLACE ? values : NULL, values,
                      heads);
}

TEST(unique_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32)
        check_unique(JP_U32, NULL, n, random_bits() & IN_PLACE);
}

TEST(unique_with_values_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_SOME_SIZES (n, JP_I64) {
        check_unique(JP_I32, JP_I64, n, DEVICE_COUNT);
        check_unique(JP_I32, JP_I64, n, DEVICE_COUNT | IN_PLACE);
    }
}

TEST(unique_of_random_sizes, SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (k, 30)
        check_unique(JP_I32, JP_I64, random_size(JP_I64),
                     DEVICE_COUNT | (random_bits() & IN_PLACE));
}

TEST(unique_takes_narrow_wide_and_awkward_items, LARGE_TILES) {
    const jp_type *const pairs[][2] = {{JP_BOOL, JP_TYPE(Bytes12)},
                                       {JP_TYPE(Bytes3), JP_U8},
                                       {JP_F16, JP_TYPE(Bytes384)},
                                       {JP_TYPE(Bytes384), JP_C128},
                                       {JP_C64, JP_U16},
                                       {JP_TYPE(Aligned128), JP_TYPE(Aligned128)}};
    FOR_EACH_ROUND (k, LENGTH(pairs)) {
        const jp_type *key = pairs[k][0], *value = pairs[k][1];
        FOR_SOME_SIZES (n, key->size > value->size ? key : value) {
            check_unique(key, value, n, 0);
            check_unique(key, value, n, IN_PLACE);
        }
    }
}

/* Nothing is dropped, so each tile changes the key that the next one starts by looking at. */
TEST(unique_in_place_may_change_the_keys, SMALL_TILES | SCHEDULES) {
    int64_t n = many_tiles(JP_I32);
    int32_t *items = blank_host(JP_I32, n + 1);
    for (int32_t i = 0; i <= n; i++)
        items[i] = i;
    int32_t *d_items = to_device(JP_I32, items, n);
    const jp_code *next = JP_CODE("x + 1", JP_COLUMN("x", JP_I32, d_items));
    OK(jp_unique(q, JP_ARGS(unique, .keys = JP_COMPUTED(JP_I32, next),
                            .keys_out = JP_ARRAY(JP_I32, d_items), .n = n)));
    EXPECT_ITEMS(JP_I32, d_items, items + 1, n);
}

TEST(unique_compares_floats_by_value_and_keeps_their_bits, PLAIN) {
    jp_view keys = input(JP_F32, (float[]){NAN, NAN, -0.0F, 0, 1, 0, -0.0F}, 7, 0);
    OK(jp_unique(q, JP_ARGS(unique, .keys = keys, .keys_out = keys, .n = 7)));
    EXPECT_LIST(JP_F32, keys.data, float, NAN, NAN, -0.0F, 1, 0);
}

TEST(unique_shows_an_equality_each_key_after_the_one_before, PLAIN) {
    int64_t n = several_tiles(JP_I32), *d_count = blank_device(JP_I64, 1);
    OK(jp_unique(q, JP_ARGS(unique, .keys = JP_COMPUTED(JP_I32, JP_CODE("i + i / 100")), .n = n,
                            .equal = JP_CODE("b == a + 1"), .count = JP_ARRAY(JP_I64, d_count))));
    EXPECT_LIST(JP_I64, d_count, int64_t, (n + 99) / 100);
}

static void *fold_runs(const Operator *op, const void *init, const void *values, int64_t n,
                       Picks heads) {
    void *folds = blank_host(op->type, heads.count);
    for (int64_t run = 0; run < heads.count; run++) {
        void *fold = item_at(op->type, folds, run);
        int64_t i = heads.at[run], end = run + 1 < heads.count ? heads.at[run + 1] : n;
        memcpy(fold, init ? init : item_at(op->type, values, i++), op->type->size);
        for (; i < end; i++)
            op->apply(op, fold, item_at(op->type, values, i));
    }
    return folds;
}

static void check_reduce(const jp_type *key, const Operator *op, int64_t n, unsigned how) {
    const jp_type *type = op->type;
    int64_t length = random_length(), count = how & DEVICE_COUNT ? random_between(0, n) : n;
    describe_case("%s by %s in runs of %ld, flags %u", type->name, key->name, length, how);
    void *keys = random_runs(key, n, length), *values = random_operands(op, n);
    void *init = how & INIT ? random_operands(op, 1) : NULL;
    void *d_keys = blank_device(key, n), *d_folds = blank_device(type, n);
    int32_t *d_count = blank_device(JP_I32, 1);
    OK(jp_reduce_by_key(
        test_queue(),
        JP_ARGS(reduce_by_key, .keys = input(key, keys, n, how), .keys_out = JP_ARRAY(key, d_keys),
                .values = input(type, values, n, how), .values_out = JP_ARRAY(type, d_folds),
                .n = n, .n_device = count_view(count, how), .op = op->code,
                .init = init ? input(type, init, 1, 0) : (jp_view){0}, .equal = equality_of(key),
                .count = JP_ARRAY(JP_I32, d_count))));

    Picks heads = heads_of(key, keys, count);
    EXPECT_LIST(JP_I32, d_count, int32_t, (int32_t)heads.count);
    EXPECT_PICKED(key, d_keys, n, NULL, keys, heads);
    EXPECT_VALUES(type, d_folds, fold_runs(op, init, values, count, heads), heads.count);
    EXPECT_BLANK(type, item_at(type, d_folds, heads.count), n - heads.count);
}

TEST(reduce_by_key_at_every_size, PLAIN) {
    Operator op = built_in_operator("sum", JP_F32);
    FOR_EACH_SIZE (n, JP_U32)
        check_reduce(JP_U32, &op, n, 0);
}

TEST(calls_by_key_take_a_long_input, NEEDS_GPU) {
    Operator op = built_in_operator("xor", JP_U32);
    check_unique(JP_U32, NULL, LONG_INPUT, IN_PLACE);
    check_reduce(JP_U32, &op, LONG_INPUT, 0);
}

TEST(reduce_by_key_keeps_the_order_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_SOME_SIZES (n, op.type)
        check_reduce(JP_I16, &op, n, DEVICE_COUNT | INIT);
}

TEST(reduce_by_key_of_random_sizes, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 30)
        check_reduce(JP_I16, &op, k ? random_size(op.type) : 3 * many_tiles(op.type),
                     DEVICE_COUNT | (random_bits() & INIT));
}

TEST(reduce_by_key_takes_narrow_wide_and_awkward_items, LARGE_TILES) {
    const jp_type *const keys[] = {JP_U8, JP_TYPE(Bytes384), JP_I128, JP_TYPE(Bytes12), JP_F64,
                                   JP_U8};
    const Operator ops[] = {
        built_in_operator("xor", JP_U8),    built_in_operator("max", JP_F64),
        struct_operator(JP_TYPE(Bytes3)),   built_in_operator("min", JP_I16),
        struct_operator(JP_TYPE(Bytes384)), struct_operator(JP_TYPE(Aligned128))};
    FOR_EACH_ROUND (k, LENGTH(ops)) {
        FOR_SOME_SIZES (n, keys[k]->size > ops[k].type->size ? keys[k] : ops[k].type)
            check_reduce(keys[k], &ops[k], n, k % 2 ? 0 : INIT);
    }
}

TEST(calls_by_key_take_the_largest_struct, ALONE) {
    Operator op = struct_operator(JP_TYPE(Bytes4096));
    FOR_SOME_SIZES (n, op.type) {
        check_unique(op.type, op.type, n, IN_PLACE);
        check_reduce(op.type, &op, n, INIT);
    }
}

TEST(reduce_by_key_accumulates_wider_than_its_values, PLAIN) {
    uint8_t one = 1;
    uint64_t *d_sums = blank_device(JP_U64, 3);
    jp_view keys = JP_COMPUTED(JP_I32, JP_CODE("i / 260"));
    OK(jp_reduce_by_key(q,
                        JP_ARGS(reduce_by_key, .keys = keys, .values = JP_VALUE(JP_U8, &one),
                                .values_out = JP_ARRAY(JP_U64, d_sums), .n = 600, .op = JP_SUM)));
    EXPECT_LIST(JP_U64, d_sums, uint64_t, 260, 260, 80);

    float *d_sum = blank_device(JP_F32, 1);
    OK(jp_reduce_by_key(q, JP_ARGS(reduce_by_key, .keys = keys, .n = 3, .op = JP_SUM, .acc = JP_F64,
                                   .values = input(JP_F32, (float[]){0x1p30F, 1, -0x1p30F}, 3, 0),
                                   .values_out = JP_ARRAY(JP_F32, d_sum))));
    EXPECT_LIST(JP_F32, d_sum, float, 1);
}

TEST(reduce_by_key_shows_an_operator_only_real_items, SMALL_TILES | SCHEDULES) {
    int32_t *d_alarm = zeroed_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    Operator sum = built_in_operator("sum", JP_I32);
    FOR_SOME_SIZES (n, JP_I32) {
        int32_t *keys = random_runs(JP_I32, n, 0), *values = random_whole(JP_I32, n, 32, 32);
        int32_t *d_sums = blank_device(JP_I32, n);
        OK(jp_reduce_by_key(
            q,
            JP_ARGS(reduce_by_key, .keys = input(JP_I32, keys, n, 0), .n = n,
                    .values = input(JP_I32, values, n, 0), .values_out = JP_ARRAY(JP_I32, d_sums),
                    .op = JP_CODE(add_multiples_of_32, JP_SCALAR("alarm", JP_U64, &alarm)))));
        Picks heads = heads_of(JP_I32, keys, n);
        EXPECT_ITEMS(JP_I32, d_sums, fold_runs(&sum, NULL, values, n, heads), heads.count);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

static double *sum_doubles(jp_queue *queue, const int32_t *keys, const double *values, int64_t n,
                           unsigned how) {
    double *d_sums = blank_device(JP_F64, n);
    OK(jp_reduce_by_key(queue, JP_ARGS(reduce_by_key, .keys = input(JP_I32, keys, n, how), .n = n,
                                       .values = input(JP_F64, values, n, how), .op = JP_SUM,
                                       .values_out = JP_ARRAY(JP_F64, d_sums))));
    return d_sums;
}

TEST(reduce_by_key_rounds_alike_in_any_schedule_and_at_any_address, SMALL_TILES) {
    int64_t n = 4 * many_tiles(JP_F64);
    int32_t *keys = random_runs(JP_I32, n, n / 8);
    double *values = random_items(JP_F64, n);
    double *first = to_host(JP_F64, sum_doubles(q, keys, values, n, 0), n);
    FOR_EACH_ROUND (run, on_gpu() ? 20 : 4) {
        jp_queue *other = OPEN_SESSION(.seed = run + 1).queue;
        EXPECT_ITEMS(JP_F64, sum_doubles(other, keys, values, n, run % 2 * SHIFTED), first, n);
    }
}

TEST(calls_by_key_refuse_bad_arguments, SANITIZE) {
    int32_t *d = zeroed_device(JP_I32, 300);
    jp_view in = JP_ARRAY(JP_I32, d), out = JP_ARRAY(JP_I32, d + 100);
    jp_view pairs = JP_ARRAY(JP_TYPE(Affine), d + 200);
#define REFUSED(name, status, field, ...)                                                          \
    EXPECT_ERROR(status, jp_##name(q, JP_ARGS(name, .n = 9, __VA_ARGS__)), field)
    REFUSED(unique, JP_ERROR_MISSING, "keys", .keys_out = out);
    REFUSED(unique, JP_ERROR_MISSING, "keys_out", .keys = in);
    REFUSED(unique, JP_ERROR_MISSING, "values", .keys = in, .values_out = out);
    REFUSED(unique, JP_ERROR_MISSING, "values_out", .keys = in, .keys_out = out, .values = in);
    REFUSED(unique, JP_ERROR_MISSING, "equal", .keys = pairs, .keys_out = pairs);
    REFUSED(unique, JP_ERROR_TYPE, "keys_out", .keys = in, .keys_out = pairs);
    REFUSED(unique, JP_ERROR_OVERLAP, "keys_out", .keys = in, .keys_out = JP_ARRAY(JP_I32, d + 1));
    REFUSED(reduce_by_key, JP_ERROR_MISSING, "values", .keys = in, .values_out = out, .op = JP_SUM);
    REFUSED(reduce_by_key, JP_ERROR_MISSING, "values_out", .keys = in, .values = in, .op = JP_SUM);
    REFUSED(reduce_by_key, JP_ERROR_MISSING, "op", .keys = in, .values = in, .values_out = out);
    REFUSED(reduce_by_key, JP_ERROR_TYPE, "values", .keys = in, .values = pairs, .values_out = out,
            .op = JP_SUM);
    REFUSED(reduce_by_key, JP_ERROR_TYPE, "init", .keys = in, .values = in, .values_out = out,
            .op = JP_SUM, .init = pairs);
    REFUSED(reduce_by_key, JP_ERROR_OVERLAP, "values_out", .keys = in, .values = out,
            .values_out = out, .op = JP_SUM);
    expect_working(q);
}

TEST(calls_by_key_are_covered_by_prepare, PLAIN) {
    jp_view keys = JP_ARRAY(JP_U32, NULL), values = JP_ARRAY(JP_F32, NULL);
    prepare_exactly(JP_ARGS(unique, .keys = keys, .keys_out = keys, .n = 1 << 20,
                            .count = JP_ARRAY(JP_I64, NULL)));
    uint64_t kernels = prepare_exactly(JP_ARGS(reduce_by_key, .keys = keys, .keys_out = keys,
                                               .values = values, .values_out = values, .n = 1 << 20,
                                               .op = JP_SUM, .count = JP_ARRAY(JP_I32, NULL)));
    Operator op = built_in_operator("sum", JP_F32);
    FOR_SOME_SIZES (n, JP_U32) {
        check_unique(JP_U32, NULL, n, SHIFTED | IN_PLACE);
        check_unique(JP_U32, NULL, n, 0);
        check_reduce(JP_U32, &op, n, SHIFTED);
        check_reduce(JP_U32, &op, n, 0);
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(calls_by_key_replay_in_a_graph, NEEDS_GPU) {
    Operator op = built_in_operator("sum", JP_U32);
    int64_t n = many_tiles(JP_U32);
    uint32_t *d_keys = blank_device(JP_U32, n), *d_sums = blank_device(JP_U32, n);
    jp_view view = JP_ARRAY(JP_U32, d_keys);
    begin_capture();
    OK(jp_reduce_by_key(q, JP_ARGS(reduce_by_key, .keys = view, .values = view, .n = n,
                                   .op = JP_SUM, .values_out = JP_ARRAY(JP_U32, d_sums))));
    OK(jp_unique(q, JP_ARGS(unique, .keys = view, .keys_out = view, .n = n)));
    Graph *graph = end_capture();
    assert_int_equal(kernels_in(graph), 2);
    FOR_EACH_ROUND (run, 3) {
        uint32_t *keys = random_runs(JP_U32, n, run);
        upload(JP_U32, d_keys, keys, n);
        replay(graph);
        Picks heads = heads_of(JP_U32, keys, n);
        EXPECT_ITEMS(JP_U32, d_sums, fold_runs(&op, NULL, keys, n, heads), heads.count);
        EXPECT_PICKED(JP_U32, d_keys, n, keys, keys, heads);
    }
}

TEST(calls_by_key_compile_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_ARRAY(JP_F32, NULL), large = JP_ARRAY(JP_TYPE(Bytes384), NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(unique, .keys = numbers, .keys_out = numbers, .values = large,
                                     .values_out = large, .n = 1 << 20));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(reduce_by_key, .keys = numbers, .keys_out = numbers,
                                     .values = numbers, .values_out = JP_ARRAY(JP_F64, NULL),
                                     .n = 1 << 20, .op = JP_SUM));
}

TEST(calls_by_key_go_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001, one = 1, *d_count = blank_device(JP_I64, 1);
    int32_t *d_wrong = zeroed_device(JP_I32, 1);
    jp_binding wrong = JP_TABLE("wrong", JP_I32, d_wrong);
    OK(jp_unique(q,
                 JP_ARGS(unique, .keys = JP_COMPUTED(JP_I64, JP_CODE("i - (i > 7)")), .n = n,
                         .keys_out = JP_COMPUTED(JP_I64, JP_CODE("if (v != i) *wrong = 1", wrong)),
                         .count = JP_ARRAY(JP_I64, d_count))));
    EXPECT_LIST(JP_I64, d_count, int64_t, n - 1);
    EXPECT_LIST(JP_I32, d_wrong, int32_t, 0);

    int64_t *d_sums = blank_device(JP_I64, 2);
    OK(jp_reduce_by_key(q, JP_ARGS(reduce_by_key, .keys = JP_COMPUTED(JP_BOOL, JP_CODE("i > 7")),
                                   .values = JP_VALUE(JP_I64, &one), .n = n, .op = JP_SUM,
                                   .values_out = JP_ARRAY(JP_I64, d_sums))));
    EXPECT_LIST(JP_I64, d_sums, int64_t, 8, n - 8);
}
