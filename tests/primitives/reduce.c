#include "support/test.h"

/* `init` is NULL or a host value, which `init_view` also gives. */
static void check_items(const Operator *op, const void *items, int64_t n, const void *init,
                        jp_view init_view) {
    const jp_type *type = op->type;
    Operator wide = *op;
    wide.type = accumulator_of(type);
    void *fold = serial_reduce(&wide, init ? convert_items(wide.type, type, init, 1) : NULL,
                               convert_items(wide.type, type, items, n), n);
    void *d_out = blank_device(type, 1);
    OK(jp_reduce(test_queue(),
                 JP_ARGS(reduce, .in = JP_ARRAY(type, to_device(type, items, n)),
                         .out = JP_ARRAY(type, d_out), .n = n, .op = op->code, .init = init_view)));
    EXPECT_VALUES(type, d_out, convert_items(type, wide.type, fold, 1), 1);
}

static void check(const Operator *op, int64_t n) {
    describe_case("%s of %s", op->name, op->type->name);
    check_items(op, random_operands(op, n), n, NULL, (jp_view){0});
}

/* The cpu back end, which is slow to compile, takes every third pair. */
TEST(reduce_folds_every_type_with_every_operator, PLAIN) {
    int types = 0;
    FOR_EACH_TYPE (type, BUILT_IN) {
        types++;
        for (int k = 0; k < BUILT_IN_OPERATOR_COUNT; k++) {
            if (!operator_suits(built_in_operators[k], type) || (!on_gpu() && (types + k) % 3))
                continue;
            Operator op = built_in_operator(built_in_operators[k], type);
            FOR_SOME_SIZES (n, type->size < 4 ? JP_I32 : type)
                check(&op, n);
        }
    }
}

TEST(reduce_sums_every_size, SANITIZE) {
    Operator op = built_in_operator("sum", JP_U32);
    FOR_EACH_SIZE (n, op.type)
        check(&op, n);
}

TEST(reduce_keeps_the_order_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_SIZE (n, op.type)
        check(&op, n);
}

TEST(reduce_takes_structs_of_any_size, ALONE) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs)) {
        Operator op = struct_operator(awkward_structs[k]);
        FOR_EACH_SIZE (n, op.type)
            check(&op, n);
    }
}

TEST(reduce_puts_the_initial_value_first_and_once, PLAIN) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_SIZE (n, op.type) {
        void *init = random_operands(&op, 1), *items = random_operands(&op, n);
        check_items(&op, items, n, init, JP_VALUE(op.type, init));
        check_items(&op, items, n, init, JP_ARRAY(op.type, to_device(op.type, init, 1)));
    }
}

/* The fold of a whole is the fold of its second part, started from the fold of its first. */
TEST(reduce_of_random_parts_chains_to_the_whole, SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 15) {
        int64_t n = 1 + random_size(op.type), cut = random_between(1, n);
        describe_case("%ld items cut at %ld", n, cut);
        Affine *items = random_operands(&op, n), *d_in = to_device(op.type, items, n);
        Affine *d_folds = blank_device(op.type, 2);
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(op.type, d_in),
                                .out = JP_ARRAY(op.type, d_folds), .n = cut, .op = op.code)));
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(op.type, d_in + cut),
                                .out = JP_ARRAY(op.type, d_folds + 1), .n = n - cut, .op = op.code,
                                .init = JP_ARRAY(op.type, d_folds))));
        EXPECT_ITEMS(op.type, d_folds + 1, serial_reduce(&op, NULL, items, n), 1);
    }
}

TEST(reduce_sums_bytes_at_every_offset, SANITIZE) {
    FOR_EACH_ROUND (offset, 16) {
        describe_case("offset %ld", offset);
        int64_t n = offset % 5 ? 1000 : several_tiles(JP_U8);
        uint8_t *d_in = to_device_at(JP_U8, random_whole(JP_U8, n, 1, 1), n, offset);
        uint64_t *d_sum = blank_device(JP_U64, 1);
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(JP_U8, d_in), .out = JP_ARRAY(JP_U64, d_sum),
                                .n = n, .op = JP_SUM)));
        EXPECT_LIST(JP_U64, d_sum, uint64_t, n);
    }
}

