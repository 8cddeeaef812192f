#include "support/keys.h"
#include "support/test.h"

/* With SMALL_TILES: the most bins that lanes copy, that make a window, and that need no sort. */
enum { COPIED = 4, WINDOW = 128, UNSORTED = 256 };

typedef struct Case {
    Operator op;
    int64_t n, bins, width;
    const int64_t *indices;
    const jp_type *index_type; /* i64 by default */
    bool adds_to_out;
} Case;

/* Indices outside the bins are passed over. `start` may be NULL. */
static void *serial_by_index(const Case *c, const void *values, const void *start) {
    const jp_type *type = c->op.type;
    int64_t width = c->width ? c->width : 1, outputs = c->bins * width;
    void *out = start ? host_copy(type, start, outputs) : blank_host(type, outputs);
    bool *is_filled = memset(blank_host(JP_BOOL, outputs), start != NULL, (size_t)outputs);
    const void *empty = empty_fold(&c->op);
    for (int64_t k = 0; !start && k < outputs; k++)
        memcpy(item_at(type, out, k), empty, type->size);
    for (int64_t k = 0; k < c->n * width; k++) {
        int64_t index = c->indices[k / width];
        if (index < 0 || index >= c->bins)
            continue;
        int64_t to = index * width + k % width;
        if (is_filled[to])
            c->op.apply(&c->op, item_at(type, out, to), item_at(type, values, k));
        else
            memcpy(item_at(type, out, to), item_at(type, values, k), type->size);
        is_filled[to] = true;
    }
    return out;
}

/* The arguments of the case. *expected gets what `out` should then hold. */
static jp_reduce_by_index_args set_up(const Case *c, void **expected) {
    const jp_type *type = c->op.type, *index = c->index_type ? c->index_type : JP_I64;
    int64_t width = c->width ? c->width : 1, outputs = c->bins * width;
    void *values = random_operands(&c->op, c->n * width);
    void *start = c->adds_to_out ? random_operands(&c->op, outputs) : NULL;
    jp_view out =
        JP_ARRAY(type, start ? to_device(type, start, outputs) : blank_device(type, outputs));
    *expected = serial_by_index(c, values, start);
    void *indices = convert_items(index, JP_I64, c->indices, c->n);
    return *JP_ARGS(reduce_by_index, .indices = JP_ARRAY(index, to_device(index, indices, c->n)),
                    .values = JP_ARRAY(type, to_device(type, values, c->n * width)), .out = out,
                    .n = c->n, .bins = c->bins, .width = c->width, .op = c->op.code,
                    .inits = start ? out : (jp_view){0});
}

static void expect_out(const jp_reduce_by_index_args *args, const void *expected) {
    int64_t outputs = args->bins * (args->width ? args->width : 1);
    if (kind_of(args->out.type) == STRUCT)
        EXPECT_ITEMS(args->out.type, args->out.data, expected, outputs);
    else
        EXPECT_VALUES(args->out.type, args->out.data, expected, outputs);
}

static void check(Case c, Spread spread) {
    describe_case("%s of %s, %ld into %ld bins, width %ld, spread %d", c.op.name, c.op.type->name,
                  c.n, c.bins, c.width, spread);
    c.indices = random_below(c.bins, c.n, spread);
    void *expected;
    jp_reduce_by_index_args args = set_up(&c, &expected);
    OK(jp_reduce_by_index(test_queue(), &args));
    expect_out(&args, expected);
}

static Operator float_sum(void) {
    return built_in_operator("sum", JP_F32);
}

static Operator in_order(void) {
    return struct_operator(JP_TYPE(Affine));
}

TEST(by_index_folds_few_bins_with_no_sort, SANITIZE | SMALL_TILES | SCHEDULES) {
    static const int64_t bins[] = {1, 3, COPIED, COPIED + 1, WINDOW, WINDOW + 1, UNSORTED};
    FOR_EACH_ROUND (k, 2 * LENGTH(bins))
        check((Case){k % 2 ? in_order() : float_sum(), random_between(0, 3000), bins[k / 2]},
              (Spread)random_between(0, SPREADS - 1));
    EXPECT_RAN("fold_bins", "merge_bins");
    EXPECT_NOT_RAN("window_starts");
}

TEST(by_index_sorts_many_bins_into_windows, SANITIZE | SMALL_TILES) {
    static const int64_t bins[] = {UNSORTED + 1, 3 * WINDOW, 1024, 4096};
    FOR_EACH_ROUND (k, SPREADS * LENGTH(bins))
        check((Case){in_order(), random_between(2049, 4096), bins[k / SPREADS]},
              (Spread)(k % SPREADS));
    EXPECT_RAN("narrow_indices", "window_starts", "fold_bins");
    EXPECT_NOT_RAN("fold_rows");
}

TEST(by_index_widens_windows_to_spare_a_pass, SMALL_TILES) {
    check((Case){in_order(), 40009, 256 * WINDOW + 1000}, SPREAD_EVEN);
    EXPECT_RAN("window_starts", "fold_bins");
}

