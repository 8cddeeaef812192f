#include "support/picks.h"
#include "support/test.h"

enum { THREE = 1, END_TO_END = 2, REVERSED = 4, FLAGS = 8, SHIFTED = 16, DEVICE_COUNT = 32 };
enum { FIRST, SECOND, REST, PARTS };

static const unsigned layouts[] = {0,     END_TO_END,         END_TO_END | REVERSED,
                                   THREE, THREE | END_TO_END, THREE | END_TO_END | REVERSED};

/* The first byte of an item or its flag is held against two limits. Some pass both tests. */
typedef struct Problem {
    const jp_type *type;
    unsigned how;
    int64_t n, count;
    void *items;
    uint8_t *flags;
    int32_t limits[2];
} Problem;

static int32_t random_limit(void) {
    static const int32_t limits[] = {0, 3, 64, 128, 192, 253, 256};
    return limits[random_between(0, LENGTH(limits) - 1)];
}

static Problem random_problem(const jp_type *type, int64_t n, unsigned how) {
    return (Problem){type,
                     how,
                     n,
                     how & DEVICE_COUNT ? random_between(0, n) : n,
                     random_items(type, n),
                     how & FLAGS ? random_items(JP_U8, n) : NULL,
                     {random_limit(), how & THREE ? random_limit() : 0}};
}

static void split(const Problem *p, Picks parts[PARTS]) {
    for (int part = 0; part < PARTS; part++)
        parts[part] = no_picks(p->n);
    for (int64_t i = 0; i < p->count; i++) {
        int byte = p->flags ? p->flags[i] : *(uint8_t *)item_at(p->type, p->items, i);
        pick(&parts[byte < p->limits[0] ? FIRST : byte < p->limits[1] ? SECOND : REST], i);
    }
}

static Picks end_to_end(const Problem *p, const Picks parts[PARTS]) {
    Picks all = no_picks(p->n);
    for (int part = 0; part < PARTS; part++)
        for (int64_t k = 0, last = parts[part].count - 1; k <= last; k++)
            pick(&all, parts[part].at[part == REST && p->how & REVERSED ? last - k : k]);
    return all;
}

/* All but the outputs and the predicates. */
static jp_partition_args inputs_of(const Problem *p) {
    size_t shift = p->how & SHIFTED ? p->type->alignment : 0;
    jp_partition_args args =
        *JP_ARGS(partition, .in = JP_ARRAY(p->type, to_device_at(p->type, p->items, p->n, shift)),
                 .n = p->n, .reverse_rest = p->how & REVERSED);
    if (p->flags)
        args.flags = JP_ARRAY(JP_U8, to_device(JP_U8, p->flags, p->n));
    if (p->how & DEVICE_COUNT)
        args.n_device = DEVICE_VALUE(JP_I64, int64_t, p->count);
    return args;
}

#define IS_BELOW(limit) JP_CODE("*(const uint8_t *)&x < limit", JP_SCALAR("limit", JP_I32, limit))

static void check(const jp_type *type, int64_t n, unsigned how) {
    Problem p = random_problem(type, n, how);
    describe_case("%s, flags %u, limits %d and %d", type->name, how, p.limits[0], p.limits[1]);
    jp_view outs[PARTS];
    for (int part = 0; part < PARTS; part++)
        outs[part] = JP_ARRAY(type, blank_device(type, n));
    int64_t *d_counts = zeroed_device(JP_I64, 2);
    const jp_code *first = IS_BELOW(&p.limits[0]), *second = IS_BELOW(&p.limits[1]);

    jp_partition_args args = inputs_of(&p);
    args.first = first;
    args.count = JP_ARRAY(JP_I64, d_counts);
    if (how & THREE) {
        args.second = second;
        args.second_count = JP_ARRAY(JP_I64, d_counts + 1);
    }
    if (how & END_TO_END) {
        args.out = outs[0];
    } else {
        args.first_out = outs[FIRST];
        args.second_out = how & THREE ? outs[SECOND] : (jp_view){0};
        args.rest_out = outs[REST];
    }
    OK(jp_partition(test_queue(), &args));

    Picks parts[PARTS];
    split(&p, parts);
    EXPECT_LIST(JP_I64, d_counts, int64_t, parts[FIRST].count, parts[SECOND].count);
    if (how & END_TO_END)
        EXPECT_PICKED(type, outs[0].data, n, NULL, p.items, end_to_end(&p, parts));
    for (int part = 0; part < PARTS && !(how & END_TO_END); part++)
        EXPECT_PICKED(type, outs[part].data, n, NULL, p.items, parts[part]);
}

