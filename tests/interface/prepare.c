/* What is compiled, and when. */
#include "support/test.h"

static jp_prepare_info prepare(jp_context *context, const void *args) {
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(context, args, &info));
    return info;
}

static void check_prepared(const Primitive *p, int64_t n, size_t in_offset, size_t out_offset) {
    uint32_t *items = random_items(JP_U32, n), *d_in = to_device_at(JP_U32, items, n, in_offset);
    uint32_t *d_out = blank_device_at(JP_U32, outputs_of(p, n), out_offset);
    OK(CALL(p, test_queue(), .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = n));
    EXPECT_ITEMS(JP_U32, d_out, p->expected(items, n), outputs_of(p, n));
}

TEST(prepare_covers_every_smaller_count_and_every_alignment, PLAIN) {
    jp_view nowhere = JP_ARRAY(JP_U32, NULL);
    FOR_EACH_PRIMITIVE (p) {
        jp_prepare_info info = prepare(
            test_context(), ARGS_OF(p, .in = nowhere, .out = nowhere, .n = many_tiles(JP_U32)));
        uint64_t kernels = kernels_fetched(test_context()), bytes = info.scratch_bytes;
        OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)bytes), bytes));
        FOR_SOME_SIZES (n, JP_U32) {
            FOR_EACH_ROUND (k, 4)
                check_prepared(p, n, k % 2 * 4, k / 2 * 8);
        }
        check_prepared(p, many_tiles(JP_U32), 0, 0);
        assert_int_equal(kernels_fetched(test_context()), kernels);
    }
}

TEST(prepare_for_a_huge_count_covers_small_ones, PLAIN) {
    jp_view nowhere = JP_ARRAY(JP_U32, NULL);
    FOR_EACH_PRIMITIVE (p) {
        prepare(test_context(), ARGS_OF(p, .in = nowhere, .out = nowhere, .n = 1L << 36));
        uint64_t kernels = kernels_fetched(test_context());
        FOR_SOME_SIZES (n, JP_U32)
            check_prepared(p, n, 4, 0);
        assert_int_equal(kernels_fetched(test_context()), kernels);
    }
}

TEST(prepare_launches_nothing, SANITIZE) {
    enum { N = 100 };
    uint32_t *d_in = zeroed_device(JP_U32, N), *d_out = blank_device(JP_U32, N);
    FOR_EACH_PRIMITIVE (p) {
        OK(jp_prepare(
            test_context(),
            ARGS_OF(p, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = N),
            NULL));
        EXPECT_BLANK(JP_U32, d_out, N);
    }
}

TEST(prepare_needs_no_values_and_counts_its_compiles, PLAIN) {
    Session session = OPEN_SESSION(.options = JP_OPTIONS(.no_disk_cache = 1));
    const jp_code *body = JP_CODE("to[i] = x + step", JP_TABLE("to", JP_I32, NULL),
                                  JP_COLUMN("x", JP_I32, NULL), JP_SCALAR("step", JP_I32, NULL));
    const jp_for_each_args *args = JP_ARGS(for_each, .body = body, .n = 1000);
    uint32_t compiles = prepare(session.context, args).compiles;
    assert_true(compiles > 0);
    assert_int_equal(info_of(session.context).compiles, compiles);
    assert_true(info_of(session.context).compile_seconds > 0);
    assert_int_equal(prepare(session.context, args).compiles, 0);
}

TEST(reduce_and_scan_need_no_scratch, PLAIN) {
    jp_view items = JP_ARRAY(JP_U32, NULL);
    const void *const calls[] = {
        JP_ARGS(reduce, .in = items, .out = items, .n = 1 << 30, .op = JP_SUM),
        JP_ARGS(scan, .in = items, .out = items, .n = 1 << 30, .op = JP_SUM)};
    for (int k = 0; k < LENGTH(calls); k++)
        assert_int_equal(prepare(test_context(), calls[k]).scratch_bytes, 0);
}

TEST(prepare_checks_its_args, SANITIZE) {
    jp_view items = JP_ARRAY(JP_F32, NULL);
    jp_reduce_args args = *JP_ARGS(reduce, .in = items, .out = items, .n = 5);
    EXPECT_REFUSED(JP_ERROR_MISSING, jp_prepare(test_context(), &args, NULL), "op");
    args.op = JP_XOR;
    EXPECT_REFUSED(JP_ERROR_TYPE, jp_prepare(test_context(), &args, NULL), "op");
    args.op = JP_SUM;
    args.n = -5;
    EXPECT_REFUSED(JP_ERROR_COUNT, jp_prepare(test_context(), &args, NULL), "n");
}

/* The texts are fresh copies each time, since code and types are known by their content. */
TEST(counts_values_and_addresses_compile_nothing, PLAIN) {
    uint64_t kernels = 0;
    FOR_EACH_ROUND (k, 100) {
        int64_t n = 1 + random_between(0, 200), step = random_between(-99, 99), init = k;
        int64_t *d_sum = blank_device(JP_I64, 1);
        const jp_code *in =
            JP_CODE(format_text("i * step"), JP_SCALAR(format_text("step"), JP_I64, &step));
        OK(jp_reduce(q,
                     JP_ARGS(reduce, .in = JP_COMPUTED(JP_I64, in), .out = JP_ARRAY(JP_I64, d_sum),
                             .n = n, .op = JP_SUM, .init = JP_VALUE(JP_I64, &init))));
        EXPECT_LIST(JP_I64, d_sum, int64_t, init + step * n * (n - 1) / 2);
        kernels = k ? kernels : kernels_fetched(test_context());
        assert_int_equal(kernels_fetched(test_context()), kernels);
    }
    assert_true(info_of(test_context()).memory_hits >= 99);
}

TEST(text_that_changes_at_one_address_is_other_code, PLAIN) {
    char text[] = "a + b", source[] = "struct Pair { uint32_t x, y; };";
    jp_type pair = {"Pair", source, .size = 8, .alignment = 4};
    uint32_t *d_in = to_device(JP_U32, (uint32_t[]){3, 5}, 2), *d_out = blank_device(JP_U32, 1);
    const jp_reduce_args *fold =
        JP_ARGS(reduce, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = 2,
                .op = JP_CODE(text));
    OK(jp_reduce(q, fold));
    EXPECT_LIST(JP_U32, d_out, uint32_t, 8);
    text[2] = '*';
    OK(jp_reduce(q, fold));
    EXPECT_LIST(JP_U32, d_out, uint32_t, 15);

    const jp_transform_args *pick =
        JP_ARGS(transform, .in = JP_COMPUTED(JP_U32, JP_CODE("p.x", JP_COLUMN("p", &pair, d_in))),
                .out = JP_ARRAY(JP_U32, d_out), .n = 1);
    OK(jp_transform(q, pick));
    EXPECT_LIST(JP_U32, d_out, uint32_t, 3);
    strcpy(strstr(source, "x, y"), "y, x; };");
    OK(jp_transform(q, pick));
    EXPECT_LIST(JP_U32, d_out, uint32_t, 5);
}