TEST(by_index_gathers_where_most_bins_are_empty, SANITIZE | SMALL_TILES) {
    static const int64_t counts[] = {0, 1, 255, 4096};
    FOR_EACH_ROUND (k, SPREADS * LENGTH(counts))
        check((Case){in_order(), counts[k / SPREADS], 4097}, (Spread)(k % SPREADS));
    EXPECT_RAN("fold_rows");
    EXPECT_NOT_RAN("fold_bins");
}

TEST(by_index_folds_rows_through_a_tree, SANITIZE | SMALL_TILES) {
    FOR_EACH_ROUND (k, 2 * SPREADS) {
        check((Case){in_order(), random_between(4096, 5000), random_between(1, 30), 3},
              (Spread)(k % SPREADS));
        check((Case){float_sum(), random_between(200, 700), random_between(1, 60), k % 2 ? 8 : 300,
                     .adds_to_out = true},
              (Spread)(k / 2));
    }
    EXPECT_RAN("fold_row_nodes", "fold_rows");
}

TEST(by_index_takes_every_type_and_any_number_of_bins, NEEDS_GPU) {
    static const int64_t bins[] = {7, 32, 33, 1024, 1025, 4096, 4097, 262144, 262145, 600000};
    const jp_type *const indices[] = {JP_I32, JP_U32, JP_I64, JP_I128};
    const Operator operators[] = {float_sum(),
                                  in_order(),
                                  built_in_operator("min", JP_F64),
                                  built_in_operator("xor", JP_U8),
                                  built_in_operator("sum", JP_C64),
                                  struct_operator(JP_TYPE(Bytes3)),
                                  struct_operator(JP_TYPE(Bytes32))};
    FOR_EACH_ROUND (k, LENGTH(operators) * LENGTH(bins)) {
        int64_t which = k / LENGTH(bins);
        check((Case){operators[which], 500009, bins[k % LENGTH(bins)],
                     .index_type = indices[which % LENGTH(indices)], .adds_to_out = which % 2},
              (Spread)random_between(0, SPREADS - 1));
    }
    check((Case){struct_operator(JP_TYPE(Bytes384)), 5000, 100}, SPREAD_ZIPF);
    check((Case){float_sum(), 5000, 700, 1028}, SPREAD_ZIPF);
}

TEST(by_index_reports_or_drops_indices_outside, SANITIZE | SMALL_TILES) {
    static const int64_t bins[] = {3, 100, 1024, 1000, 5000}, bad[] = {-1, 5000, (1L << 32) + 2};
    FOR_EACH_ROUND (k, LENGTH(bins) * LENGTH(bad)) {
        Case c = {in_order(), 3000, bins[k / LENGTH(bad)]};
        int64_t *indices = random_below(c.bins, c.n, SPREAD_EVEN), outside = bad[k % LENGTH(bad)];
        for (int64_t i = 7; i < c.n; i += random_between(1, 9))
            indices[i] = outside;
        c.indices = indices;
        void *expected;
        jp_reduce_by_index_args args = set_up(&c, &expected);
        OK(jp_reduce_by_index(q, &args));
        EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "indices", format_text("%ld", outside));
        expect_out(&args, expected);
        args.drop_outside = 1;
        OK(jp_reduce_by_index(q, &args));
        OK(jp_wait(q));
        expect_out(&args, expected);
    }
}

TEST(by_index_reports_an_empty_bin_if_results_are_required, SMALL_TILES) {
    void *expected;
    jp_reduce_by_index_args args =
        set_up(&(Case){in_order(), 2, 3, .indices = (int64_t[]){2, 0}}, &expected);
    args.require_results = 1;
    OK(jp_reduce_by_index(q, &args));
    EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "result 1", "init");
}

TEST(by_index_takes_counts_from_the_device_and_an_initial_value, SMALL_TILES) {
    int64_t *d_out = blank_device(JP_I64, 5);
    OK(jp_reduce_by_index(
        q, JP_ARGS(reduce_by_index, .indices = JP_COMPUTED(JP_U8, JP_CODE("i % 4")),
                   .values = JP_COMPUTED(JP_I32, JP_CODE("i")), .out = JP_ARRAY(JP_I64, d_out),
                   .n = 100, .n_device = DEVICE_VALUE(JP_I32, int32_t, 6), .bins = 5,
                   .bins_device = DEVICE_VALUE(JP_I32, int32_t, 3), .op = JP_SUM,
                   .init = JP_VALUE(JP_I64, &(int64_t){1000}), .drop_outside = 1)));
    EXPECT_LIST(JP_I64, d_out, int64_t, 1004, 1006, 1002, -1, -1);
}