TEST(reduce_accumulates_in_the_common_type_unless_told, PLAIN) {
    int32_t *d_in = to_device(JP_I32, random_whole(JP_I32, 4, 1 << 30, 1 << 30), 4);
    int64_t *d_sum = blank_device(JP_I64, 1);
    jp_reduce_args args = *JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, d_in),
                                   .out = JP_ARRAY(JP_I64, d_sum), .n = 4, .op = JP_SUM);
    OK(jp_reduce(q, &args));
    EXPECT_LIST(JP_I64, d_sum, int64_t, 4294967296);

    args.n = 3;
    args.acc = JP_I32;
    OK(jp_reduce(q, &args));
    EXPECT_LIST(JP_I64, d_sum, int64_t, -(1 << 30));

    args.in = JP_ARRAY(JP_F32, to_device(JP_F32, (float[]){0.75F, 0.75F, 0.75F}, 3));
    args.acc = NULL;
    OK(jp_reduce(q, &args));
    EXPECT_LIST(JP_I64, d_sum, int64_t, 2);
}

TEST(reduce_accumulates_16_bit_floats_as_f32, PLAIN) {
    enum { N = 40000 };
    const jp_type *const types[] = {JP_F16, JP_BF16};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        Operator op = built_in_operator("sum", types[k]);
        check_items(&op, random_whole(op.type, N, 0, 3), N, NULL, (jp_view){0});
    }
}

TEST(reduce_computes_a_dot_product_from_columns, PLAIN) {
    FOR_SOME_SIZES (n, JP_F32) {
        float *xs = random_whole(JP_F32, n, -9999, 9999),
              *ys = random_whole(JP_F32, n, -9999, 9999);
        double bias = 0.5, dot = bias, *d_dot = blank_device(JP_F64, 1);
        for (int64_t i = 0; i < n; i++)
            dot += (double)xs[i] * ys[i];
        const jp_code *product =
            JP_CODE("(double)x * y", JP_COLUMN("x", JP_F32, to_device(JP_F32, xs, n)),
                    JP_COLUMN("y", JP_F32, to_device_at(JP_F32, ys, n, n % 2 * 4)));
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_F64, product),
                                .out = JP_ARRAY(JP_F64, d_dot), .n = n, .op = JP_SUM,
                                .init = JP_VALUE(JP_F64, &bias))));
        EXPECT_ITEMS(JP_F64, d_dot, &dot, 1);
    }
}

TEST(reduce_shows_a_commutative_operator_only_real_items, PLAIN) {
    int32_t *d_alarm = zeroed_device(JP_I32, 1), *d_sum = blank_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    const jp_code *op =
        JP_CODE_WITH(NULL, JP_COMMUTATIVE, add_multiples_of_32, JP_SCALAR("alarm", JP_U64, &alarm));
    FOR_EACH_SIZE (n, JP_I32) {
        int32_t *d_in = to_device(JP_I32, random_whole(JP_I32, n, 32, 32), n);
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, d_in),
                                .out = JP_ARRAY(JP_I32, d_sum), .n = n, .op = op)));
        EXPECT_LIST(JP_I32, d_sum, int32_t, n ? 32 * (int32_t)n : -1);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

TEST(reduce_min_and_max_give_a_nan_from_anywhere_and_keep_infinities, PLAIN) {
    FOR_EACH_TYPE (type, REAL) {
        FOR_EACH_ROUND (k, 12) {
            Operator op = built_in_operator(k % 2 ? "min" : "max", type);
            int64_t n = k < 6 ? 10 : several_tiles(JP_F64);
            void *items = random_items(type, n);
            int64_t places[] = {0, random_between(0, n - 1), n - 1};
            store_number(type, items, places[k % 3], real_number(k % 4 < 2 ? NAN : -NAN));
            check_items(&op, items, n, NULL, (jp_view){0});

            for (int64_t i = 0; i < n; i++)
                store_number(type, items, i, real_number(k % 2 ? INFINITY : -INFINITY));
            check_items(&op, items, n, NULL, (jp_view){0});
        }
    }
}

/* An identity of +0 that slipped into the sum would lose the sign. */
TEST(reduce_sums_negative_zeros_to_a_negative_zero, PLAIN) {
    FOR_SOME_SIZES (n, JP_F32) {
        uint32_t *d_in = to_device(JP_U32, random_whole(JP_U32, n, 1L << 31, 1L << 31), n);
        float *d_sum = blank_device(JP_F32, 1);
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_ARRAY(JP_F32, d_in),
                                .out = JP_ARRAY(JP_F32, d_sum), .n = n, .op = JP_SUM)));
        EXPECT_LIST(JP_F32, d_sum, float, n ? -0.0F : 0.0F);
    }
}

