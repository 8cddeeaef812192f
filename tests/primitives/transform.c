#include "support/test.h"

static void transform(jp_view in, jp_view out, int64_t n) {
    OK(jp_transform(test_queue(), JP_ARGS(transform, .in = in, .out = out, .n = n)));
}

static void check_conversion(const jp_type *from, const jp_type *to, const void *items, int64_t n) {
    void *d_out = blank_device(to, n);
    transform(JP_ARRAY(from, to_device(from, items, n)), JP_ARRAY(to, d_out), n);
    EXPECT_VALUES(to, d_out, convert_items(to, from, items, n), n);
}

TEST(transform_copies_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32)
        check_conversion(JP_U32, JP_U32, random_items(JP_U32, n), n);
}

TEST(transform_converts_as_c_does, PLAIN) {
    const jp_type *const pairs[][2] = {{JP_BOOL, JP_F16}, {JP_I8, JP_U128},  {JP_U8, JP_C128},
                                       {JP_U16, JP_BF16}, {JP_I16, JP_BOOL}, {JP_I64, JP_I8},
                                       {JP_U64, JP_F32},  {JP_I128, JP_F64}, {JP_F32, JP_BOOL},
                                       {JP_F64, JP_I128}, {JP_F16, JP_I32},  {JP_C64, JP_I16},
                                       {JP_C128, JP_C64}};
    FOR_EACH_ROUND (k, LENGTH(pairs)) {
        const jp_type *from = pairs[k][0], *to = pairs[k][1];
        describe_case("%s to %s", from->name, to->name);
        FOR_SOME_SIZES (n, from->size > to->size ? from : to)
            check_conversion(from, to, random_items(from, n), n);
    }
}

TEST(transform_widens_every_16_bit_float, PLAIN) {
    enum { N = 1 << 16 };
    uint16_t *patterns = blank_host(JP_U16, N);
    for (int k = 0; k < N; k++)
        patterns[k] = (uint16_t)k;
    check_conversion(JP_F16, JP_F32, patterns, N);
    check_conversion(JP_BF16, JP_F32, patterns, N);
}

/* Halfway between each two neighbours, and the nearest values of `from` on either side. Going from
 * f64 by way of f32 would round twice, and miss those. */
static void check_rounding(const jp_type *from, const jp_type *to) {
    enum { PATTERNS = 1 << 15, N = 3 * PATTERNS };
    long double nudge = from == JP_F64 ? 0x1p-40L : 0x1p-22L;
    void *items = blank_host(from, N);
    for (int64_t k = 0; k < N; k++) {
        uint16_t neighbours[] = {(uint16_t)(k / 3), (uint16_t)(k / 3 + 1)};
        long double halfway =
            (load_number(to, neighbours, 0).re + load_number(to, neighbours, 1).re) / 2;
        long double sign = random_bits() & 1 ? 1 : -1;
        store_number(from, items, k, real_number(sign * halfway * (1 + (k % 3 - 1) * nudge)));
    }
    describe_case("%s to %s", from->name, to->name);
    check_conversion(from, to, items, N);
}

TEST(transform_rounds_to_the_nearest_even_16_bit_float, PLAIN) {
    check_rounding(JP_F32, JP_F16);
    check_rounding(JP_F32, JP_BF16);
    check_rounding(JP_F64, JP_F16);
    check_rounding(JP_F64, JP_BF16);
}

TEST(transform_copies_structs_of_any_size, PLAIN) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs)) {
        FOR_SOME_SIZES (n, awkward_structs[k])
            check_conversion(awkward_structs[k], awkward_structs[k],
                             random_items(awkward_structs[k], n), n);
    }
}

TEST(transform_moves_bytes_between_any_two_offsets, SANITIZE) {
    FOR_EACH_ROUND (k, 256) {
        int64_t n = k % 51 ? 1000 : several_tiles(JP_U8);
        describe_case("offsets %ld and %ld, n = %ld", k % 16, k / 16, n);
        uint8_t *items = random_items(JP_U8, n), *d_out = blank_device_at(JP_U8, n, k / 16);
        transform(JP_ARRAY(JP_U8, to_device_at(JP_U8, items, n, k % 16)), JP_ARRAY(JP_U8, d_out),
                  n);
        EXPECT_ITEMS(JP_U8, d_out, items, n);
    }
}

