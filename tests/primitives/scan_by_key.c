#include "support/layouts.h"
#include "support/test.h"

enum { EXCLUSIVE = 1, INIT = 2, IN_PLACE = 4, SHIFTED = 8, COUNTED = 16 };

/* Runs with the lengths of `mix`. Keys come back after two runs, which must not join them. */
static int32_t *random_runs(Mix mix, int64_t n) {
    Layout layout = random_layout(BY_OFFSETS, mix, n);
    int32_t *keys = random_whole(JP_I32, n, 5, 5), key = 0;
    for (int64_t s = 0; s < layout.count; s++) {
        key = (key + (layout.lengths[s] > 0)) % 3;
        for (int64_t k = 0; k < layout.lengths[s]; k++)
            keys[layout.begins[s] + k] = key;
    }
    return keys;
}

static void *serial_scan_by_key(const Operator *op, const void *init, const int32_t *keys,
                                const void *items, int64_t n, bool exclusive) {
    const jp_type *type = op->type;
    void *out = blank_host(type, n), *fold = blank_host(type, 1), *empty = empty_fold(op);
    for (int64_t i = 0; i < n; i++) {
        bool starts = i == 0 || keys[i] != keys[i - 1];
        if (starts)
            memcpy(fold, init ? init : empty, type->size);
        memcpy(item_at(type, out, i), fold, type->size);
        if (starts && !init)
            memcpy(fold, item_at(type, items, i), type->size);
        else
            op->apply(op, fold, item_at(type, items, i));
        if (!exclusive)
            memcpy(item_at(type, out, i), fold, type->size);
    }
    return out;
}

/* A struct key has its number in its first word, and noise in the others. */
static void *keys_as(const jp_type *type, const int32_t *keys, int64_t n) {
    if (kind_of(type) != STRUCT)
        return convert_items(type, JP_I32, keys, n);
    void *structs = random_items(type, n);
    for (int64_t i = 0; i < n; i++)
        memcpy(item_at(type, structs, i), &keys[i], sizeof *keys);
    return structs;
}

static void check(const Operator *op, const jp_type *key, Mix mix, int64_t n, unsigned how) {
    const jp_type *type = op->type;
    int32_t *keys = random_runs(mix, n);
    void *items = random_operands(op, n), *init = how & INIT ? random_operands(op, 1) : NULL;
    void *d_keys = to_device_at(key, keys_as(key, keys, n), n, how & SHIFTED ? key->alignment : 0);
    void *d_in = to_device(type, items, n), *d_out = how & IN_PLACE ? d_in : blank_device(type, n);
    int64_t used = how & COUNTED ? random_between(0, n) : n;
    jp_scan_args args =
        *JP_ARGS(scan, .in = JP_ARRAY(type, d_in), .out = JP_ARRAY(type, d_out), .n = n,
                 .keys = JP_ARRAY(key, d_keys), .op = op->code, .exclusive = how & EXCLUSIVE,
                 .equal = kind_of(key) == STRUCT ? JP_CODE("a.w[0] == b.w[0]") : NULL);
    if (init)
        args.init = JP_VALUE(type, init);
    if (how & COUNTED)
        args.n_device = DEVICE_VALUE(JP_I64, int64_t, used);
    OK(jp_scan(test_queue(), &args));
    EXPECT_VALUES(type, d_out, serial_scan_by_key(op, init, keys, items, used, args.exclusive),
                  used);
    EXPECT_BLANK(type, item_at(type, d_out, used), n - used);
}

TEST(scan_by_key_keeps_the_order_in_any_mix, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (mix, MIX_COUNT) {
        check(&op, JP_I32, mix, random_size(op.type), IN_PLACE);
        check(&op, JP_I32, mix, many_tiles(op.type) / 2, 0);
    }
}

TEST(scan_by_key_starts_each_run_from_the_initial_value, SANITIZE | SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 2 * MIX_COUNT)
        check(&op, JP_U8, k / 2, several_tiles(op.type), INIT | COUNTED | k % 2 * EXCLUSIVE);
}

TEST(scan_by_key_sums_at_every_size, PLAIN) {
    Operator op = built_in_operator("sum", JP_F32);
    FOR_EACH_SIZE (n, op.type)
        check(&op, JP_U32, random_between(0, MIX_COUNT - 1), n, 0);
    check(&op, JP_U32, SHORT, (1 << 20) + 9, 0);
}

TEST(scan_by_key_takes_keys_and_items_of_other_widths, PLAIN) {
    Operator bytes = built_in_operator("sum", JP_U8), longs = built_in_operator("max", JP_I64);
    Operator large = struct_operator(JP_TYPE(Bytes384));
    FOR_EACH_ROUND (k, 3) {
        Mix mix = k == 0 ? TINY : k == 1 ? SHORT : HEAVY_TAIL;
        check(&bytes, JP_I8, mix, 30000, SHIFTED);
        check(&bytes, JP_C128, mix, 3000, EXCLUSIVE);
        check(&longs, JP_F16, mix, 5000, EXCLUSIVE | IN_PLACE);
        check(&longs, JP_TYPE(Bytes4096), mix, 300, 0);
        check(&large, JP_TYPE(Bytes12), mix, 300, INIT | EXCLUSIVE);
    }
}