TEST(partition_has_every_layout_in_any_schedule, SMALL_TILES | SCHEDULES) {
    FOR_EACH_ROUND (k, LENGTH(layouts)) {
        FOR_SOME_SIZES (n, JP_U32)
            check(JP_U32, n, layouts[k] | DEVICE_COUNT);
        FOR_EACH_ROUND (round, 4)
            check(JP_U32, random_size(JP_U32), layouts[k] | DEVICE_COUNT);
    }
}

TEST(partition_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32) {
        check(JP_U32, n, END_TO_END | REVERSED);
        check(JP_U32, n, THREE | END_TO_END);
    }
}

TEST(partition_of_a_long_input, NEEDS_GPU) {
    check(JP_U32, LONG_INPUT, THREE | END_TO_END | REVERSED);
}

TEST(partition_by_flags, SANITIZE) {
    FOR_SOME_SIZES (n, JP_F64)
        check(JP_F64, n, FLAGS | THREE | END_TO_END | REVERSED);
}

/* The types take turns at the layouts. */
TEST(partition_takes_narrow_wide_and_awkward_items, LARGE_TILES) {
    const jp_type *const types[] = {JP_TYPE(Bytes3), JP_TYPE(Bytes384),  JP_TYPE(Bytes12), JP_U8,
                                    JP_U16,          JP_TYPE(Aligned128)};
    FOR_EACH_ROUND (k, LENGTH(types) * (on_gpu() ? 2 : 1)) {
        const jp_type *type = types[k % LENGTH(types)];
        FOR_SOME_SIZES (n, type)
            check(type, n, layouts[(k + k / LENGTH(types)) % LENGTH(layouts)]);
    }
}

TEST(partition_by_bare_flags_writes_only_the_part_that_is_wanted, PLAIN) {
    float *d_rest = blank_device(JP_F32, 3);
    OK(jp_partition(
        q, JP_ARGS(partition, .in = JP_COMPUTED(JP_I32, JP_CODE("10 * i")), .n = 5,
                   .flags = JP_ARRAY(JP_I8, to_device(JP_I8, (int8_t[]){0, -1, 0, 2, 0}, 5)),
                   .rest_out = JP_ARRAY(JP_F32, d_rest))));
    EXPECT_LIST(JP_F32, d_rest, float, 0, 20, 40);
}

/* All pass while they are counted, and none afterwards, so the rest would start at n. */
TEST(partition_stays_in_bounds_when_a_predicate_changes_its_mind, SMALL_TILES) {
    int32_t n = (int32_t)several_tiles(JP_I32), *d_out = blank_device(JP_I32, 2L * n);
    uint64_t asked = (uintptr_t)zeroed_device(JP_I32, 1);
    const jp_code *fickle = JP_CODE("atomicAdd((int *)asked, 1) < n",
                                    JP_SCALAR("asked", JP_U64, &asked), JP_SCALAR("n", JP_I32, &n));
    OK(jp_partition(q, JP_ARGS(partition, .in = JP_VALUE(JP_I32, &n),
                               .out = JP_ARRAY(JP_I32, d_out), .n = n, .first = fickle)));
    EXPECT_BLANK(JP_I32, d_out + n, n);
}

