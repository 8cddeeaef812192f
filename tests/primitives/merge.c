/* jp_merge and jp_set_operation. Here a merge is the operation 0. */
#include "support/comparators.h"
#include "support/test.h"

enum { MERGE = 0, OPERATIONS = 5 };
enum { INDICES = 1, DESCENDING = 2, SHIFTED = 4, COUNTED = 8, UNSORTED = 16 };

typedef struct Case {
    uint32_t operation;
    const jp_type *key, *value; /* the latter may be NULL */
    unsigned how;
} Case;

static jp_status run(jp_queue *queue, jp_set_operation_args args) {
    if (args.operation)
        return jp_set_operation(queue, &args);
    jp_merge_args merge;
    memcpy(&merge, &args, sizeof merge);
    merge.kind = JP_KIND_merge;
    return jp_merge(queue, &merge);
}

/* a's items and then b's, of which the first `counts` of each are sorted and take part. */
typedef struct Inputs {
    int64_t n[2], counts[2];
    void *keys, *values;
} Inputs;

static Inputs make_inputs(Case c, int64_t n_a, int64_t n_b, RankPattern pattern) {
    Comparator order = comparator_of(c.key);
    Inputs in = {{n_a, n_b}, .keys = ranked_keys(&order, n_a + n_b, pattern)};
    in.values = c.value ? random_items(c.value, n_a + n_b) : NULL;
    for (int side = 0; side < 2; side++) {
        int64_t count = c.how & COUNTED ? random_between(0, in.n[side]) : in.n[side];
        void *keys = item_at(c.key, in.keys, side * n_a);
        int64_t *from = order_by_rank(&order, keys, count, c.how & DESCENDING);
        if (!(c.how & UNSORTED))
            memcpy(keys, items_at(c.key, keys, from, count), (size_t)count * c.key->size);
        in.counts[side] = count;
    }
    return in;
}

/* Lists where each item of the result comes from, and returns how many there are. */
static int64_t serial_result(Case c, const Inputs *in, int64_t *from) {
    Comparator order = comparator_of(c.key);
    bool keeps_a = c.operation != JP_SET_INTERSECTION;
    bool keeps_b = keeps_a && c.operation != JP_SET_DIFFERENCE;
    bool keeps_match = c.operation == JP_SET_UNION || c.operation == JP_SET_INTERSECTION;
    uint64_t flip = c.how & DESCENDING ? UINT64_MAX : 0;
    int64_t i = 0, j = in->n[0], a_end = in->counts[0], b_end = j + in->counts[1], count = 0;
    while (i < a_end || j < b_end) {
        int side = i == a_end ? 1 : -1;
        if (i < a_end && j < b_end) {
            uint64_t a = rank_of(&order, in->keys, i) ^ flip;
            uint64_t b = rank_of(&order, in->keys, j) ^ flip;
            side = a > b ? 1 : a < b || c.operation == MERGE ? -1 : 0;
        }
        if (side < 0 ? keeps_a : side > 0 ? keeps_b : keeps_match)
            from[count++] = side > 0 ? j : i;
        i += side <= 0;
        j += side >= 0;
    }
    return count;
}

static int64_t room_for(uint32_t operation, const int64_t *n) {
    if (operation == JP_SET_INTERSECTION)
        return n[0] < n[1] ? n[0] : n[1];
    return operation == JP_SET_DIFFERENCE ? n[0] : n[0] + n[1];
}

static jp_view side_of(Case c, const jp_type *type, const void *items, const Inputs *in, int side) {
    return JP_ARRAY(type, to_device_at(type, item_at(type, items, side * in->n[0]), in->n[side],
                                       side && c.how & SHIFTED ? type->alignment : 0));
}

