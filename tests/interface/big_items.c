/* Items over 128 bytes have engines of their own, which keep few copies on the stack. */
#include "support/test.h"

JP_STRUCT(Bytes132, { uint32_t w[33]; });
JP_STRUCT(Bytes256, { uint32_t w[64]; });

/* Composes the maps t -> w[0] t + w[k], which do not commute. It changes both of its operands. */
#define COMPOSE                                                                                    \
    JP_CODE("{ for (size_t k = 1; k < sizeof a / 4; k++) a.w[k] = b.w[k] += a.w[k] * b.w[0];"      \
            "  a.w[0] *= b.w[0]; return a; }")

static Bytes132 compose(Bytes132 a, const Bytes132 *b) {
    for (int k = 1; k < LENGTH(a.w); k++)
        a.w[k] = a.w[k] * b->w[0] + b->w[k];
    a.w[0] *= b->w[0];
    return a;
}

/* Over several groups of tiles. The segments are the runs of `keys`, and one spans some groups. */
enum { N = 7001, LONG_FROM = 1500, LONG_TO = 6100 };

typedef struct Problem {
    jp_view in, init, keys;
    jp_segments segments;
    Bytes132 *inclusive, *exclusive, *totals;
} Problem;

static Problem make_problem(bool segmented) {
    const jp_type *type = JP_TYPE(Bytes132);
    Bytes132 *items = random_items(type, N + 1), *init = items + N, running = *init;
    int32_t *keys = blank_host(JP_I32, N), *offsets = blank_host(JP_I32, N + 1), count = 0;
    Problem p = {.inclusive = blank_host(type, N),
                 .exclusive = blank_host(type, N),
                 .totals = blank_host(type, N)};
    for (int i = 0; i < N; i++) {
        items[i].w[0] |= 1;
        if (i == 0 || (segmented && (i < LONG_FROM || i > LONG_TO) && !random_between(0, 9))) {
            offsets[count++] = i;
            running = *init;
        }
        keys[i] = count;
        p.exclusive[i] = running;
        p.inclusive[i] = p.totals[count - 1] = running = compose(running, &items[i]);
    }
    offsets[count] = N;
    p.in = JP_ARRAY(type, to_device(type, items, N));
    p.init = JP_VALUE(type, init);
    p.keys = JP_ARRAY(JP_I32, to_device(JP_I32, keys, N));
    p.segments = *JP_SEGMENTS(.count = count,
                              .offsets = JP_ARRAY(JP_I32, to_device(JP_I32, offsets, count + 1)));
    return p;
}

static jp_view blank_items(void) {
    return JP_ARRAY(JP_TYPE(Bytes132), blank_device(JP_TYPE(Bytes132), N));
}

#define FOLD(name, ...) OK(jp_##name(q, JP_ARGS(name, .n = N, .op = COMPOSE, __VA_ARGS__)))

TEST(big_items_fold_in_order_over_many_tiles, SCHEDULES) {
    Problem p = make_problem(false);
    jp_view out = blank_items(), total = blank_items();
    FOLD(reduce, .in = p.in, .init = p.init, .out = out);
    EXPECT_ITEMS(out.type, out.data, p.totals, 1);
    FOLD(scan, .in = p.in, .init = p.init, .out = out);
    EXPECT_ITEMS(out.type, out.data, p.inclusive, N);
    FOLD(scan, .in = p.in, .init = p.init, .out = p.in, .total = total, .exclusive = 1);
    EXPECT_ITEMS(out.type, p.in.data, p.exclusive, N);
    EXPECT_ITEMS(out.type, total.data, p.totals, 1);
}

TEST(big_items_fold_by_segment_and_by_key_over_many_tiles, SCHEDULES) {
    Problem p = make_problem(true);
    jp_view out = blank_items(), totals = blank_items();
    FOLD(reduce, .in = p.in, .init = p.init, .out = out, .segments = &p.segments);
    EXPECT_ITEMS(out.type, out.data, p.totals, p.segments.count);
    FOLD(scan, .in = p.in, .init = p.init, .out = out, .total = totals, .segments = &p.segments);
    EXPECT_ITEMS(out.type, out.data, p.inclusive, N);
    EXPECT_ITEMS(out.type, totals.data, p.totals, p.segments.count);
    FOLD(scan, .in = p.in, .init = p.init, .out = out, .keys = p.keys, .exclusive = 1);
    EXPECT_ITEMS(out.type, out.data, p.exclusive, N);
    FOLD(reduce_by_key, .values = p.in, .init = p.init, .values_out = out, .keys = p.keys);
    EXPECT_ITEMS(out.type, out.data, p.totals, p.segments.count);
}

static void note_deepest_stack(void *deepest, int32_t level, const char *message) {
    (void)level;
    static const char mark[] = " registers, ";
    const char *at = strstr(message, mark);
    long bytes = at ? strtol(at + strlen(mark), NULL, 10) : 0;
    if (bytes > *(long *)deepest)
        *(long *)deepest = bytes;
}

/* The driver reserves a kernel's stack for each of the 270,336 threads that an H100 can hold. */
static void expect_reserves_under(int64_t mib, const char *name, const void *args) {
    static long deepest;
    deepest = 0;
    Session session =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90",
                                           .no_disk_cache = 1, .log = note_deepest_stack,
                                           .user = &deepest));
    jp_status status = jp_prepare(session.context, args, NULL);
    if (status == JP_ERROR_NO_COMPILER) {
        print_message("This test needs NVRTC: %s\n", jp_last_error());
        skip();
    }
    OK(status);
    assert_true(info_of(session.context).compiles > 0);
    print_message("%s: %ld bytes of stack\n", name, deepest);
    assert_in_range(deepest * 270336, 0, mib << 20);
}

#define EXPECT_SMALL_STACK(name, ...)                                                              \
    expect_reserves_under(mib, #name, JP_ARGS(name, .n = N, __VA_ARGS__))

static void expect_small_stacks(const jp_type *type, int64_t mib) {
    const jp_view x = JP_ARRAY(type, NULL), numbers = JP_ARRAY(JP_I32, NULL);
    const jp_segments *segments = JP_SEGMENTS(.count = 100, .offsets = numbers);
    const jp_code *op = COMPOSE, *less = JP_CODE("a.w[0] < b.w[0]");
    EXPECT_SMALL_STACK(reduce, .in = x, .init = x, .out = x, .op = op);
    EXPECT_SMALL_STACK(scan, .in = x, .init = x, .out = x, .total = x, .op = op, .exclusive = 1);
    EXPECT_SMALL_STACK(reduce, .in = x, .init = x, .out = x, .op = op, .segments = segments);
    EXPECT_SMALL_STACK(scan, .in = x, .out = x, .total = x, .op = op, .segments = segments);
    EXPECT_SMALL_STACK(scan, .in = x, .init = x, .out = x, .op = op, .keys = numbers);
    EXPECT_SMALL_STACK(reduce_by_key, .keys = numbers, .values = x, .values_out = x, .op = op);
    EXPECT_SMALL_STACK(extrema, .in = x, .min = x, .max = x, .less = less);
    EXPECT_SMALL_STACK(extrema, .in = x, .min = x, .max = x, .less = less, .segments = segments);
}

TEST(folds_of_256_bytes_reserve_under_half_a_gib, NO_QUEUE | COMPILES) {
    expect_small_stacks(JP_TYPE(Bytes256), 512);
}

TEST(folds_of_4_kib_reserve_under_5_gib, NO_QUEUE | COMPILES) {
    expect_small_stacks(JP_TYPE(Bytes4096), 5 << 10);
}
