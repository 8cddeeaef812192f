#include "support/test.h"

enum { EXCLUSIVE = 1, HOST_INIT = 2, DEVICE_INIT = 4, TOTAL = 8, IN_PLACE = 16 };

static void check_items(const Operator *op, const void *items, int64_t n, unsigned how) {
    const jp_type *type = op->type;
    describe_case("%s of %s, flags %u", op->name, type->name, how);
    void *init = how & (HOST_INIT | DEVICE_INIT) ? random_operands(op, 1) : NULL;
    Operator wide = *op;
    wide.type = accumulator_of(type);
    void *folds = serial_scan(&wide, init ? convert_items(wide.type, type, init, 1) : NULL,
                              convert_items(wide.type, type, items, n), n);
    folds = convert_items(type, wide.type, folds, n + 1);

    void *d_in = to_device(type, items, n), *d_total = blank_device(type, 1);
    void *d_out = how & IN_PLACE ? d_in : blank_device(type, n);
    jp_scan_args args = *JP_ARGS(scan, .in = JP_ARRAY(type, d_in), .out = JP_ARRAY(type, d_out),
                                 .n = n, .op = op->code, .exclusive = how & EXCLUSIVE);
    if (init)
        args.init =
            how & HOST_INIT ? JP_VALUE(type, init) : JP_ARRAY(type, to_device(type, init, 1));
    if (how & TOTAL)
        args.total = JP_ARRAY(type, d_total);
    OK(jp_scan(test_queue(), &args));

    EXPECT_VALUES(type, d_out, item_at(type, folds, !args.exclusive), n);
    if (how & TOTAL)
        EXPECT_VALUES(type, d_total, item_at(type, folds, n), 1);
}

static void check(const Operator *op, int64_t n, unsigned how) {
    check_items(op, random_operands(op, n), n, how);
}

/* The tests of reduce pair every type with every operator. Here the types take turns at them. */
TEST(scan_runs_over_every_type_and_operator, PLAIN) {
    int turn = 0;
    FOR_EACH_TYPE (type, BUILT_IN) {
        do
            turn++;
        while (!operator_suits(built_in_operators[turn % BUILT_IN_OPERATOR_COUNT], type));
        Operator op = built_in_operator(built_in_operators[turn % BUILT_IN_OPERATOR_COUNT], type);
        FOR_SOME_SIZES (n, type)
            check(&op, n, TOTAL | (turn % 3 ? EXCLUSIVE : 0));
    }
}

TEST(scan_sums_each_width_at_every_size, PLAIN) {
    const jp_type *const types[] = {JP_U8, JP_F16, JP_U32, JP_F64, JP_I128};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        Operator op = built_in_operator("sum", types[k]);
        FOR_EACH_SIZE (n, op.type)
            check(&op, n, 0);
    }
}

TEST(scan_keeps_the_order_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_SIZE (n, op.type) {
        check(&op, n, TOTAL | IN_PLACE);
        check(&op, n, EXCLUSIVE | DEVICE_INIT | TOTAL);
    }
}

TEST(scan_of_random_sizes_with_an_initial_value, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (k, 30) {
        int64_t n = random_size(op.type);
        describe_size(n);
        check(&op, n, HOST_INIT | (random_bits() & (EXCLUSIVE | IN_PLACE)));
    }
}

/* Enough tiles that the look-back passes more than a warp of warps of them. */
/* The total lands on the initial value, as when a scan goes from chunk to chunk. */
static void check_reverse(const Operator *op, int64_t n, jp_view keys) {
    const jp_type *type = op->type;
    void *items = random_operands(op, n), *expected = blank_host(type, n);
    void *fold = random_operands(op, 1), *init = host_copy(type, fold, 1);
    for (int64_t i = n - 1; i >= 0; i--) {
        if (keys.kind && i % 100 == 99)
            memcpy(fold, init, type->size);
        op->apply(op, fold, item_at(type, items, i));
        memcpy(item_at(type, expected, i), fold, type->size);
    }
    jp_view in = JP_ARRAY(type, blank_device(type, n + 999));
    upload(type, (void *)in.data, items, n);
    jp_view state = JP_ARRAY(type, to_device(type, init, 1));
    OK(jp_scan(test_queue(),
               JP_ARGS(scan, .in = in, .out = in, .n = n + 999, .op = op->code, .keys = keys,
                       .n_device = DEVICE_VALUE(JP_I64, int64_t, n), .init = state,
                       .total = keys.kind ? (jp_view){0} : state, .reverse = 1)));
    EXPECT_ITEMS(type, in.data, expected, n);
    EXPECT_ITEMS(type, state.data, keys.kind ? init : fold, 1);
}