static jp_set_operation_args make_args(Case c, const Inputs *in) {
    int64_t room = room_for(c.operation, in->n);
    jp_set_operation_args args =
        *JP_ARGS(set_operation, .keys_a = side_of(c, c.key, in->keys, in, 0),
                 .keys_b = side_of(c, c.key, in->keys, in, 1),
                 .keys_out = JP_ARRAY(c.key, blank_device(c.key, room)),
                 .count = JP_ARRAY(JP_I64, blank_device(JP_I64, 1)), .n_a = in->n[0],
                 .n_b = in->n[1], .less = comparator_of(c.key).code,
                 .descending = c.how & DESCENDING, .operation = c.operation);
    if (c.value) {
        args.values_a = side_of(c, c.value, in->values, in, 0);
        if (c.operation != JP_SET_DIFFERENCE)
            args.values_b = side_of(c, c.value, in->values, in, 1);
        args.values_out = JP_ARRAY(c.value, blank_device(c.value, room));
    }
    if (c.how & INDICES)
        args.indices = JP_ARRAY(JP_I64, blank_device(JP_I64, room));
    if (c.how & COUNTED) {
        args.n_a_device = DEVICE_VALUE(JP_I32, int32_t, (int32_t)in->counts[0]);
        args.n_b_device = DEVICE_VALUE(JP_I64, int64_t, in->counts[1]);
    }
    return args;
}

static void expect_output(jp_view out, const void *expected, int64_t count, int64_t room) {
    EXPECT_ITEMS(out.type, out.data, expected, count);
    EXPECT_BLANK(out.type, item_at(out.type, out.data, count), room - count);
}

static void expect_result(Case c, const Inputs *in, const jp_set_operation_args *args) {
    int64_t room = room_for(c.operation, in->n), count, *from;
    if (c.how & UNSORTED) { /* any items will do, so long as they are the ones that are named */
        count = *(int64_t *)to_host(JP_I64, args->count.data, 1);
        assert_in_range(count, 0, room);
        from = to_host(JP_I64, args->indices.data, count);
        for (int64_t k = 0; k < count; k++)
            assert_in_range(from[k], 0, in->n[0] + in->n[1] - 1);
    } else {
        from = blank_host(JP_I64, room);
        count = serial_result(c, in, from);
    }
    EXPECT_LIST(JP_I64, args->count.data, int64_t, count);
    expect_output(args->keys_out, items_at(c.key, in->keys, from, count), count, room);
    if (c.value)
        expect_output(args->values_out, items_at(c.value, in->values, from, count), count, room);
    if (c.how & INDICES)
        expect_output(args->indices, from, count, room);
}

static void check(Case c, int64_t n_a, int64_t n_b, RankPattern pattern) {
    describe_case("operation %u on %ld and %ld %s keys in pattern %d, %s values, flags %u",
                  c.operation, n_a, n_b, c.key->name, pattern, c.value ? c.value->name : "no",
                  c.how);
    Inputs in = make_inputs(c, n_a, n_b, pattern);
    jp_set_operation_args args = make_args(c, &in);
    OK(run(test_queue(), args));
    if (c.how & UNSORTED) {
        jp_status status = jp_wait(test_queue());
        assert_true(status == JP_OK || (status == JP_ERROR_DATA && c.operation != MERGE));
    }
    expect_result(c, &in, &args);
}

/* With small tiles: none, one, several that find their own cuts, and many that are given them. */
static void check_each_path(Case c, RankPattern pattern) {
    static const int64_t sizes[][2] = {{0, 0},     {0, 300},  {300, 0},   {1, 1},      {100, 91},
                                       {900, 700}, {5, 2500}, {2500, 40}, {3000, 2001}};
    FOR_EACH_ROUND (k, LENGTH(sizes))
        check(c, sizes[k][0], sizes[k][1], pattern);
}

TEST(merge_and_union_work_at_every_size, PLAIN) {
    FOR_EACH_SIZE (n, JP_U32) {
        int64_t n_a = random_between(0, n);
        check((Case){MERGE, JP_U32}, n_a, n - n_a, RANKS_DENSE);
        check((Case){JP_SET_UNION, JP_U32}, n - n_a, n_a, RANKS_DENSE);
    }
}

TEST(merge_and_sets_take_every_pattern, SMALL_TILES) {
    FOR_EACH_ROUND (k, OPERATIONS * RANK_PATTERNS)
        check_each_path((Case){(uint32_t)k % OPERATIONS, JP_U32, JP_U16, INDICES},
                        (RankPattern)(k / OPERATIONS));
}

TEST(merge_and_sets_run_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    check_each_path((Case){MERGE, JP_U32, JP_U16}, RANKS_SKEWED);
    check_each_path((Case){JP_SET_UNION, JP_U32, JP_U16, INDICES}, RANKS_SKEWED);
}

