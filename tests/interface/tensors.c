/* Views and columns with a layout, and the columns that a computed output assigns. */
#include "support/test.h"

/* A layout of u32 items, with the buffer that it lies in. */
typedef struct Tensor {
    jp_layout layout;
    int64_t n, room, origin; /* the last two count the buffer's items */
} Tensor;

static int64_t place_of(const Tensor *t, int64_t i) {
    int64_t place = t->origin;
    for (int k = (int)t->layout.rank - 1; k >= 0; i /= t->layout.extent[k--])
        place += i % t->layout.extent[k] * (t->layout.strides[k] / 4);
    return place;
}

/* The dimensions lie in memory in a random order, each flipped or not, and with gaps between. */
static Tensor scrambled(const jp_layout *shape) {
    Tensor t = {*shape, .n = 1, .room = random_between(1, 2)};
    int32_t *order = random_permutation(shape->rank);
    for (uint32_t k = 0; k < shape->rank; k++) {
        int64_t extent = shape->extent[order[k]];
        bool flips = random_bits() & 1;
        t.layout.strides[order[k]] = (flips ? -4 : 4) * t.room;
        t.origin += flips ? (extent - 1) * t.room : 0;
        t.room = t.room * extent + 1;
        t.n *= extent;
    }
    return t;
}

static Tensor rows_of(int64_t rows, int64_t columns, int64_t pitch) {
    return (Tensor){{2, .extent = {rows, columns}, .strides = {4 * pitch, 4}},
                    .n = rows * columns,
                    .room = rows * pitch + columns};
}

static uint32_t *gathered(const Tensor *t, const uint32_t *buffer) {
    uint32_t *items = blank_host(JP_U32, t->n);
    for (int64_t i = 0; i < t->n; i++)
        items[i] = buffer[place_of(t, i)];
    return items;
}

static uint32_t *scattered(const Tensor *t, const uint32_t *items, int64_t n) {
    uint32_t *buffer = blank_host(JP_U32, t->room);
    for (int64_t i = 0; i < n; i++)
        buffer[place_of(t, i)] = items[i];
    return buffer;
}

static void check(const Primitive *p, Tensor in, Tensor out) {
    uint32_t *buffer = random_items(JP_U32, in.room);
    uint32_t *d_in = to_device(JP_U32, buffer, in.room), *d_out = blank_device(JP_U32, out.room);
    OK(CALL(p, test_queue(), .in = JP_TENSOR(&in.layout, d_in + in.origin),
            .out = JP_TENSOR(&out.layout, d_out + out.origin), .n = in.n));
    const uint32_t *results = p->expected(gathered(&in, buffer), in.n);
    EXPECT_ITEMS(JP_U32, d_out, scattered(&out, results, outputs_of(p, in.n)), out.room);
}

TEST(every_primitive_reads_and_writes_tensors, SMALL_TILES) {
    FOR_EACH_PRIMITIVE (p)
        check(p, rows_of(37, 44, 48), rows_of(44, 37, 39));
}

TEST(tensors_slice_permute_flip_and_broadcast, SANITIZE) {
    FOR_EACH_ROUND (k, 60) {
        jp_layout shape = {.rank = (const uint32_t[]){1, 3, JP_MAX_RANK}[k % 3]};
        for (uint32_t axis = 0; axis < shape.rank; axis++)
            shape.extent[axis] = 2 * random_between(1, shape.rank > 3 ? 1 : 6) + 1;
        Tensor in = scrambled(&shape);
        if (k % 2)
            in.layout.strides[random_between(0, shape.rank - 1)] = 0;
        in.layout.strides[shape.rank - 1] = k % 2 ? 0 : -4;
        in.origin += 16, in.room += 32;
        Tensor out = scrambled(&shape);
        for (uint32_t axis = 0; axis < shape.rank; axis++)
            out.layout.strides[axis] *= 2;
        out.origin *= 2, out.room *= 2;
        check(&primitives[0], in, out);
    }
}

TEST(a_tensor_of_consecutive_items_is_an_array, PLAIN) {
    uint32_t *d_in = zeroed_device(JP_U32, 24), *d_out = blank_device(JP_U32, 24);
    OK(jp_transform(q, JP_ARGS(transform, .in = JP_ARRAY(d_in), .out = JP_ARRAY(d_out), .n = 24)));
    uint64_t fetched = kernels_fetched(test_context());
    const jp_layout *layout = JP_LAYOUT(4, .extent = {2, 1, 3, 4}, .strides = {48, 7, 16, 4});
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_TENSOR(layout, d_in), .out = JP_ARRAY(d_out), .n = 24)));
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(columns_broadcast_and_out_columns_unzip, SANITIZE) {
    enum { ROWS = 131, COLUMNS = 28, N = ROWS * COLUMNS };
    uint32_t *row = random_items(JP_U32, COLUMNS), *column = random_items(JP_U32, ROWS);
    uint32_t *sums = blank_host(JP_U32, N);
    uint8_t *bytes = blank_host(JP_U8, N);
    for (int i = 0; i < N; i++) {
        sums[i % COLUMNS * ROWS + i / COLUMNS] = row[i % COLUMNS] + column[i / COLUMNS];
        bytes[i] = i % 3 ? (uint8_t)row[i % COLUMNS] : 0;
    }
    uint32_t *d_sums = blank_device(JP_U32, N);
    uint8_t *d_bytes = blank_device(JP_U8, N);
    const jp_code *zip =
        JP_CODE("Affine{x, y}",
                JP_TENSOR_COLUMN("x", JP_LAYOUT(2, .extent = {ROWS, COLUMNS}, .strides = {0, 4}),
                                 JP_U32, to_device(JP_U32, row, COLUMNS)),
                JP_TENSOR_COLUMN("y", JP_LAYOUT(2, .extent = {ROWS, COLUMNS}, .strides = {4, 0}),
                                 JP_U32, to_device(JP_U32, column, ROWS)));
    const jp_layout *transposed = JP_LAYOUT(2, .extent = {ROWS, COLUMNS}, .strides = {4, 4 * ROWS});
    const jp_code *unzip =
        JP_CODE("sum = v.m + v.c; if (i % 3) byte = v.m",
                JP_TENSOR_OUT_COLUMN("sum", transposed, d_sums), JP_OUT_COLUMN("byte", d_bytes));
    const jp_transform_args *args = JP_ARGS(transform, .in = JP_COMPUTED(JP_TYPE(Affine), zip),
                                            .out = JP_COMPUTED(JP_TYPE(Affine), unzip), .n = N);
    OK(jp_transform(q, args));
    EXPECT_ITEMS(JP_U32, d_sums, sums, N);
    EXPECT_ITEMS(JP_U8, d_bytes, bytes, N);
    EXPECT_COMPILES_FOR_GPUS(args);
}

