#include "support/layouts.h"
#include "support/test.h"

enum { COLUMNS = 301 };

/* All numbers are small and whole, so that sums are exact in any grouping. */
typedef struct Product {
    Layout rows;
    int64_t *values, *indices, *x, *y;
    jp_spmv_args args;
} Product;

static jp_view view_of(const jp_type *type, const int64_t *numbers, int64_t n) {
    return JP_ARRAY(type, to_device(type, convert_items(type, JP_I64, numbers, n), n));
}

static Product *random_product(Layout rows, const jp_type *in, const jp_type *index,
                               const jp_type *out) {
    Product *p = blank_host(JP_U64, sizeof *p / sizeof(uint64_t));
    int64_t n = rows.n;
    *p = (Product){rows, random_whole(JP_I64, n, -3, 3), random_whole(JP_I64, n, 0, COLUMNS - 1),
                   random_whole(JP_I64, COLUMNS, -3, 3),
                   random_whole(JP_I64, rows.segments.count, -50, 50)};
    p->args = *JP_ARGS(spmv, .values = view_of(in, p->values, n),
                       .indices = view_of(index, p->indices, n), .n = n,
                       .segments = &p->rows.segments, .x = view_of(in, p->x, COLUMNS),
                       .columns = COLUMNS, .out = view_of(out, p->y, rows.segments.count));
    return p;
}

static void expect_out(const Product *p, const int64_t *expected) {
    const jp_type *type = p->args.out.type;
    int64_t count = p->rows.segments.count;
    EXPECT_VALUES(type, p->args.out.data, convert_items(type, JP_I64, expected, count), count);
}

static void expect_sums(const Product *p, int64_t alpha, int64_t beta) {
    int64_t *expected = host_copy(JP_I64, p->y, p->rows.segments.count);
    for (int64_t r = 0; r < p->rows.count; r++) {
        expected[r] *= beta;
        for (int64_t i = p->rows.begins[r]; i < p->rows.begins[r] + p->rows.lengths[r]; i++)
            expected[r] += alpha * p->values[i] * p->x[p->indices[i]];
    }
    expect_out(p, expected);
}

TEST(spmv_multiplies_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_F32) {
        Layout rows = random_layout(BY_OFFSETS, random_between(0, MIX_COUNT - 1), n);
        Product *p = random_product(rows, JP_F32, JP_I32, JP_F32);
        OK(jp_spmv(q, &p->args));
        expect_sums(p, 1, 0);
    }
}

TEST(spmv_scales_and_adds_in_place_in_any_mix, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (k, FORM_COUNT * MIX_COUNT) {
        Layout rows = random_layout(k % FORM_COUNT, k / FORM_COUNT, several_tiles(JP_F64));
        Product *p = random_product(rows, JP_F64, JP_U64, JP_F64);
        p->args.alpha = JP_VALUE(JP_I32, &(int32_t){3});
        p->args.beta = DEVICE_VALUE(JP_F64, double, -2);
        p->args.y = p->args.out;
        OK(jp_spmv(q, &p->args));
        expect_sums(p, 3, -2);
    }
}

TEST(spmv_accumulates_narrow_numbers_in_a_wider_type, PLAIN) {
    const jp_type *const types[][2] = {{JP_F16, JP_F32}, {JP_I8, JP_I32}, {JP_F32, JP_F64}};
    FOR_EACH_ROUND (k, LENGTH(types)) {
        Layout rows = random_layout(BY_OFFSETS, ONE_SEGMENT, 20000);
        Product *p = random_product(rows, types[k][0], JP_I32, types[k][1]);
        for (int64_t i = 0; i < rows.n; i++)
            p->values[i] = 41 * p->x[p->indices[i]] / 2;
        p->args.values = view_of(types[k][0], p->values, rows.n);
        OK(jp_spmv(q, &p->args));
        expect_sums(p, 1, 0);
    }
}

TEST(spmv_takes_counts_from_the_device, SMALL_TILES) {
    FOR_EACH_ROUND (mix, MIX_COUNT) {
        Layout whole = random_layout(BY_OFFSETS, mix, several_tiles(JP_I32));
        int64_t n = random_between(0, whole.n);
        Layout rows = cut_off(whole, n, random_between(0, whole.count));
        Product *p = random_product(rows, JP_I32, JP_U32, JP_I32);
        p->args.n_device = DEVICE_VALUE(JP_I64, int64_t, n);
        p->args.y = view_of(JP_I16, p->y, whole.count);
        OK(jp_spmv(q, &p->args));
        expect_sums(p, 1, 1);
    }
}