TEST(merge_and_sets_of_random_sizes_with_counts_from_the_device, SMALL_TILES) {
    FOR_EACH_ROUND (k, 70)
        check((Case){k % 2 ? MERGE : JP_SET_SYMMETRIC_DIFFERENCE, JP_U64, JP_U8,
                     COUNTED | DESCENDING},
              random_size(JP_U64), random_size(JP_U64), (RankPattern)(k % RANK_PATTERNS));
}

TEST(merge_and_sets_stay_in_bounds_on_unsorted_input, SANITIZE | SMALL_TILES) {
    static const uint32_t operations[] = {MERGE, JP_SET_INTERSECTION, JP_SET_DIFFERENCE};
    static const RankPattern patterns[] = {RANKS_RANDOM, RANKS_FALLING, RANKS_FEW};
    FOR_EACH_ROUND (k, 9)
        check_each_path((Case){operations[k % 3], JP_U32, JP_U16, INDICES | UNSORTED},
                        patterns[k / 3]);
}

TEST(merge_takes_arrays_that_start_anywhere_in_a_vector, SANITIZE | SMALL_TILES) {
    Case c = {MERGE, JP_U16, JP_U32};
    FOR_EACH_ROUND (k, 64) {
        int64_t longest = k % 3 ? 12 : 2000;
        Inputs in =
            make_inputs(c, random_between(0, longest), random_between(0, 2 * longest), RANKS_DENSE);
        describe_case("%ld and %ld keys in round %ld", in.n[0], in.n[1], k);
        jp_set_operation_args args = make_args(c, &in);
        args.keys_a.data = to_device_at(c.key, in.keys, in.n[0], (size_t)k % 8 * 2);
        args.keys_b.data =
            to_device_at(c.key, item_at(c.key, in.keys, in.n[0]), in.n[1], (size_t)k / 8 * 2);
        args.keys_out.data = blank_device_at(c.key, in.n[0] + in.n[1], k % 5 ? 0 : 6);
        OK(run(q, args));
        expect_result(c, &in, &args);
    }
}

TEST(merge_and_sets_take_items_of_any_size, SMALL_TILES) {
    const Case cases[] = {{MERGE, JP_TYPE(Bytes3), JP_TYPE(Bytes12)},
                          {MERGE, JP_U16, JP_TYPE(Bytes384), SHIFTED},
                          {MERGE, JP_TYPE(Aligned128), JP_U8, INDICES | COUNTED},
                          {JP_SET_DIFFERENCE, JP_TYPE(Bytes32), JP_TYPE(Bytes384), SHIFTED}};
    FOR_EACH_ROUND (k, LENGTH(cases))
        check_each_path(cases[k], RANKS_DENSE);
}

TEST(sets_take_the_largest_keys, SMALL_TILES) {
    check((Case){JP_SET_UNION, JP_TYPE(Bytes4096), JP_TYPE(Bytes3)}, 300, 200, RANKS_DENSE);
}

TEST(merge_and_sets_of_millions, NEEDS_GPU) {
    FOR_EACH_ROUND (k, OPERATIONS)
        check((Case){(uint32_t)k, JP_U32, k % 2 ? NULL : JP_U32}, 2500001, 1800002,
              k % 3 ? RANKS_SKEWED : RANKS_DENSE);
}

TEST(merge_and_sets_tie_zeros_and_nans_and_keep_their_bits, PLAIN) {
    enum { ONE = 0x3F800000, NAN_A = 0x7FC00001, NAN_B = -1, MINUS_ZERO = INT32_MIN };
    void *d_out = blank_device(JP_F32, 6);
    jp_set_operation_args args = *JP_ARGS(
        set_operation, .keys_a = JP_ARRAY(JP_F32, to_device(JP_I32, (int32_t[]){0, ONE, NAN_A}, 3)),
        .keys_b = JP_ARRAY(JP_F32, to_device(JP_I32, (int32_t[]){MINUS_ZERO, 0, NAN_B}, 3)),
        .keys_out = JP_ARRAY(JP_F32, d_out), .n_a = 3, .n_b = 3, .operation = JP_SET_INTERSECTION);
    OK(run(q, args));
    EXPECT_LIST(JP_I32, d_out, int32_t, 0, NAN_A, -1);
    args.operation = MERGE;
    OK(run(q, args));
    EXPECT_LIST(JP_I32, d_out, int32_t, 0, MINUS_ZERO, 0, ONE, NAN_A, NAN_B);
}