TEST(transform_zips_columns_of_different_widths, PLAIN) {
    FOR_EACH_SIZE (n, JP_I32) {
        int64_t scale = random_between(-1000, 1000);
        uint8_t *xs = random_items(JP_U8, n);
        int32_t *ys = random_items(JP_I32, n);
        Bytes12 *zs = random_items(JP_TYPE(Bytes12), n);
        int64_t *expected = blank_host(JP_I64, n), *d_out = blank_device(JP_I64, n);
        for (int64_t i = 0; i < n; i++)
            expected[i] = scale * xs[i] + ys[i] - zs[i].w[2] + i;
        const jp_code *zip =
            JP_CODE("scale * x + y - z.w[2] + i", JP_SCALAR("scale", JP_I64, &scale),
                    JP_COLUMN("x", JP_U8, to_device_at(JP_U8, xs, n, n % 2)),
                    JP_COLUMN("y", JP_I32, to_device(JP_I32, ys, n)),
                    JP_COLUMN("z", JP_TYPE(Bytes12), to_device(JP_TYPE(Bytes12), zs, n)));
        transform(JP_COMPUTED(JP_I64, zip), JP_ARRAY(JP_I64, d_out), n);
        EXPECT_ITEMS(JP_I64, d_out, expected, n);
    }
}

TEST(transform_gathers_and_scatters, PLAIN) {
    FOR_SOME_SIZES (n, JP_F64) {
        double *items = random_items(JP_F64, n), *expected = blank_host(JP_F64, n);
        int32_t *sources = random_whole(JP_I32, n, 0, n - 1), *targets = random_permutation(n);
        for (int64_t i = 0; i < n; i++)
            expected[targets[i]] = items[sources[i]];
        double *d_out = blank_device(JP_F64, n);
        const jp_code *gather =
            JP_CODE("from[k]", JP_TABLE("from", JP_F64, to_device(JP_F64, items, n)),
                    JP_COLUMN("k", JP_I32, to_device(JP_I32, sources, n)));
        const jp_code *scatter = JP_CODE("to[k] = v", JP_TABLE("to", JP_F64, d_out),
                                         JP_COLUMN("k", JP_I32, to_device(JP_I32, targets, n)));
        transform(JP_COMPUTED(JP_F64, gather), JP_COMPUTED(JP_F64, scatter), n);
        EXPECT_ITEMS(JP_F64, d_out, expected, n);
    }
}

TEST(transform_works_in_place_from_a_column, PLAIN) {
    FOR_EACH_SIZE (n, JP_F32) {
        float *items = random_items(JP_F32, n), *d_items = to_device(JP_F32, items, n);
        transform(JP_COMPUTED(JP_F32, JP_CODE("2 * x", JP_COLUMN("x", JP_F32, d_items))),
                  JP_ARRAY(JP_F32, d_items), n);
        for (int64_t i = 0; i < n; i++)
            items[i] *= 2;
        EXPECT_ITEMS(JP_F32, d_items, items, n);
    }
}

TEST(transform_fills_with_a_struct, PLAIN) {
    FOR_SOME_SIZES (n, JP_TYPE(Bytes12)) {
        Bytes12 value = {{1, 2, (uint32_t)n}}, *expected = blank_host(JP_TYPE(Bytes12), n);
        for (int64_t i = 0; i < n; i++)
            expected[i] = value;
        Bytes12 *d_out = blank_device(JP_TYPE(Bytes12), n);
        transform(JP_VALUE(JP_TYPE(Bytes12), &value), JP_ARRAY(JP_TYPE(Bytes12), d_out), n);
        EXPECT_ITEMS(JP_TYPE(Bytes12), d_out, expected, n);
    }
}