TEST(spmv_does_not_read_y_when_beta_is_zero, PLAIN) {
    Product *p = random_product(random_layout(BY_OFFSETS, TINY, 500), JP_F32, JP_I32, JP_F32);
    p->args.beta = JP_VALUE(JP_F32, &(float){0});
    p->args.y = JP_VALUE(JP_F32, &(float){NAN});
    OK(jp_spmv(q, &p->args));
    expect_sums(p, 1, 0);
}

TEST(spmv_multiplies_complex_numbers, PLAIN) {
    jp_c64 *d_values = to_device(JP_C64, (jp_c64[]){{0, 1}, {2, 0}, {1, 1}, {0, 0}}, 4);
    jp_c64 *d_x = to_device(JP_C64, (jp_c64[]){{0, 1}, {3, 0}}, 2),
           *d_out = blank_device(JP_C64, 2);
    OK(jp_spmv(q, JP_ARGS(spmv, .values = JP_ARRAY(JP_C64, d_values),
                          .indices = JP_COMPUTED(JP_I32, JP_CODE("i - 2 * segment")), .n = 4,
                          .segments = JP_SEGMENTS(.count = 2, .length = 2),
                          .x = JP_ARRAY(JP_C64, d_x), .columns = 2, .out = JP_ARRAY(JP_C64, d_out),
                          .alpha = JP_VALUE(JP_C64, &((jp_c64){0, 2})))));
    EXPECT_VALUES(JP_C64, d_out, ((jp_c64[]){{0, 10}, {-2, -2}}), 2);
}

TEST(spmv_takes_a_step_towards_shortest_paths, PLAIN) {
    Product *p = random_product(random_layout(BY_OFFSETS, TINY, 3000), JP_I32, JP_I32, JP_I32);
    p->args.op = JP_MIN;
    p->args.multiply = JP_SUM;
    p->args.alpha = JP_VALUE(JP_I32, &(int32_t){7});
    p->args.y = p->args.out;
    OK(jp_spmv(q, &p->args));
    for (int64_t r = 0; r < p->rows.count; r++)
        for (int64_t i = p->rows.begins[r]; i < p->rows.begins[r] + p->rows.lengths[r]; i++)
            if (7 + p->values[i] + p->x[p->indices[i]] < p->y[r])
                p->y[r] = 7 + p->values[i] + p->x[p->indices[i]];
    expect_out(p, p->y);
}

/* Neither operator commutes, the factors differ in type, and an empty row has no term. */
TEST(spmv_keeps_the_order_of_terms_that_are_structs, SMALL_TILES | SCHEDULES) {
    Operator op = struct_operator(JP_TYPE(Affine));
    FOR_EACH_ROUND (mix, MIX_COUNT) {
        Layout rows = random_layout(BY_OFFSETS, mix, several_tiles(op.type));
        Product *p = random_product(rows, JP_I32, JP_I32, JP_I32);
        Affine *x = random_operands(&op, COLUMNS), *expected = blank_host(op.type, rows.count);
        p->args.x = JP_ARRAY(op.type, to_device(op.type, x, COLUMNS));
        p->args.out = JP_ARRAY(op.type, blank_device(op.type, rows.count));
        p->args.op = op.code;
        p->args.multiply = JP_CODE("Affine{b.m, b.c + a}");
        OK(jp_spmv(q, &p->args));
        for (int64_t r = 0; r < rows.count; r++)
            for (int64_t k = 0, i = rows.begins[r]; k < rows.lengths[r]; k++, i++) {
                Affine term = {x[p->indices[i]].m, x[p->indices[i]].c + (uint32_t)p->values[i]};
                if (k)
                    op.apply(&op, &expected[r], &term);
                else
                    expected[r] = term;
            }
        EXPECT_ITEMS(op.type, p->args.out.data, expected, rows.count);
    }
}