TEST(merge_reads_and_writes_through_any_view, SMALL_TILES) {
    enum { N = 500 };
    int32_t *falling = blank_host(JP_I32, N), mark = -5;
    double *expected = blank_host(JP_F64, 2 * N), *d_out = blank_device(JP_F64, 2 * N);
    int32_t *marks = blank_host(JP_I32, 2 * N), *d_marks = blank_device(JP_I32, 2 * N);
    for (int32_t i = 0; i < 2 * N; i++) {
        falling[N - 1 - i / 2] = i;
        expected[i] = i;
        marks[i] = i % 2 ? mark : i / 2;
    }
    int32_t *d_falling = to_device(JP_I32, falling, N);
    const jp_code *write = JP_CODE("to[i] = v", JP_TABLE("to", JP_I32, d_marks));
    OK(jp_merge(q, JP_ARGS(merge, .keys_a = JP_COMPUTED(JP_I32, JP_CODE("2 * i")),
                           .keys_b = JP_STRIDED(JP_I32, d_falling + N - 1, -4),
                           .keys_out = JP_ARRAY(JP_F64, d_out),
                           .values_a = JP_COMPUTED(JP_I32, JP_CODE("i")),
                           .values_b = JP_VALUE(JP_I32, &mark),
                           .values_out = JP_COMPUTED(JP_I32, write), .n_a = N, .n_b = N)));
    EXPECT_ITEMS(JP_F64, d_out, expected, 2 * N);
    EXPECT_ITEMS(JP_I32, d_marks, marks, 2 * N);
}

TEST(sets_of_structs_can_be_ordered_by_fields_and_only_counted, PLAIN) {
    const jp_type *type = JP_TYPE(Affine);
    Affine a[] = {{0, 9}, {1, 5}, {2, 5}, {3, 1}}, b[] = {{4, 5}, {5, 2}, {6, 1}};
    uint32_t *d_count = blank_device(JP_U32, 1);
    OK(jp_set_operation(q, JP_ARGS(set_operation, .keys_a = JP_ARRAY(type, to_device(type, a, 4)),
                                   .keys_b = JP_ARRAY(type, to_device(type, b, 3)),
                                   .count = JP_ARRAY(JP_U32, d_count), .n_a = 4, .n_b = 3,
                                   .fields = JP_FIELDS(JP_DESCENDING(JP_U32, Affine, c)),
                                   .operation = JP_SET_INTERSECTION)));
    EXPECT_LIST(JP_U32, d_count, uint32_t, 2);
}

/* Each round spoils one field of a good call. */
#define EXPECT_SPOILT(change, status, ...)                                                         \
    for (jp_set_operation_args args = good; args.size; args.size = 0)                              \
    (change), EXPECT_REFUSED(status, run(q, args), __VA_ARGS__)

TEST(merge_and_sets_refuse_bad_input, PLAIN) {
    FOR_EACH_ROUND (operation, 2) {
        Case c = {(uint32_t)operation, JP_U32, JP_U32};
        Inputs in = make_inputs(c, 10, 10, RANKS_RANDOM);
        const jp_set_operation_args good = make_args(c, &in);
        const jp_view none = {0};
        EXPECT_SPOILT(args.n_b = -1, JP_ERROR_COUNT, "n_b");
        EXPECT_SPOILT(args.n_a = 1L << 62, JP_ERROR_COUNT, "n_a", "n_b");
        EXPECT_SPOILT(args.keys_a.data = NULL, JP_ERROR_NULL, "keys_a");
        EXPECT_SPOILT(args.keys_b = none, JP_ERROR_MISSING, "keys_b");
        EXPECT_SPOILT(args.keys_b.type = JP_I32, JP_ERROR_TYPE, "keys_b", "i32");
        EXPECT_SPOILT(args.values_b = none, JP_ERROR_MISSING, "values_b");
        EXPECT_SPOILT(args.values_b.type = JP_F32, JP_ERROR_TYPE, "values_b", "f32");
        EXPECT_SPOILT(args.values_out = none, JP_ERROR_MISSING, "values_out");
        EXPECT_SPOILT(args.keys_out = args.keys_a, JP_ERROR_OVERLAP, "keys_out", "keys_a");
        EXPECT_SPOILT(args.count.type = JP_F64, JP_ERROR_TYPE, "count");
        EXPECT_SPOILT(args.keys_out = args.count = args.values_a = args.values_b = args.values_out =
                          none,
                      JP_ERROR_MISSING, "keys_out", "count");
        EXPECT_SPOILT(args.operation = 5, JP_ERROR_TOO_NEW, "operation");
    }
    EXPECT_REFUSED(JP_ERROR_MISSING, jp_set_operation(q, JP_ARGS(set_operation, .n_a = 0)),
                   "operation");
}