TEST(transform_leaves_items_alone_where_the_predicate_is_false, SANITIZE) {
    FOR_EACH_SIZE (n, JP_I32) {
        int16_t limit = (int16_t)random_bits(), *items = random_items(JP_I16, n);
        int32_t *expected = blank_host(JP_I32, n), *d_out = blank_device(JP_I32, n);
        for (int64_t i = 0; i < n; i++)
            if (items[i] > limit || i % 7 == 0)
                expected[i] = items[i];
        const jp_code *where =
            JP_CODE("x > limit || i % 7 == 0", JP_SCALAR("limit", JP_I16, &limit));
        OK(jp_transform(q, JP_ARGS(transform, .in = JP_ARRAY(JP_I16, to_device(JP_I16, items, n)),
                                   .out = JP_ARRAY(JP_I32, d_out), .n = n, .where = where)));
        EXPECT_ITEMS(JP_I32, d_out, expected, n);
    }
}

TEST(transform_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    const jp_code *zip =
        JP_CODE("x * y", JP_COLUMN("x", JP_F16, NULL), JP_COLUMN("y", JP_BF16, NULL));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(transform, .in = JP_COMPUTED(JP_F64, zip),
                                     .out = JP_ARRAY(JP_BF16, NULL), .n = 1L << 33,
                                     .n_device = JP_ARRAY(JP_I64, NULL)));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(transform, .in = JP_STRIDED(JP_TYPE(Bytes384), NULL, 768),
                                     .out = JP_ARRAY(JP_TYPE(Bytes384), NULL), .n = 1000,
                                     .where = JP_CODE("x.w[0] > i")));
}

TEST(transform_goes_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 1001;
    uint8_t *d_in = huge_device(JP_U8, n), *d_out = huge_device(JP_U8, n);
    transform(JP_COMPUTED(JP_U8, JP_CODE("i % 251")), JP_ARRAY(JP_U8, d_in), n);
    EXPECT_LIST(JP_U8, d_in + n - 2, uint8_t, (n - 2) % 251, (n - 1) % 251);
    transform(JP_ARRAY(JP_U8, d_in), JP_ARRAY(JP_U8, d_out), n);
    expect_on_device(JP_U8, d_out, n, "i % 251");
    transform(JP_STRIDED(JP_U8, d_in + n - 1, -1), JP_ARRAY(JP_U8, d_out), n);
    expect_on_device(JP_U8, d_out, n, format_text("(%ld - i) %% 251", n - 1));
}

TEST(op_and_where_both_see_the_input, SANITIZE | SMALL_TILES) {
    FOR_SOME_SIZES (n, JP_I64) {
        int16_t *x = random_items(JP_I16, 2 * n), *d_x = to_device(JP_I16, x, 2 * n);
        int64_t *y = random_whole(JP_I64, n, -99, 99), *d_y = to_device(JP_I64, y, n);
        const jp_transform_args *args =
            JP_ARGS(transform, .in = JP_STRIDED(JP_I16, d_x, 4), .out = JP_ARRAY(JP_I64, d_y),
                    .n = n, .where = JP_CODE("x > -20000"),
                    .op = JP_CODE("{ assert(x > -20000); return x * 10 + y + i; }",
                                  JP_COLUMN("y", JP_I64, d_y)));
        OK(jp_transform(q, args));
        for (int64_t i = 0; i < n; i++)
            y[i] += x[2 * i] > -20000 ? x[2 * i] * 10L + i : 0;
        EXPECT_ITEMS(JP_I64, d_y, y, n);
    }
}

JP_STRUCT(Row, { int32_t cells[100]; });

TEST(op_goes_between_numbers_and_big_structs, PLAIN) {
    jp_view numbers = JP_ARRAY(JP_I32, to_device(JP_I32, (int32_t[]){3, 1, 4}, 3));
    jp_view rows = JP_ARRAY(JP_TYPE(Row), blank_device(JP_TYPE(Row), 3));
    const jp_transform_args *steps[] = {
        JP_ARGS(transform, .in = numbers, .out = rows, .n = 3, .op = JP_CODE("Row{{x, 2 * x}}")),
        JP_ARGS(transform, .in = rows, .out = numbers, .n = 3, .where = JP_CODE("x.cells[0] > 1"),
                .op = JP_CODE("x.cells[1]"))};
    FOR_EACH_ROUND (k, LENGTH(steps))
        OK(jp_transform(q, steps[k]));
    EXPECT_LIST(JP_I32, numbers.data, int32_t, 6, 1, 8);
    FOR_EACH_ROUND (k, LENGTH(steps))
        EXPECT_COMPILES_FOR_GPUS(steps[k]);
}