static float sum_floats(jp_queue *queue, const float *items, int64_t n, size_t offset,
                        bool portable) {
    float *d_in = to_device_at(JP_F32, items, n, offset), *d_sum = blank_device(JP_F32, 1);
    OK(jp_reduce(queue,
                 JP_ARGS(reduce, .in = JP_ARRAY(JP_F32, d_in), .out = JP_ARRAY(JP_F32, d_sum),
                         .n = n, .op = JP_SUM, .portable = portable)));
    return *(float *)to_host(JP_F32, d_sum, 1);
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TEST(reduce_rounds_alike_in_any_schedule_and_at_any_address, PLAIN) {
    const int64_t sizes[] = {100, 5000, many_tiles(JP_F32)};
    FOR_EACH_ROUND (k, LENGTH(sizes)) {
        float *items = random_items(JP_F32, sizes[k]);
        uint32_t first = bits_of(sum_floats(q, items, sizes[k], 0, false));
        FOR_EACH_ROUND (run, 5) {
            jp_queue *other = OPEN_SESSION(.seed = run + 1).queue;
            assert_int_equal(bits_of(sum_floats(other, items, sizes[k], 4 * run, false)), first);
        }
    }
}

/* The bits were recorded on the cpu back end, so a GPU that gives them agrees with it. Users may
 * have stored such sums, so no tuning may change them. */
TEST(reduce_portable_gives_the_recorded_bits, PLAIN) {
    static const struct {
        int64_t n;
        uint32_t bits;
    } records[] = {{1000, 0xcc2105b7}, {70001, 0x4d88e515}, {3000017, 0xcf20a32e}};
    FOR_EACH_ROUND (k, LENGTH(records)) {
        int64_t n = records[k].n;
        describe_size(n);
        float *items = blank_host(JP_F32, n);
        double exact = 0, magnitude = 0;
        for (int64_t i = 0; i < n; i++) {
            items[i] = (float)(int32_t)((uint32_t)(i * i) * 2654435761U) / 1024;
            exact += items[i];
            magnitude += fabsf(items[i]);
        }
        float sum = sum_floats(q, items, n, 4 * k, true);
        assert_true(fabs(sum - exact) < 1e-7 * magnitude);
        assert_int_equal(bits_of(sum), records[k].bits);
    }
}

TEST(reduce_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, NULL),
                                     .out = JP_ARRAY(JP_I32, NULL), .n = 1L << 33, .op = JP_SUM));
    EXPECT_COMPILES_FOR_GPUS(
        JP_ARGS(reduce, .in = JP_ARRAY(JP_F16, NULL), .out = JP_ARRAY(JP_F16, NULL), .n = 1L << 33,
                .n_device = JP_ARRAY(JP_U32, NULL), .op = JP_MIN, .portable = 1));
    const jp_type *const types[] = {JP_TYPE(Affine), JP_TYPE(Bytes384)};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        jp_view items = JP_ARRAY(types[k], NULL);
        EXPECT_COMPILES_FOR_GPUS(JP_ARGS(reduce, .in = items, .out = items, .n = 1 << 24,
                                         .op = struct_operator(types[k]).code, .init = items));
    }
}

TEST(reduce_counts_around_32_bits, PAST_32_BITS) {
    static const uint64_t sizes[] = {(1UL << 31) - 1, (1UL << 32) - 1, (1UL << 32) + 1, 5000000003};
    uint64_t *d_sum = blank_device(JP_U64, 1);
    FOR_EACH_ROUND (k, LENGTH(sizes)) {
        OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_U64, JP_CODE("i")),
                                .out = JP_ARRAY(JP_U64, d_sum), .n = sizes[k], .op = JP_SUM)));
        EXPECT_LIST(JP_U64, d_sum, uint64_t, sizes[k] * ((sizes[k] - 1) / 2));
    }
}

JP_STRUCT(Span, { int64_t begin, end; });

TEST(reduce_keeps_the_order_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 1001;
    Span *d_span = blank_device(JP_TYPE(Span), 1);
    const jp_code *join = JP_CODE("a.end == b.begin ? Span{a.begin, b.end} : Span{-1, -2}");
    OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_TYPE(Span), JP_CODE("Span{i, i + 1}")),
                            .out = JP_ARRAY(JP_TYPE(Span), d_span), .n = n, .op = join)));
    EXPECT_LIST(JP_I64, d_span, int64_t, 0, n);
}
