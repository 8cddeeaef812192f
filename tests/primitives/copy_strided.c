#include "support/test.h"

typedef struct Shape {
    uint32_t rank;
    int64_t extent[4];
} Shape;

/* Where the items lie in a buffer of `count`. */
typedef struct Layout {
    int64_t strides[4], origin, count;
} Layout;

/* `axes` names them from the slowest to the fastest, a to d, or in capitals to run backwards. One
 * left out has the stride 0. A + after an axis leaves `padding` items after each step along it. */
static Layout layout_of(const Shape *shape, const char *axes, int64_t padding) {
    Layout layout = {.count = 1};
    for (const char *at = axes + strlen(axes); at-- > axes;) {
        if (*at == '+') {
            layout.count += padding;
            continue;
        }
        bool is_backwards = *at < 'a';
        int axis = *at - (is_backwards ? 'A' : 'a');
        layout.strides[axis] = is_backwards ? -layout.count : layout.count;
        layout.origin += is_backwards ? layout.count * (shape->extent[axis] - 1) : 0;
        layout.count *= shape->extent[axis];
    }
    return layout;
}

static int64_t place_of(const Shape *shape, const Layout *layout, int64_t number) {
    int64_t place = layout->origin;
    for (int axis = (int)shape->rank - 1; axis >= 0; number /= shape->extent[axis--])
        place += number % shape->extent[axis] * layout->strides[axis];
    return place;
}

typedef struct Copy {
    Shape shape;
    const char *from, *to;
    int64_t padding;
} Copy;

/* `rows` bounds the first coordinate from the device, unless it is negative. */
static void check(const Copy *copy, const jp_type *type, int64_t rows) {
    const Shape *shape = &copy->shape;
    describe_case("%s from %s to %s, %ld rows", type->name, copy->from, copy->to, rows);
    Layout in = layout_of(shape, copy->from, copy->padding),
           out = layout_of(shape, copy->to, copy->padding);
    int64_t n = rows >= 0 && rows < shape->extent[0] ? rows : shape->extent[0];
    for (uint32_t axis = 1; axis < shape->rank; axis++)
        n *= shape->extent[axis];
    void *items = random_items(type, in.count), *expected = blank_host(type, out.count);
    for (int64_t k = 0; k < n; k++)
        memcpy(item_at(type, expected, place_of(shape, &out, k)),
               item_at(type, items, place_of(shape, &in, k)), type->size);

    void *d_in = to_device(type, items, in.count), *d_out = blank_device(type, out.count);
    jp_copy_strided_args args =
        *JP_ARGS(copy_strided, .in = JP_ARRAY(type, item_at(type, d_in, in.origin)),
                 .out = JP_ARRAY(type, item_at(type, d_out, out.origin)), .rank = shape->rank,
                 .in_strides = in.strides, .out_strides = out.strides);
    memcpy(args.extent, shape->extent, sizeof args.extent);
    if (rows >= 0)
        args.n_device = DEVICE_VALUE(JP_I64, int64_t, rows);
    OK(jp_copy_strided(test_queue(), &args));
    EXPECT_ITEMS(type, d_out, expected, out.count);
}

TEST(copy_strided_transposes_any_shape, SANITIZE) {
    static const int64_t shapes[][2] = {{32, 32},  {33, 95}, {64, 31}, {3, 2001},
                                        {2001, 3}, {1, 7},   {1, 1},   {0, 9}};
    FOR_EACH_ROUND (k, LENGTH(shapes))
        check(&(Copy){{2, {shapes[k][0], shapes[k][1]}}, "ab", "ba"}, JP_U32, -1);
}

TEST(copy_strided_transposes_in_large_tiles, PLAIN) {
    static const int64_t shapes[][2] = {{1025, 1027}, {3, 350001}, {34001, 31}};
    FOR_EACH_ROUND (k, LENGTH(shapes))
        check(&(Copy){{2, {shapes[k][0], shapes[k][1]}}, "ab", "ba"}, JP_U16, -1);
}

TEST(copy_strided_transposes_with_any_short_side, PLAIN) {
    FOR_EACH_ROUND (k, 31) {
        check(&(Copy){{2, {k + 2, 1100}}, "ab", "ba"}, JP_U32, -1);
        check(&(Copy){{2, {1100, k + 2}}, "ab", "ba"}, JP_U32, -1);
    }
}

TEST(copy_strided_slices_flips_and_broadcasts, PLAIN) {
    static const Copy copies[] = {{{2, {50, 64}}, "a+b", "ab", 4},
                                  {{2, {50, 64}}, "ab", "a+b", 2},
                                  {{2, {50, 63}}, "a+b", "Ab", 1},
                                  {{2, {50, 63}}, "aB+", "ab", 1},
                                  {{2, {50, 63}}, "a", "ab"},
                                  {{3, {9, 8, 40}}, "", "cab"},
                                  {{4, {3, 4, 5, 8}}, "abcd", "abcd"},
                                  {{4, {3, 40, 50, 2}}, "abcd", "adbc"},
                                  {{4, {5, 6, 7, 8}}, "dB+ca", "C+abd", 3},
                                  {{4, {5, 1, 7, 8}}, "abcd", "cbad"}};
    FOR_EACH_ROUND (k, LENGTH(copies))
        check(&copies[k], JP_I32, -1);
}

