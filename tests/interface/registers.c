/* No kernel for a built-in type spills registers on sm_90. Each call is tried with one type, at
 * every count and alignment; --seed N chooses other types. */
#include "support/test.h"

#include <stdatomic.h>

typedef struct Reports {
    atomic_bool tuned_compiler;
    atomic_int kernels, spilling;
} Reports;

static void read_report(void *user, int32_t level, const char *message) {
    (void)level;
    Reports *reports = user;
    if (strstr(message, "loaded nvrtc 13.0 "))
        reports->tuned_compiler = true;
    if (!strstr(message, " bytes spilled"))
        return;
    reports->kernels++;
    if (!strstr(message, " 0 bytes spilled") && ++reports->spilling)
        print_error("%s\n", message);
}

static void expect_no_spills(const void *args) {
    static Reports reports;
    reports = (Reports){0};
    Session session = OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY,
                                                         .target = "sm_90", .no_disk_cache = 1,
                                                         .log = read_report, .user = &reports));
    jp_status status = jp_prepare(session.context, args, NULL);
    if (status == JP_ERROR_NO_COMPILER || !reports.tuned_compiler) {
        print_message("This test needs NVRTC 13.0, for which the tables were tuned.\n");
        skip();
    }
    OK(status);
    assert_true(reports.kernels > 0);
    assert_int_equal(reports.spilling, 0);
}

static jp_view array_of_any(unsigned kinds) {
    const jp_type *chosen = NULL;
    int seen = 0;
    for (const jp_type *type = next_type(NULL, kinds); type; type = next_type(type, kinds))
        if (random_between(0, seen++) == 0)
            chosen = type;
    print_message("%s\n", chosen->name);
    return JP_ARRAY(chosen, NULL);
}

#define ANY_NUMBERS array_of_any(INTEGER | REAL)
#define POSITIONS JP_ARRAY(JP_I32, NULL)
#define SEGMENTS JP_SEGMENTS(.count = N / 8, .offsets = POSITIONS)

enum { N = 1 << 30 };

TEST(folds_and_scans_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view x = ANY_NUMBERS;
    expect_no_spills(JP_ARGS(reduce, .in = x, .out = x, .n = N, .op = JP_SUM));
    expect_no_spills(JP_ARGS(extrema, .in = x, .min = x, .min_index = POSITIONS, .n = N));
    expect_no_spills(JP_ARGS(scan, .in = x, .out = x, .n = N, .op = JP_SUM));
}

TEST(segmented_folds_and_scans_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view x = ANY_NUMBERS;
    expect_no_spills(
        JP_ARGS(reduce, .in = x, .out = x, .n = N, .op = JP_SUM, .segments = SEGMENTS));
    expect_no_spills(JP_ARGS(scan, .in = x, .out = x, .n = N, .op = JP_SUM, .segments = SEGMENTS));
}

TEST(folds_and_scans_down_columns_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view x = ANY_NUMBERS;
    const jp_segments *columns = JP_SEGMENTS(.count = 1024, .length = N / 1024, .inner = 1024);
    expect_no_spills(JP_ARGS(reduce, .in = x, .out = x, .n = N, .op = JP_SUM, .segments = columns));
    expect_no_spills(JP_ARGS(scan, .in = x, .out = x, .n = N, .op = JP_SUM, .segments = columns));
}

TEST(compactions_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view x = ANY_NUMBERS, values = ANY_NUMBERS;
    expect_no_spills(
        JP_ARGS(select, .in = x, .out = x, .n = N, .keep = JP_CODE("x > 1"), .count = POSITIONS));
    expect_no_spills(JP_ARGS(reduce_by_key, .keys = x, .keys_out = x, .values = values,
                             .values_out = values, .n = N, .op = JP_SUM, .count = POSITIONS));
}

TEST(radix_sorts_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view keys = ANY_NUMBERS, values = ANY_NUMBERS;
    expect_no_spills(JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = N));
    expect_no_spills(JP_ARGS(sort, .keys = keys, .keys_out = keys, .values = values,
                             .values_out = values, .n = N));
}

TEST(merge_sorts_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view keys = ANY_NUMBERS;
    expect_no_spills(
        JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = N, .less = JP_CODE("a < b")));
}

TEST(segmented_sorts_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view keys = ANY_NUMBERS;
    expect_no_spills(JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = N, .segments = SEGMENTS));
}

TEST(top_k_and_nth_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view keys = ANY_NUMBERS;
    expect_no_spills(
        JP_ARGS(top_k, .keys = keys, .keys_out = keys, .indices = POSITIONS, .n = N, .k = 100));
    expect_no_spills(
        JP_ARGS(nth, .keys = keys, .keys_out = keys, .n = N, .ranks = POSITIONS, .rank_count = 2));
}

/* Larger calls add only the kernels of a sort. */
TEST(folds_by_index_and_joins_spill_nothing, NO_QUEUE | COMPILES) {
    jp_view keys = ANY_NUMBERS, values = ANY_NUMBERS;
    expect_no_spills(JP_ARGS(reduce_by_index, .indices = array_of_any(INTEGER), .values = values,
                             .out = values, .n = N, .bins = 500, .op = JP_SUM));
    expect_no_spills(JP_ARGS(join, .left = keys, .n_left = 1, .right = keys, .n_right = 1,
                             .capacity = 1, .left_indices = POSITIONS, .right_indices = POSITIONS));
}