TEST(partition_refuses_bad_arguments, SANITIZE) {
    int32_t *d = zeroed_device(JP_I32, 300);
    jp_view in = JP_ARRAY(JP_I32, d), out = JP_ARRAY(JP_I32, d + 100);
    jp_view other = JP_ARRAY(JP_I32, d + 200);
    const jp_code *test = JP_CODE("x");
#define REFUSED(status, field, ...)                                                                \
    EXPECT_ERROR(status, jp_partition(q, JP_ARGS(partition, .n = 9, __VA_ARGS__)), field)
    REFUSED(JP_ERROR_MISSING, "in", .flags = in, .out = out);
    REFUSED(JP_ERROR_MISSING, "first", .in = in, .out = out, .second = test);
    REFUSED(JP_ERROR_MISSING, "out", .in = in, .first = test, .count = out);
    REFUSED(JP_ERROR_MISSING, "second_out", .in = in, .first = test, .second_out = out);
    REFUSED(JP_ERROR_MISSING, "second_count", .in = in, .first = test, .out = out,
            .second_count = other);
    REFUSED(JP_ERROR_INVALID, "rest_out", .in = in, .first = test, .out = out, .rest_out = other);
    REFUSED(JP_ERROR_INVALID, "reverse_rest", .in = in, .first = test, .rest_out = out,
            .reverse_rest = 1);
    REFUSED(JP_ERROR_OVERLAP, "out", .in = in, .first = test, .out = in);
    REFUSED(JP_ERROR_OVERLAP, "rest_out", .in = in, .first = test, .first_out = out,
            .rest_out = out);
    REFUSED(JP_ERROR_TYPE, "first_out", .in = in, .first = test,
            .first_out = JP_ARRAY(JP_TYPE(Affine), d + 100));
    REFUSED(JP_ERROR_TOO_NEW, "reserved", .in = in, .first = test, .out = out, .reserved = 1);
    expect_working(q);
}

TEST(partition_is_covered_by_prepare, PLAIN) {
    jp_view nowhere = JP_ARRAY(JP_U32, NULL), count = JP_ARRAY(JP_I64, NULL);
    uint64_t kernels = prepare_exactly(
        JP_ARGS(partition, .in = nowhere, .out = nowhere, .n = 1 << 20, .first = IS_BELOW(NULL),
                .second = IS_BELOW(NULL), .count = count, .second_count = count));
    FOR_SOME_SIZES (n, JP_U32) {
        check(JP_U32, n, THREE | END_TO_END);
        check(JP_U32, n, THREE | END_TO_END | SHIFTED);
    }
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(partition_replays_in_a_graph, NEEDS_GPU) {
    int64_t n = many_tiles(JP_U32);
    int32_t limits[] = {50, 200};
    uint32_t *d_in = blank_device(JP_U32, n), *d_out = blank_device(JP_U32, n);
    begin_capture();
    OK(jp_partition(q, JP_ARGS(partition, .in = JP_ARRAY(JP_U32, d_in),
                               .out = JP_ARRAY(JP_U32, d_out), .n = n,
                               .first = IS_BELOW(&limits[0]), .second = IS_BELOW(&limits[1]))));
    Graph *graph = end_capture();
    FOR_EACH_ROUND (run, 3) {
        Problem p = random_problem(JP_U32, n, THREE);
        memcpy(p.limits, limits, sizeof limits);
        upload(JP_U32, d_in, p.items, n);
        replay(graph);
        Picks parts[PARTS];
        split(&p, parts);
        EXPECT_PICKED(JP_U32, d_out, n, NULL, p.items, end_to_end(&p, parts));
    }
}

TEST(partition_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view items = JP_ARRAY(JP_I16, NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(partition, .in = items, .out = items, .n = 1 << 20,
                                     .first = JP_CODE("x < 0"), .reverse_rest = 1));
}

TEST(partition_goes_past_32_bits, PAST_32_BITS) {
    int64_t third = (1L << 32) / 3 + 100001, n = 3 * third, *d_counts = blank_device(JP_I64, 2);
    int32_t *d_wrong = zeroed_device(JP_I32, 1);
    const jp_code *out =
        JP_CODE("if (v != i % third * 3 + i / third) *wrong = 1",
                JP_SCALAR("third", JP_I64, &third), JP_TABLE("wrong", JP_I32, d_wrong));
    OK(jp_partition(q,
                    JP_ARGS(partition, .in = JP_COMPUTED(JP_I64, JP_CODE("i")),
                            .out = JP_COMPUTED(JP_I64, out), .n = n, .first = JP_CODE("x % 3 == 0"),
                            .second = JP_CODE("x % 3 < 2"), .count = JP_ARRAY(JP_I64, d_counts),
                            .second_count = JP_ARRAY(JP_I64, d_counts + 1))));
    EXPECT_LIST(JP_I64, d_counts, int64_t, third, third);
    EXPECT_LIST(JP_I32, d_wrong, int32_t, 0);
}