/* Bin 0 has huge values, which a sum at one scale would let swamp the rest. */
TEST(by_index_gives_the_same_bits_and_keeps_small_bins_accurate, SMALL_TILES) {
    static const int64_t all_bins[] = {3, 100, 1000};
    const int64_t n = on_gpu() ? 3000017 : 4001;
    FOR_EACH_ROUND (k, LENGTH(all_bins)) {
        int64_t bins = all_bins[k], *indices = random_below(bins, n, SPREAD_ZIPF);
        float *values = blank_host(JP_F32, n), *first = NULL;
        double *sums = convert_items(JP_F64, JP_I64, random_below(1, bins, SPREAD_EVEN), bins);
        for (int64_t i = 0; i < n; i++) {
            values[i] = (float)random_between(1, 1 << 24) * (indices[i] ? 1e-30F : 1e20F);
            sums[indices[i]] += values[i];
        }
        const jp_reduce_by_index_args *args =
            JP_ARGS(reduce_by_index, .indices = JP_ARRAY(JP_I64, to_device(JP_I64, indices, n)),
                    .values = JP_ARRAY(JP_F32, to_device(JP_F32, values, n)),
                    .out = JP_ARRAY(JP_F32, blank_device(JP_F32, bins)), .n = n, .bins = bins,
                    .op = JP_SUM);
        for (unsigned seed = 1; seed <= 3; seed++) {
            OK(jp_reduce_by_index(OPEN_SESSION(.seed = seed).queue, args));
            first = first ? first : to_host(JP_F32, args->out.data, bins);
            EXPECT_ITEMS(JP_F32, args->out.data, first, bins);
        }
        for (int64_t bin = 0; bin < bins; bin++)
            assert_true(fabs(first[bin] - sums[bin]) <= 1e-5 * sums[bin]);
    }
}

TEST(by_index_is_replayed_on_new_data, NEEDS_GPU) {
    static const int64_t bins[] = {50, 50000, 5000000};
    FOR_EACH_ROUND (k, LENGTH(bins)) {
        Case c = {built_in_operator("max", JP_I32), 300007, bins[k]};
        c.indices = random_below(c.bins, c.n, SPREAD_EVEN);
        void *expected;
        jp_reduce_by_index_args args = set_up(&c, &expected);
        begin_capture();
        OK(jp_reduce_by_index(q, &args));
        Graph *graph = end_capture();
        FOR_EACH_ROUND (spread, SPREADS) {
            c.indices = random_below(c.bins, c.n, (Spread)spread);
            upload(JP_I64, (void *)args.indices.data, c.indices, c.n);
            replay(graph);
            expect_out(&args, serial_by_index(&c, to_host(JP_I32, args.values.data, c.n), NULL));
        }
    }
}

TEST(by_index_is_prepared_for_fewer_items_and_bins, NEEDS_GPU) {
    jp_view floats = JP_ARRAY(JP_F32, NULL);
    OK(jp_prepare(test_context(),
                  JP_ARGS(reduce_by_index, .indices = JP_ARRAY(JP_I64, NULL), .values = floats,
                          .out = floats, .n = 50000, .bins = 50000, .width = 8, .op = JP_SUM),
                  NULL));
    uint64_t fetched = kernels_fetched(test_context());
    FOR_EACH_ROUND (k, 40)
        check((Case){float_sum(), random_between(0, 50000 >> k % 8),
                     random_between(1, 50000 >> k % 7), k % 3 ? 1 : random_between(2, 8)},
              SPREAD_EVEN);
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

TEST(by_index_refuses_bad_arguments, PLAIN) {
    jp_view ints = JP_ARRAY(JP_I32, blank_device(JP_I32, 8)),
            out = JP_ARRAY(JP_I32, blank_device(JP_I32, 8));
#define BY_INDEX(...)                                                                              \
    jp_reduce_by_index(                                                                            \
        q, JP_ARGS(reduce_by_index, .values = ints, .n = 4, .op = JP_SUM, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_MISSING, BY_INDEX(.out = out), "indices");
    EXPECT_ERROR(JP_ERROR_TYPE, BY_INDEX(.indices = JP_ARRAY(JP_F32, ints.data), .out = out),
                 "indices", "integer");
    EXPECT_ERROR(JP_ERROR_COUNT, BY_INDEX(.indices = ints, .out = out, .bins = -1), "bins");
    EXPECT_ERROR(JP_ERROR_COUNT, BY_INDEX(.indices = ints, .out = out, .width = 1L << 61), "width");
    EXPECT_ERROR(JP_ERROR_INVALID,
                 BY_INDEX(.indices = ints, .out = out, .init = ints, .inits = out), "init",
                 "inits");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, BY_INDEX(.indices = ints, .out = ints, .bins = 4), "out");
}

TEST(by_index_goes_past_32_bits, PAST_32_BITS) {
    const int64_t each = (1L << 30) + 3;
    int64_t *d_out = blank_device(JP_I64, 5);
    OK(jp_reduce_by_index(
        q, JP_ARGS(reduce_by_index, .indices = JP_COMPUTED(JP_I32, JP_CODE("i % 5")),
                   .values = JP_COMPUTED(JP_I64, JP_CODE("i")), .out = JP_ARRAY(JP_I64, d_out),
                   .n = 5 * each, .bins = 5, .op = JP_MAX)));
    expect_on_device(JP_I64, d_out, 5, format_text("%ld + i", 5 * each - 5));
}