TEST(an_out_column_holds_big_items, PLAIN) {
    const jp_type *type = JP_TYPE(Bytes384);
    void *items = random_items(type, 77), *d_out = blank_device(type, 77);
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_ARRAY(type, to_device(type, items, 77)), .n = 77,
                   .out = JP_COMPUTED(type, JP_CODE("y = v", JP_OUT_COLUMN("y", type, d_out))))));
    EXPECT_ITEMS(type, d_out, items, 77);
}

static jp_status copy(jp_view in, jp_view out, int64_t n) {
    return jp_transform(test_queue(), JP_ARGS(transform, .in = in, .out = out, .n = n));
}

#define MATRIX(data, rows, columns, ...)                                                           \
    JP_TENSOR(JP_LAYOUT(2, .extent = {rows, columns}, .strides = {__VA_ARGS__}), data)

TEST(tensors_may_interleave_or_coincide_but_not_overlap, SANITIZE) {
    uint32_t *d_m = to_device(JP_U32, (uint32_t[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 12);
    OK(copy(MATRIX(d_m, 3, 2, 16, 4), MATRIX(d_m + 2, 3, 2, 16, 4), 6));
    OK(copy(MATRIX(d_m, 3, 2, 16, 4), MATRIX(d_m, 3, 2, 16, 4), 6));
    EXPECT_LIST(JP_U32, d_m, uint32_t, 1, 2, 1, 2, 5, 6, 5, 6, 9, 10, 9, 10);

    EXPECT_REFUSED(JP_ERROR_OVERLAP, copy(MATRIX(d_m, 3, 3, 4, 12), JP_ARRAY(d_m), 9), "out", "in");
    EXPECT_REFUSED(JP_ERROR_OVERLAP,
                   copy(MATRIX(d_m + 8, 3, 2, -16, 4), MATRIX(d_m + 1, 3, 2, 16, 4), 6), "out",
                   "in");
    jp_view zero = JP_VALUE(&(uint32_t){0});
    EXPECT_REFUSED(JP_ERROR_OVERLAP, copy(zero, MATRIX(d_m, 3, 2, 0, 4), 6), "out", "itself");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, copy(zero, MATRIX(d_m, 3, 4, 12, 8), 12), "out", "itself");
    OK(copy(zero, MATRIX(d_m, 2, 3, 12, 8), 6));
    jp_view shifted = JP_COMPUTED(JP_U32, JP_CODE("y = v", JP_OUT_COLUMN("y", d_m + 1)));
    EXPECT_REFUSED(JP_ERROR_OVERLAP, copy(JP_ARRAY(d_m), shifted, 6), "binding y", "in");
}

TEST(bad_layouts_are_refused, SANITIZE) {
    uint32_t *d_in = zeroed_device(JP_U32, 8);
    jp_view out = JP_ARRAY(JP_U32, blank_device(JP_U32, 8));
    const struct {
        const jp_layout *layout;
        jp_status status;
        const char *cause;
    } cases[] = {
        {NULL, JP_ERROR_MISSING, "layout"},
        {JP_LAYOUT(.rank = 9), JP_ERROR_LIMIT, "rank"},
        {JP_LAYOUT(1, .reserved = 1), JP_ERROR_TOO_NEW, "reserved"},
        {JP_LAYOUT(1, .extent = {6, 2}), JP_ERROR_INVALID, "extent[1]"},
        {JP_LAYOUT(2, .extent = {-2, -3}), JP_ERROR_COUNT, "negative"},
        {JP_LAYOUT(2, .extent = {2, 2}), JP_ERROR_COUNT, "4 items"},
        {JP_LAYOUT(2, .extent = {2, 3}, .strides = {3, 1}), JP_ERROR_MISALIGNED, "strides[0]"},
        {JP_LAYOUT(1, .extent = {6}, .strides = {INT64_MIN}), JP_ERROR_COUNT, "memory"}};
    FOR_EACH_ROUND (k, LENGTH(cases))
        EXPECT_REFUSED(cases[k].status, copy(JP_TENSOR(cases[k].layout, d_in), out, 6), "in",
                       cases[k].cause);
    jp_view assigns = JP_COMPUTED(JP_U32, JP_CODE("y", JP_OUT_COLUMN("y", d_in)));
    EXPECT_REFUSED(JP_ERROR_INVALID, copy(assigns, out, 6), "in", "out column");
}