TEST(copy_strided_between_random_layouts, PLAIN) {
    FOR_EACH_ROUND (k, on_gpu() ? 30 : 12) {
        char axes[2][9] = {""};
        Copy copy = {{(uint32_t)random_between(1, 4)}, axes[0], axes[1], random_between(0, 3)};
        for (uint32_t axis = 0; axis < copy.shape.rank; axis++)
            copy.shape.extent[axis] = random_between(1, copy.shape.rank > 2 ? 12 : 150);
        for (int side = 0; side < 2; side++) {
            const int32_t *order = random_permutation(copy.shape.rank);
            for (uint32_t axis = 0, length = 0; axis < copy.shape.rank; axis++) {
                axes[side][length++] = (char)((random_between(0, 3) ? 'a' : 'A') + order[axis]);
                if (!random_between(0, 3))
                    axes[side][length++] = '+';
            }
        }
        check(&copy, JP_U8, k % 3 ? -1 : random_between(0, copy.shape.extent[0]));
    }
}

TEST(copy_strided_takes_structs, PLAIN) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs))
        check(&(Copy){{2, {19, 37}}, "ab", "ba"}, awkward_structs[k], -1);
}

TEST(copy_strided_takes_the_rows_from_the_device, PLAIN) {
    static const Copy copies[] = {
        {{2, {70, 40}}, "ab", "ab"}, {{2, {70, 40}}, "ab", "ba"}, {{2, {1, 40}}, "ab", "ab"}};
    static const int64_t rows[] = {0, 1, 33, 999};
    FOR_EACH_ROUND (k, LENGTH(copies) * LENGTH(rows))
        check(&copies[k / LENGTH(rows)], JP_I32, rows[k % LENGTH(rows)]);
}

TEST(copy_strided_converts_computed_items_and_has_default_strides, PLAIN) {
    double *d_out = blank_device(JP_F64, 6);
    jp_copy_strided_args args = *JP_ARGS(copy_strided, .in = JP_COMPUTED(JP_I32, JP_CODE("10 * i")),
                                         .out = JP_ARRAY(JP_F64, d_out), .rank = 2,
                                         .extent = {2, 3}, .out_strides = JP_STRIDES(1, 2));
    OK(jp_prepare(test_context(), &args, NULL));
    uint64_t fetched = kernels_fetched(test_context());
    OK(jp_copy_strided(q, &args));
    EXPECT_LIST(JP_F64, d_out, double, 0, 30, 10, 40, 20, 50);
    assert_int_equal(kernels_fetched(test_context()), fetched);
    args.in_strides = JP_STRIDES(-1, 2);
    args.out_strides = NULL;
    OK(jp_copy_strided(q, &args));
    EXPECT_LIST(JP_F64, d_out, double, 0, 20, 40, -10, 10, 30);
}

/* Makes calls with random extents up to those given. None may fetch a kernel. */
static void check_smaller_calls(jp_copy_strided_args largest, int64_t room) {
    Session session = OPEN_SESSION(.options = NULL);
    jp_prepare_info info = {.size = sizeof info};
    largest.in = largest.out = JP_ARRAY(JP_I64, NULL);
    OK(jp_prepare(session.context, &largest, &info));
    assert_int_equal(info.scratch_bytes, 0);
    uint64_t fetched = kernels_fetched(session.context);
    int64_t *d_in = zeroed_device(JP_I64, room + 1), *d_out = blank_device(JP_I64, room + 1);
    FOR_EACH_ROUND (round, 150) {
        jp_copy_strided_args args = largest;
        for (uint32_t k = 0; k < args.rank; k++)
            if (random_between(0, 3))
                args.extent[k] = random_between(0, args.extent[k]) >> random_between(0, 3);
        describe_case("%ld x %ld x %ld", args.extent[0], args.extent[1], args.extent[2]);
        args.in.data = d_in + random_between(0, 1);
        args.out.data = d_out + random_between(0, 1);
        OK(jp_copy_strided(session.queue, &args));
        assert_int_equal(kernels_fetched(session.context), fetched);
    }
}

TEST(copy_strided_is_prepared_for_every_smaller_extent, PLAIN) {
    const jp_copy_strided_args *const calls[] = {
        JP_ARGS(copy_strided, .rank = 3, .extent = {7, 9, 11}),
        JP_ARGS(copy_strided, .rank = 2, .extent = {70, 51}, .in_strides = JP_STRIDES(64, 1)),
        JP_ARGS(copy_strided, .rank = 2, .extent = {70, 51}, .out_strides = JP_STRIDES(1, 70)),
        JP_ARGS(copy_strided, .rank = 2, .extent = {9, 7}, .in_strides = JP_STRIDES(3, 1)),
        JP_ARGS(copy_strided, .rank = 3, .extent = {35, 7, 7}, .in_strides = JP_STRIDES(1, 245, 35),
                .out_strides = JP_STRIDES(49, 7, 1)),
        JP_ARGS(copy_strided, .rank = 3, .extent = {5, 6, 7}, .in_strides = JP_STRIDES(0, 1, 6),
                .n_device = DEVICE_VALUE(JP_I32, int32_t, 3))};
    FOR_EACH_ROUND (k, LENGTH(calls))
        check_smaller_calls(*calls[k], 70 * 64);
}

