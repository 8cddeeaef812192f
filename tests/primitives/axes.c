/* Sort, top-k, nth, adjacent difference and search along an axis. The differential test draws many
 * more shapes, types and views. */
#include "support/axes.h"
#include "support/test.h"

/* Two matrices of three rows and two columns. */
static jp_view matrices(void) {
    const int32_t items[] = {5, 1, 2, 1, 9, 0, 7, 4, 8, 6, 7, 5};
    return JP_ARRAY(JP_I32, to_device(JP_I32, items, 12));
}

static const jp_segments down = {.count = 4, .length = 3, .inner = 2};

TEST(sort_down_columns_is_stable_and_works_in_place, SANITIZE) {
    jp_view keys = matrices();
    int64_t *d_indices = blank_device(JP_I64, 12);
    OK(jp_sort(q, JP_ARGS(sort, .keys = keys, .keys_out = keys, .indices = JP_ARRAY(d_indices),
                          .n = 12, .segments = &down)));
    EXPECT_LIST(JP_I32, keys.data, int32_t, 2, 0, 5, 1, 9, 1, 7, 4, 7, 5, 8, 6);
    EXPECT_LIST(JP_I64, d_indices, int64_t, 1, 2, 0, 0, 2, 1, 0, 0, 2, 2, 1, 1);
    EXPECT_RAN("transpose_columns");
}

TEST(top_k_leaves_alone_what_a_short_column_lacks, PLAIN) {
    int32_t *d_keys = blank_device(JP_I32, 8), *d_indices = blank_device(JP_I32, 8);
    upload(JP_I32, d_keys, (int32_t[8]){[7] = 99}, 8);
    OK(jp_top_k(q, JP_ARGS(top_k, .keys = matrices(), .keys_out = JP_ARRAY(d_keys),
                           .indices = JP_ARRAY(d_indices), .n = 9, .k = 2, .segments = &down,
                           .descending = 1)));
    EXPECT_LIST(JP_I32, d_keys, int32_t, 9, 1, 5, 1, 8, 4, 7, 99);
    EXPECT_LIST(JP_I32, d_indices, int32_t, 2, 0, 0, 1, 1, 0, 0, -1);
}

TEST(nth_of_computed_keys_that_see_their_column, PLAIN) {
    const jp_code *keys = JP_CODE("x + 100 * segment", JP_COLUMN("x", JP_I32, matrices().data));
    int32_t *d_medians = blank_device(JP_I32, 4);
    OK(jp_nth(q, JP_ARGS(nth, .keys = JP_COMPUTED(JP_I32, keys), .keys_out = JP_ARRAY(d_medians),
                         .n = 12, .ranks = JP_VALUE(&(int32_t){1}), .rank_count = 1,
                         .segments = &down)));
    EXPECT_LIST(JP_I32, d_medians, int32_t, 5, 101, 207, 305);
}

TEST(differences_down_columns_work_in_place, SANITIZE) {
    jp_view items = matrices();
    OK(jp_adjacent_difference(
        q, JP_ARGS(adjacent_difference, .in = items, .out = items, .n = 12, .segments = &down)));
    EXPECT_LIST(JP_I32, items.data, int32_t, 5, 1, -3, 0, 7, -1, 7, 4, 1, 2, -1, -1);
}

static jp_status search(jp_view indices, const jp_segments *keys, const jp_segments *queries) {
    return jp_search(test_queue(),
                     JP_ARGS(search,
                             .keys = JP_COMPUTED(JP_I32, JP_CODE("i / 2 % 3 * 3 + segment")),
                             .queries = matrices(), .indices = indices, .n = 12, .query_count = 8,
                             .segments = keys, .query_segments = queries));
}

TEST(search_finds_each_query_in_its_own_column, SANITIZE) {
    int32_t *d_found = blank_device(JP_I32, 8);
    OK(search(JP_ARRAY(d_found), &down, JP_SEGMENTS(.count = 4, .length = 2, .inner = 2)));
    EXPECT_LIST(JP_I32, d_found, int32_t, 2, 0, 1, 0, 3, 0, 2, 1);
}

TEST(segments_that_do_not_suit_a_search_or_a_difference_are_refused, SANITIZE) {
    jp_view out = JP_ARRAY(JP_I32, blank_device(JP_I32, 12)), some = matrices();
    const jp_segments *ranges = JP_SEGMENTS(.count = 4, .begins = some, .ends = some);
    EXPECT_REFUSED(JP_ERROR_MISSING, search(out, &down, NULL), "query_segments");
    EXPECT_REFUSED(JP_ERROR_COUNT, search(out, &down, JP_SEGMENTS(.count = 2, .length = 4)),
                   "segments.count", "query_segments.count");
    EXPECT_REFUSED(JP_ERROR_COUNT, search(out, &down, JP_SEGMENTS(.count = 4, .length = -1)),
                   "query_segments.length");
    EXPECT_REFUSED(JP_ERROR_INVALID, search(out, &down, ranges), "query_segments", "begins");
    EXPECT_REFUSED(JP_ERROR_INVALID,
                   jp_adjacent_difference(q, JP_ARGS(adjacent_difference, .in = some, .out = out,
                                                     .n = 12, .segments = ranges)),
                   "segments", "begins");
}

TEST(offsets_that_fall_are_bad_data_to_a_difference, PLAIN) {
    jp_view offsets = JP_ARRAY(JP_I32, to_device(JP_I32, (int32_t[]){0, 9, 4, 12}, 4));
    OK(jp_adjacent_difference(q, JP_ARGS(adjacent_difference, .in = matrices(), .n = 12,
                                         .out = JP_ARRAY(JP_I32, blank_device(JP_I32, 12)),
                                         .segments = JP_SEGMENTS(.count = 3, .offsets = offsets))));
    EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "jp_adjacent_difference", "offsets");
}

/* Each column counts down in 250 equal steps. */
TEST(sort_and_difference_down_columns_past_32_bits, PAST_32_BITS) {
    Axis axis = full_axis(1, 1000, 4300001);
    uint8_t *d_keys = huge_device(JP_U8, axis.bound), *d_steps = huge_device(JP_U8, axis.bound);
    OK(jp_sort(
        q, JP_ARGS(sort, .keys = JP_COMPUTED(JP_U8, JP_CODE("249 - i / 4300001 / 4 + segment % 5")),
                   .keys_out = JP_ARRAY(d_keys), .n = axis.bound, .segments = &axis.segments)));
    expect_on_device(JP_U8, d_keys, axis.bound, "i / 4300001 / 4 + i % 4300001 % 5");
    OK(jp_adjacent_difference(q, JP_ARGS(adjacent_difference, .in = JP_ARRAY(d_keys),
                                         .out = JP_ARRAY(d_steps), .n = axis.bound,
                                         .segments = &axis.segments)));
    expect_on_device(JP_U8, d_steps, axis.bound, "i < 4300001 ? i % 5 : i / 4300001 % 4 == 0");
}