/* Every item of x is 1, so the sums are right whichever is read, and only then. */
TEST(spmv_reads_only_x_for_columns_out_of_range, SANITIZE) {
    Product *p = random_product(random_layout(BY_OFFSETS, SHORT, 3000), JP_F32, JP_I32, JP_F32);
    p->x = random_whole(JP_I64, COLUMNS, 1, 1);
    p->args.x = view_of(JP_F32, p->x, COLUMNS);
    int64_t *indices = random_whole(JP_I64, p->rows.n, -COLUMNS, 2L * COLUMNS);
    indices[1000] = INT32_MIN;
    indices[1001] = INT32_MAX;
    p->args.indices = view_of(JP_I32, indices, p->rows.n);
    p->args.out = view_of(JP_F32, p->y, p->rows.count);
    OK(jp_spmv(q, &p->args));
    EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "jp_spmv", "column");
    expect_sums(p, 1, 0);
}

TEST(spmv_names_its_one_column_out_of_range, SMALL_TILES) {
    FOR_EACH_ROUND (k, 8) {
        Product *p = random_product(random_layout(BY_OFFSETS, SHORT, 3001), JP_F32, JP_I32, JP_F32);
        int64_t *indices = random_whole(JP_I64, p->rows.n, 0, COLUMNS - 1);
        int64_t column = k % 2 ? COLUMNS : -1 - k;
        indices[p->rows.begins[random_between(0, p->rows.count / 2)]] = column;
        p->args.indices = view_of(JP_I32, indices, p->rows.n);
        OK(jp_spmv(q, &p->args));
        EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), format_text("column %ld", column));
    }
}

TEST(spmv_refuses_bad_arguments, PLAIN) {
    const Product *p = random_product(random_layout(BY_OFFSETS, SHORT, 99), JP_F32, JP_I32, JP_F32);
    jp_view affine = JP_VALUE(JP_TYPE(Affine), &((Affine){1, 0}));
    jp_spmv_args args;
#define WITH(field, value) (args = p->args, args.field = (value), jp_spmv(q, &args))
    EXPECT_REFUSED(JP_ERROR_MISSING, WITH(segments, NULL), "segments");
    EXPECT_REFUSED(JP_ERROR_MISSING, WITH(x, (jp_view){0}), "x");
    EXPECT_REFUSED(JP_ERROR_MISSING, WITH(beta, p->args.x), "y");
    EXPECT_REFUSED(JP_ERROR_MISSING, WITH(columns, 0), "columns");
    EXPECT_REFUSED(JP_ERROR_COUNT, WITH(columns, -1), "columns");
    EXPECT_REFUSED(JP_ERROR_TYPE, WITH(indices, p->args.values), "indices");
    EXPECT_REFUSED(JP_ERROR_TYPE, WITH(values, affine), "multiply");
    EXPECT_REFUSED(JP_ERROR_TYPE, WITH(alpha, affine), "alpha");
    EXPECT_REFUSED(JP_ERROR_TYPE, WITH(y, affine), "y");
    EXPECT_REFUSED(JP_ERROR_TYPE, WITH(op, JP_XOR), "op", "accumulator");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, WITH(out, p->args.x), "out", "x");
#undef WITH
}

TEST(spmv_replays_in_a_graph, NEEDS_GPU) {
    Layout rows = random_layout(BY_OFFSETS, HEAVY_TAIL, many_tiles(JP_I64));
    Product *p = random_product(rows, JP_I64, JP_I32, JP_I64);
    begin_capture();
    OK(jp_spmv(q, &p->args));
    Graph *graph = end_capture();
    assert_int_equal(kernels_in(graph), 1);
    FOR_EACH_ROUND (run, 3) {
        p->x = random_whole(JP_I64, COLUMNS, -99, 99);
        upload(JP_I64, (void *)p->args.x.data, p->x, COLUMNS);
        replay(graph);
        expect_sums(p, 1, 0);
    }
}

TEST(spmv_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view numbers = JP_ARRAY(JP_F64, NULL), indices = JP_ARRAY(JP_I32, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(spmv, .values = numbers, .indices = indices, .n = 1 << 30,
                                     .segments = JP_SEGMENTS(.count = 9, .offsets = indices),
                                     .x = numbers, .columns = 999, .out = numbers, .beta = numbers,
                                     .y = numbers));
}