TEST(scan_goes_in_reverse_whole_or_by_key, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine)), big = struct_operator(JP_TYPE(Bytes384));
    const jp_view *hundreds = &JP_COMPUTED(JP_I64, JP_CODE("i / 100"));
    FOR_SOME_SIZES (n, op.type) {
        check_reverse(&op, n, (jp_view){0});
        check_reverse(&op, n, *hundreds);
    }
    check_reverse(&big, 333, (jp_view){0});
    check_reverse(&big, 333, *hundreds);
}

TEST(scan_looks_back_over_thousands_of_tiles, SMALL_TILES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    check(&op, 15 * many_tiles(op.type), TOTAL | IN_PLACE);
}

TEST(scan_takes_small_structs, PLAIN) {
    const jp_type *const types[] = {JP_TYPE(Bytes3), JP_TYPE(Bytes12), JP_TYPE(Aligned128)};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        Operator op = struct_operator(types[k]);
        FOR_EACH_SIZE (n, op.type)
            check(&op, n, k % 2 ? EXCLUSIVE | HOST_INIT | TOTAL : IN_PLACE);
    }
}

TEST(scan_takes_large_structs, SANITIZE) {
    Operator op = struct_operator(JP_TYPE(Bytes384));
    FOR_SOME_SIZES (n, op.type)
        check(&op, n, IN_PLACE);
}

TEST(scan_takes_the_largest_struct, ALONE) {
    Operator op = struct_operator(JP_TYPE(Bytes4096));
    FOR_EACH_SIZE (n, op.type)
        check(&op, n, EXCLUSIVE | HOST_INIT | TOTAL);
}

TEST(scan_sums_bytes_between_any_two_offsets, SANITIZE) {
    Operator op = built_in_operator("sum", JP_U8);
    FOR_EACH_ROUND (k, 256) {
        int64_t n = k % 51 ? 1000 : several_tiles(JP_U8);
        describe_case("offsets %ld and %ld, n = %ld", k % 16, k / 16, n);
        uint8_t *items = random_items(JP_U8, n), *d_out = blank_device_at(JP_U8, n, k / 16);
        OK(jp_scan(q, JP_ARGS(scan, .in = JP_ARRAY(JP_U8, to_device_at(JP_U8, items, n, k % 16)),
                              .out = JP_ARRAY(JP_U8, d_out), .n = n, .op = JP_SUM)));
        EXPECT_ITEMS(JP_U8, d_out, (uint8_t *)serial_scan(&op, NULL, items, n) + 1, n);
    }
}

TEST(scan_reads_words_at_every_offset, SANITIZE | LARGE_TILES) {
    const Operator ops[] = {built_in_operator("sum", JP_U32), struct_operator(JP_TYPE(Bytes12))};
    FOR_EACH_ROUND (k, 12) {
        const Operator *op = &ops[k % 2];
        const jp_type *type = op->type;
        int64_t offset = 4 + k / 2 % 3 * 4, n = k < 6 ? 3200 : 30001;
        describe_case("%s at offset %ld, n = %ld", type->name, offset, n);
        void *items = random_operands(op, n), *d_out = blank_device(type, n);
        OK(jp_scan(q, JP_ARGS(scan, .in = JP_ARRAY(type, to_device_at(type, items, n, offset)),
                              .out = JP_ARRAY(type, d_out), .n = n, .op = op->code)));
        EXPECT_ITEMS(type, d_out, item_at(type, serial_scan(op, NULL, items, n), 1), n);
    }
}

TEST(scan_turns_narrow_sizes_into_wide_offsets, PLAIN) {
    Operator op = built_in_operator("sum", JP_U64);
    FOR_EACH_SIZE (n, JP_U64) {
        uint8_t *sizes = random_items(JP_U8, n);
        uint64_t *d_offsets = blank_device(JP_U64, n + 1);
        OK(jp_scan(q, JP_ARGS(scan, .in = JP_ARRAY(JP_U8, to_device(JP_U8, sizes, n)),
                              .out = JP_ARRAY(JP_U64, d_offsets), .n = n, .op = JP_SUM,
                              .total = JP_ARRAY(JP_U64, d_offsets + n), .exclusive = 1)));
        EXPECT_ITEMS(JP_U64, d_offsets,
                     serial_scan(&op, NULL, convert_items(JP_U64, JP_U8, sizes, n), n), n + 1);
    }
}

