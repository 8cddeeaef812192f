/* Keys that have bits go to Floyd and Rivest's selection, but for a few of a short row, which a warp
 * takes one by one. Other keys, and tiny segments, go to a segmented sort that stops at k. */
#include "primitives/engines/transposed.h"
#include "primitives/top_k/query.h"

#include <inttypes.h>
#include <jitprim/device/top_k/top_k_rows.h>
#include <jitprim/top_k.h>

/* A warp takes a row only for at most so many of so many keys. */
enum { MOST_TAKEN = 32, SHORTEST_ROW = 65, LONGEST_ROW = 1024 };

static int64_t lane_keys(const jpi_query *top) {
    return jpi_two_to(jpi_ceil_log2(jpi_longest(top))) / 32;
}

/* Taking a key costs a warp about three steps, and one more for each key that a lane holds. */
static bool suits_warps(const jpi_query *top) {
    const jpi_order *order = &top->sorting.order;
    int64_t length = jpi_longest(top);
    return top->segments.form == JPI_FIXED && order->is_radix && order->key_bits <= 32 &&
           top->k <= MOST_TAKEN && length >= SHORTEST_ROW && length <= LONGEST_ROW &&
           top->k * (lane_keys(top) + 3) <= 224;
}

static jp_status take_from_rows(jpi_plan *plan, const jpi_query *top) {
    enum { THREADS = 128 };
    jpi_shape shape = {jpi_divide_up(top->segments.count, THREADS / 32), THREADS,
                       .any_alignment = true};
    return JPI_LAUNCH(plan, top_k_rows, shape, .top_k = top->group, .lane_keys = lane_keys(top),
                      .bound = top->sorting.n);
}

static jp_status top_k(jpi_plan *plan, jp_top_k_args *args) {
    jpi_query top = {.rank_count = 1, .k = args->k, .unordered = args->unordered};
    if (top.k < 0)
        return jpi_fail(JP_ERROR_COUNT, "k is %" PRId64 "; it must not be negative", top.k);
    jpi_cover_smaller(plan, &top.k);
    JPI_TRY(jpi_add_query(plan, JPI_QUERY_ARGS(args), &top));
    JPI_TRY(jpi_index_output(plan, &top.group.count, "count", &args->count, top.segments.count,
                             jpi_min(top.k, jpi_longest(&top)), 0));
    JPI_TRY(jpi_check_overlaps(plan));

    if (top.segments.inner > 1) {
        args->n = top.sorting.n;
        args->k = top.k;
        return jpi_nest_transposed(plan, JPI_SORTING_ARGS(args), &top.sorting.views, &top.segments,
                                   top.k);
    }
    if (top.k > 0) {
        if (args->segments && suits_warps(&top))
            return take_from_rows(plan, &top);
        if (jpi_can_select(plan, &top))
            return jpi_floyd_rivest(plan, &top);
        JPI_TRY(jpi_segmented_sort(plan, &top.sorting, &top.segments, top.group.first_k));
    }
    return jpi_finish_query(plan, &top, (jpi_sorted_indices){0});
}

JPI_PRIMITIVE(top_k, top_k);