/* Its extents are below powers of two whose product is too small for large tiles. */
TEST(copy_strided_is_prepared_for_narrow_tiles_of_a_large_call, PLAIN) {
    enum { ROWS = 63, COLUMNS = 40000 };
    jp_copy_strided_args args =
        *JP_ARGS(copy_strided, .in = JP_ARRAY(JP_U16, zeroed_device(JP_U16, ROWS * COLUMNS)),
                 .out = JP_ARRAY(JP_U16, blank_device(JP_U16, ROWS * COLUMNS)), .rank = 2,
                 .extent = {ROWS, COLUMNS}, .out_strides = JP_STRIDES(1, ROWS));
    OK(jp_prepare(test_context(), &args, NULL));
    uint64_t fetched = kernels_fetched(test_context());
    args.extent[0] = 31;
    OK(jp_copy_strided(q, &args));
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(copy_strided_is_replayed_on_new_data, NEEDS_GPU) {
    int32_t *d_in = blank_device(JP_I32, 4), *d_out = blank_device(JP_I32, 4);
    begin_capture();
    OK(jp_copy_strided(q, JP_ARGS(copy_strided, .in = JP_ARRAY(JP_I32, d_in),
                                  .out = JP_ARRAY(JP_I32, d_out), .rank = 2, .extent = {2, 2},
                                  .in_strides = JP_STRIDES(1, 2))));
    Graph *graph = end_capture();
    for (int32_t k = 0; k < 2; k++) {
        upload(JP_I32, d_in, (int32_t[]){k, 7, 8, 9}, 4);
        replay(graph);
        EXPECT_LIST(JP_I32, d_out, int32_t, k, 8, 7, 9);
    }
}

TEST(copy_strided_refuses_bad_arguments, PLAIN) {
    int32_t *d_items = blank_device(JP_I32, 24);
    jp_view in = JP_ARRAY(JP_I32, d_items), out = JP_ARRAY(JP_I32, d_items + 12);
#define COPY(...) jp_copy_strided(q, JP_ARGS(copy_strided, .in = in, .out = out, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_MISSING, COPY(.extent = {3}), "rank");
    EXPECT_ERROR(JP_ERROR_LIMIT, COPY(.rank = 5), "rank");
    EXPECT_ERROR(JP_ERROR_INVALID, COPY(.rank = 1, .extent = {3, 4}), "extent[1]");
    EXPECT_ERROR(JP_ERROR_COUNT, COPY(.rank = 2, .extent = {3, -4}), "extent[1]");
    EXPECT_ERROR(JP_ERROR_COUNT, COPY(.rank = 2, .extent = {1L << 40, 1L << 40}), "extent");
    EXPECT_ERROR(JP_ERROR_COUNT,
                 COPY(.rank = 1, .extent = {3}, .in_strides = JP_STRIDES(INT64_MIN)),
                 "in_strides[0]");
    EXPECT_ERROR(JP_ERROR_OVERLAP, COPY(.rank = 1, .extent = {3}, .out_strides = JP_STRIDES(0)),
                 "out_strides[0]");
    EXPECT_ERROR(JP_ERROR_OVERLAP,
                 COPY(.rank = 2, .extent = {3, 4}, .out_strides = JP_STRIDES(3, 1)),
                 "out_strides[0]");
    EXPECT_REFUSED(JP_ERROR_OVERLAP,
                   COPY(.rank = 2, .extent = {4, 4}, .in_strides = JP_STRIDES(1, 4)), "out", "in");
}

TEST(copy_strided_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view items = JP_STRIDED(JP_F16, NULL, 2);
    FOR_EACH_ROUND (k, 2)
        EXPECT_COMPILES_FOR_GPUS(JP_ARGS(copy_strided, .in = items, .out = items, .rank = 3,
                                         .extent = {999, 999, 999},
                                         .in_strides = k ? JP_STRIDES(1, 1000, 1000000) : NULL));
}

TEST(copy_strided_goes_past_32_bits, PAST_32_BITS) {
    int64_t side = 65601;
    uint8_t *d_out = huge_device(JP_U8, side * side);
    FOR_EACH_ROUND (k, 2) {
        OK(jp_copy_strided(q,
                           JP_ARGS(copy_strided, .in = JP_COMPUTED(JP_U8, JP_CODE("i % 251")),
                                   .out = JP_ARRAY(JP_U8, d_out), .rank = 2, .extent = {side, side},
                                   .in_strides = k ? JP_STRIDES(1, 70000) : JP_STRIDES(70000, 1))));
        expect_on_device(JP_U8, d_out, side * side,
                         k ? "(i / 65601 + i % 65601 * 70000) % 251"
                           : "(i / 65601 * 70000 + i % 65601) % 251");
    }
}