TEST(scan_accumulates_in_the_type_that_is_given, PLAIN) {
    float *d_items = to_device(JP_F32, (float[]){0x1p30F, 1, -0x1p30F}, 3);
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_ARRAY(JP_F32, d_items), .out = JP_ARRAY(JP_F32, d_items),
                          .n = 3, .op = JP_SUM, .acc = JP_F64)));
    EXPECT_LIST(JP_F32, d_items, float, 0x1p30F, 0x1p30F, 1);
}

TEST(scan_carries_its_total_from_chunk_to_chunk, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    int64_t n = many_tiles(op.type);
    Affine *items = random_operands(&op, n), *init = random_operands(&op, 1);
    Affine *d_items = to_device(op.type, items, n), *folds = serial_scan(&op, init, items, n);
    jp_view carry = JP_ARRAY(op.type, to_device(op.type, init, 1));
    for (int64_t done = 0; done < n;) {
        int64_t room = n - done, count = random_between(0, 3) ? random_size(op.type) : 0;
        jp_view chunk = JP_ARRAY(op.type, d_items + done);
        OK(jp_scan(q, JP_ARGS(scan, .in = chunk, .out = chunk, .n = room,
                              .n_device = DEVICE_VALUE(JP_I64, int64_t, count), .op = op.code,
                              .init = carry, .total = carry, .exclusive = 1)));
        done += count;
    }
    EXPECT_ITEMS(op.type, d_items, folds, n);
    EXPECT_ITEMS(op.type, carry.data, folds + n, 1);
}

TEST(scan_shows_an_operator_only_real_items, SMALL_TILES | SCHEDULES) {
    int32_t *d_alarm = zeroed_device(JP_I32, 1);
    uint64_t alarm = (uintptr_t)d_alarm;
    const jp_code *op = JP_CODE(add_multiples_of_32, JP_SCALAR("alarm", JP_U64, &alarm));
    FOR_EACH_SIZE (n, JP_I32) {
        int32_t *items = random_whole(JP_I32, n, 32, 32), *d_out = blank_device(JP_I32, n);
        OK(jp_scan(q, JP_ARGS(scan, .in = JP_ARRAY(JP_I32, to_device(JP_I32, items, n)),
                              .out = JP_ARRAY(JP_I32, d_out), .n = n, .op = op)));
        for (int32_t i = 0; i < n; i++)
            items[i] = 32 * (i + 1);
        EXPECT_ITEMS(JP_I32, d_out, items, n);
        EXPECT_LIST(JP_I32, d_alarm, int32_t, 0);
    }
}

TEST(scan_of_minima_stays_a_nan_from_the_first_one, PLAIN) {
    Operator op = built_in_operator("min", JP_F32);
    FOR_EACH_ROUND (k, 10) {
        int64_t n = 1 + random_size(JP_F32);
        float *items = random_items(JP_F32, n);
        items[0] = INFINITY;
        items[random_between(0, n - 1)] = k % 2 ? NAN : -NAN;
        check_items(&op, items, n, 0);
    }
}

static void sum_doubles(jp_queue *queue, const double *d_in, double *d_out, int64_t n) {
    OK(jp_scan(queue, JP_ARGS(scan, .in = JP_ARRAY(JP_F64, d_in), .out = JP_ARRAY(JP_F64, d_out),
                              .n = n, .op = JP_SUM)));
}

TEST(scan_rounds_alike_in_any_schedule_and_at_any_address, SMALL_TILES) {
    int64_t n = 4 * many_tiles(JP_F64);
    double *items = random_items(JP_F64, n), *d_first = blank_device(JP_F64, n);
    sum_doubles(q, to_device(JP_F64, items, n), d_first, n);
    double *first = to_host(JP_F64, d_first, n);
    FOR_EACH_ROUND (run, 6) {
        double *d_out = blank_device_at(JP_F64, n, run / 2 * 8);
        sum_doubles(OPEN_SESSION(.seed = run + 1).queue,
                    to_device_at(JP_F64, items, n, run % 2 * 8), d_out, n);
        EXPECT_ITEMS(JP_F64, d_out, first, n);
    }
}

TEST(scan_rounds_alike_beside_a_busy_stream, NEEDS_GPU) {
    enum { N = 250000, BUSY_N = 1 << 22 };
    double *tenths = blank_host(JP_F64, N);
    for (int i = 0; i < N; i++)
        tenths[i] = 0.1;
    double *d_in = to_device(JP_F64, tenths, N), *d_out = blank_device(JP_F64, N);
    double *d_busy = zeroed_device(JP_F64, BUSY_N);
    sum_doubles(q, d_in, d_out, N);
    double *first = to_host(JP_F64, d_out, N);
    jp_queue *busy = open_queue();
    FOR_EACH_ROUND (run, 100) {
        for (int64_t k = 0; k < run % 8; k++)
            sum_doubles(busy, d_busy, d_busy, BUSY_N);
        sum_doubles(q, d_in, d_out, N);
        EXPECT_ITEMS(JP_F64, d_out, first, N);
    }
}

