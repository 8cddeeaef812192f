#include "support/test.h"

static void subtract(const Operator *op, void *a, const void *b) {
    Number x = load_number(op->type, a, 0), y = load_number(op->type, b, 0);
    store_number(op->type, a, 0, (Number){x.bits - y.bits, x.re - y.re, x.im - y.im});
}

static Operator default_operator(const jp_type *type) {
    return (Operator){"a - b", type, NULL, subtract};
}

static void check(const Operator *op, int64_t n, bool right, bool in_place) {
    const jp_type *type = op->type;
    describe_case("%s, right %d, in place %d", type->name, right, in_place);
    bool rounds = kind_of(type) & (REAL | COMPLEX);
    void *items = rounds ? random_whole(type, n, -100, 100) : random_items(type, n);
    void *expected = host_copy(type, items, n);
    for (int64_t i = !right; i < n - right; i++)
        op->apply(op, item_at(type, expected, i), item_at(type, items, right ? i + 1 : i - 1));

    void *d_in = to_device(type, items, n), *d_out = in_place ? d_in : blank_device(type, n);
    OK(jp_adjacent_difference(test_queue(), JP_ARGS(adjacent_difference, .in = JP_ARRAY(type, d_in),
                                                    .out = JP_ARRAY(type, d_out), .n = n,
                                                    .op = op->code, .right = right)));
    EXPECT_VALUES(type, d_out, expected, n);
}

TEST(adjacent_difference_subtracts_every_type, PLAIN) {
    bool right = false;
    FOR_EACH_TYPE (type, BUILT_IN) {
        Operator op = default_operator(type);
        right = !right;
        FOR_SOME_SIZES (n, type)
            check(&op, n, right, false);
    }
}

TEST(adjacent_difference_passes_the_neighbour_second, PLAIN) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_SIZE (n, op.type) {
        check(&op, n, false, false);
        check(&op, n, true, false);
    }
}

/* In place, a tile's neighbour may overwrite the item that the tile needs. */
TEST(adjacent_difference_works_in_place_in_any_schedule, SANITIZE | SCHEDULES) {
    Operator op = default_operator(JP_U32);
    FOR_EACH_SIZE (n, op.type)
        check(&op, n, true, true);
    check(&op, many_tiles(op.type), false, true);
}

TEST(adjacent_difference_takes_structs_of_any_size, PLAIN) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs)) {
        Operator op = struct_operator(awkward_structs[k]);
        FOR_SOME_SIZES (n, op.type)
            check(&op, n, k % 2, k > 1);
    }
}

TEST(adjacent_difference_gives_the_type_of_the_output, PLAIN) {
    uint8_t *d_in = to_device(JP_U8, (uint8_t[]){200, 3, 255, 0}, 4);
    int32_t *d_out = blank_device(JP_I32, 4);
    OK(jp_adjacent_difference(q, JP_ARGS(adjacent_difference, .in = JP_ARRAY(JP_U8, d_in),
                                         .out = JP_ARRAY(JP_I32, d_out), .n = 4)));
    EXPECT_LIST(JP_I32, d_out, int32_t, 200, -197, 252, -255);
}

TEST(adjacent_difference_to_the_right_copies_the_last_counted_item, PLAIN) {
    int32_t weight = 10, *d_out = blank_device(JP_I32, 6);
    OK(jp_adjacent_difference(
        q, JP_ARGS(
               adjacent_difference, .in = JP_COMPUTED(JP_I32, JP_CODE("i + 1")),
               .out = JP_ARRAY(JP_I32, d_out), .n = 6, .n_device = DEVICE_VALUE(JP_I64, int64_t, 4),
               .op = JP_CODE("weight * a + b", JP_SCALAR("weight", JP_I32, &weight)), .right = 1)));
    EXPECT_LIST(JP_I32, d_out, int32_t, 12, 23, 34, 4, -1, -1);
}

TEST(adjacent_difference_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(adjacent_difference, .in = JP_ARRAY(JP_F16, NULL),
                                     .out = JP_ARRAY(JP_F16, NULL), .n = 1L << 33));
    Operator op = struct_operator(JP_TYPE(Bytes384));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(adjacent_difference, .in = JP_ARRAY(op.type, NULL),
                                     .out = JP_ARRAY(op.type, NULL), .n = 1000, .op = op.code,
                                     .right = 1));
}

TEST(adjacent_difference_goes_past_32_bits_in_place, PAST_32_BITS) {
    int64_t n = (1L << 32) + 1001;
    jp_view items = JP_ARRAY(JP_U8, huge_device(JP_U8, n));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, JP_CODE("i % 251")), .out = items, .n = n)));
    OK(jp_adjacent_difference(q, JP_ARGS(adjacent_difference, .in = items, .out = items, .n = n)));
    expect_on_device(JP_U8, items.data, n, "i == 0 ? 0 : i % 251 ? 1 : 256 - 250");
}