TEST(scan_by_key_parts_nans_and_joins_zeros, PLAIN) {
    float *d_keys = to_device(JP_F32, (float[]){NAN, NAN, 1, 1, 0.0F, -0.0F, NAN}, 7);
    int32_t one = 1, *d_out = blank_device(JP_I32, 7);
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_VALUE(JP_I32, &one), .out = JP_ARRAY(JP_I32, d_out),
                          .n = 7, .keys = JP_ARRAY(JP_F32, d_keys), .op = JP_SUM)));
    EXPECT_LIST(JP_I32, d_out, int32_t, 1, 1, 1, 2, 1, 2, 1);
}

TEST(scan_by_key_compares_each_key_with_the_next_and_no_other, SMALL_TILES) {
    int64_t n = several_tiles(JP_I32);
    int32_t one = 1, *d_out = blank_device(JP_I32, n), *d_alarm = zeroed_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    const jp_code *equal =
        JP_CODE("{ if (b != a + 1 || b >= n) *(int *)alarm = 1; return b % 77; }",
                JP_SCALAR("alarm", JP_U64, &alarm), JP_SCALAR("n", JP_I64, &n));
    OK(jp_scan(q,
               JP_ARGS(scan, .in = JP_VALUE(JP_I32, &one), .out = JP_ARRAY(JP_I32, d_out), .n = n,
                       .keys = JP_COMPUTED(JP_I32, JP_CODE("i")), .equal = equal, .op = JP_SUM)));
    expect_on_device(JP_I32, d_out, n, "i % 77 + 1");
    EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
}

TEST(scan_by_key_replays_in_a_graph, NEEDS_GPU) {
    Operator op = struct_operator(JP_TYPE(Affine));
    int64_t n = many_tiles(op.type);
    Affine *d_items = blank_device(op.type, n);
    int32_t *d_keys = blank_device(JP_I32, n);
    begin_capture();
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_ARRAY(op.type, d_items), .out = JP_ARRAY(op.type, d_items),
                          .n = n, .keys = JP_ARRAY(JP_I32, d_keys), .op = op.code)));
    Graph *graph = end_capture();
    assert_int_equal(kernels_in(graph), 1);
    FOR_EACH_ROUND (mix, MIX_COUNT) {
        int32_t *keys = random_runs(mix, n);
        Affine *items = random_operands(&op, n);
        upload(JP_I32, d_keys, keys, n);
        upload(op.type, d_items, items, n);
        replay(graph);
        EXPECT_ITEMS(op.type, d_items, serial_scan_by_key(&op, NULL, keys, items, n, false), n);
    }
}

TEST(scan_by_key_refuses_what_does_not_go_with_keys, PLAIN) {
    int32_t *d_items = zeroed_device(JP_I32, 16);
    jp_view keys = JP_ARRAY(JP_I32, d_items), items = JP_ARRAY(JP_I32, d_items + 12);
#define SCAN(...) jp_scan(q, JP_ARGS(scan, .in = items, .n = 4, .op = JP_SUM, __VA_ARGS__))
    EXPECT_REFUSED(
        JP_ERROR_INVALID,
        SCAN(.out = items, .keys = keys, .segments = JP_SEGMENTS(.count = 1, .length = 1)), "keys",
        "segments");
    EXPECT_REFUSED(JP_ERROR_INVALID, SCAN(.keys = keys, .total = items), "keys", "total");
    EXPECT_REFUSED(JP_ERROR_MISSING, SCAN(.out = items, .equal = JP_CODE("a == b")), "keys");
    EXPECT_REFUSED(JP_ERROR_MISSING,
                   SCAN(.out = items, .keys = JP_ARRAY(JP_TYPE(Bytes12), d_items)), "equal");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, SCAN(.out = keys, .keys = keys), "out", "keys");
#undef SCAN
}

TEST(scan_by_key_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_ARRAY(JP_F32, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(scan, .in = numbers, .out = numbers, .keys = numbers,
                                     .n = on_gpu() ? 1 << 30 : 1000, .op = JP_SUM));
}

TEST(scan_by_key_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001;
    uint8_t one = 1, *d_out = huge_device(JP_U8, n);
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_VALUE(JP_U8, &one), .out = JP_ARRAY(JP_U8, d_out), .n = n,
                          .keys = JP_COMPUTED(JP_I32, JP_CODE("i / 1000003")), .op = JP_SUM,
                          .exclusive = 1)));
    expect_on_device(JP_U8, d_out, n, "uint8_t(i % 1000003)");
}