/* A look-back value wider than one atomic access can be seen half written, or left over from the
 * round before. Each round has other items, and the device counts the wrong results. */
TEST(scan_of_wide_items_on_four_queues_at_once, NEEDS_GPU) {
    enum { N = 1 << 22, QUEUES = 4, ROUNDS = 500 };
    static const char count_wrong[] = "for (int k = 0; k < 4; k++)\n"
                                      "    if (v.w[k] != (step + k) * (i + 1))\n"
                                      "        atomicAdd(wrong, 1)";
    const jp_code *add = JP_CODE("Bytes32{{a.w[0] + b.w[0], a.w[1] + b.w[1], a.w[2] + b.w[2], "
                                 "a.w[3] + b.w[3]}}");
    int32_t *d_wrong = zeroed_device(JP_I32, 1);
    OK(jp_wait(q));
    jp_queue *queues[QUEUES];
    for (int k = 0; k < QUEUES; k++)
        queues[k] = open_queue();
    for (uint64_t step = 0; step < (uint64_t)QUEUES * ROUNDS; step++) {
        Bytes32 item = {{step, step + 1, step + 2, step + 3}};
        const jp_code *out = JP_CODE(count_wrong, JP_SCALAR("step", JP_U64, &step),
                                     JP_TABLE("wrong", JP_I32, d_wrong));
        OK(jp_scan(queues[step % QUEUES],
                   JP_ARGS(scan, .in = JP_VALUE(JP_TYPE(Bytes32), &item),
                           .out = JP_COMPUTED(JP_TYPE(Bytes32), out), .n = N, .op = add)));
    }
    for (int k = 0; k < QUEUES; k++)
        OK(jp_wait(queues[k]));
    EXPECT_LIST(JP_I32, d_wrong, int32_t, 0);
}

TEST(scan_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_ARRAY(JP_I32, NULL);
    EXPECT_COMPILES_FOR_GPUS(
        JP_ARGS(scan, .in = numbers, .out = numbers, .n = 1L << 33, .op = JP_SUM, .exclusive = 1));
    const jp_type *const types[] = {JP_TYPE(Bytes12), JP_TYPE(Bytes384)};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        jp_view items = JP_ARRAY(types[k], NULL);
        EXPECT_COMPILES_FOR_GPUS(JP_ARGS(scan, .in = items, .out = items, .n = 1 << 24,
                                         .n_device = numbers, .op = struct_operator(types[k]).code,
                                         .init = items, .total = items));
    }
}

TEST(scan_goes_past_32_bits_in_place, PAST_32_BITS) {
    int64_t n = (1L << 32) + 1;
    jp_view items = JP_ARRAY(JP_U8, huge_device(JP_U8, n));
    OK(jp_transform(q,
                    JP_ARGS(transform, .in = JP_COMPUTED(JP_U8, JP_CODE("i == 1 || i == 1L << 32")),
                            .out = items, .n = n)));
    OK(jp_scan(q, JP_ARGS(scan, .in = items, .out = items, .n = n, .op = JP_SUM)));
    expect_on_device(JP_U8, items.data, n, "(i > 0) + (i == 1L << 32)");
}

TEST(scan_counts_around_32_bits, PAST_32_BITS) {
    static const int64_t sizes[] = {(1L << 31) - 1, (1L << 32) - 1, (1L << 32) + 100001};
    int64_t one = 1, *d_total = blank_device(JP_I64, 1);
    int32_t *d_wrong = zeroed_device(JP_I32, 1);
    const jp_code *out = JP_CODE("if (v != i) *wrong = 1", JP_TABLE("wrong", JP_I32, d_wrong));
    FOR_EACH_ROUND (k, LENGTH(sizes)) {
        OK(jp_scan(q, JP_ARGS(scan, .in = JP_VALUE(JP_I64, &one), .out = JP_COMPUTED(JP_I64, out),
                              .n = sizes[k], .op = JP_SUM, .total = JP_ARRAY(JP_I64, d_total),
                              .exclusive = 1)));
        EXPECT_LIST(JP_I64, d_total, int64_t, sizes[k]);
        EXPECT_LIST(JP_I32, d_wrong, int32_t, 0);
    }
}