TEST(sets_are_covered_by_prepare, SMALL_TILES) {
    Case c = {JP_SET_UNION, JP_U32, JP_U16, INDICES};
    Inputs in = make_inputs(c, 3000, 2500, RANKS_RANDOM);
    jp_set_operation_args args = make_args(c, &in);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), &args, &info));
    uint64_t kernels = kernels_fetched(test_context()), bytes = info.scratch_bytes;
    OK(jp_queue_set_scratch(q, blank_device(JP_U8, (int64_t)bytes), bytes));
    check_each_path(c, RANKS_DENSE);
    c.how |= SHIFTED;
    check_each_path(c, RANKS_DENSE);
    assert_int_equal(kernels_fetched(test_context()), kernels);
}

TEST(merge_and_sets_replay_in_a_graph, NEEDS_GPU | SMALL_TILES) {
    FOR_EACH_ROUND (operation, 2) {
        Case c = {(uint32_t)operation, JP_U32};
        Inputs in = make_inputs(c, 30000, 20000, RANKS_DENSE);
        jp_set_operation_args args = make_args(c, &in);
        begin_capture();
        OK(run(q, args));
        Graph *graph = end_capture();
        FOR_EACH_ROUND (k, 3) {
            in = make_inputs(c, 30000, 20000, RANKS_DENSE);
            upload(JP_U32, (void *)args.keys_a.data, in.keys, 30000);
            upload(JP_U32, (void *)args.keys_b.data, item_at(JP_U32, in.keys, 30000), 20000);
            upload(JP_U32, (void *)args.keys_out.data, blank_host(JP_U32, 50000), 50000);
            replay(graph);
            expect_result(c, &in, &args);
        }
    }
}

TEST(merge_and_sets_compile_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view wide = JP_ARRAY(JP_TYPE(Bytes32), NULL), big = JP_ARRAY(JP_TYPE(Bytes384), NULL);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(
        merge, .keys_a = wide, .keys_b = wide, .keys_out = wide, .values_a = wide, .values_b = wide,
        .values_out = wide, .n_a = 1 << 24, .n_b = 1 << 24, .less = comparator_of(wide.type).code));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(set_operation, .keys_a = big, .keys_b = big, .keys_out = big,
                                     .n_a = 1000, .n_b = 1000, .less = comparator_of(big.type).code,
                                     .operation = JP_SET_UNION));
}

/* The even numbers and the multiples of three: of every six numbers, 0, 2, 3 and 4 are in either.
 */
TEST(merge_and_sets_go_past_32_bits, PAST_32_BITS) {
    int64_t sixes = (1L << 30) + 5, *d_count = blank_device(JP_I64, 1);
    int32_t *d_wrong = zeroed_device(JP_I32, 1);
    static const char *const checks[] = {
        "if (v != i / 5 * 6 + (0x43200 >> i % 5 * 4 & 7)) *wrong = 1",
        "if (v != i / 4 * 6 + (0x4320 >> i % 4 * 4 & 7)) *wrong = 1"};
    FOR_EACH_ROUND (operation, 2) {
        const jp_code *out = JP_CODE(checks[operation], JP_TABLE("wrong", JP_I32, d_wrong));
        OK(run(q, *JP_ARGS(set_operation, .keys_a = JP_COMPUTED(JP_I64, JP_CODE("2 * i")),
                           .keys_b = JP_COMPUTED(JP_I64, JP_CODE("3 * i")),
                           .keys_out = JP_COMPUTED(JP_I64, out), .count = JP_ARRAY(JP_I64, d_count),
                           .n_a = 3 * sixes, .n_b = 2 * sixes, .operation = (uint32_t)operation)));
        EXPECT_LIST(JP_I64, d_count, int64_t, (5 - operation) * sixes);
        EXPECT_LIST(JP_I32, d_wrong, int32_t, 0);
    }
}
