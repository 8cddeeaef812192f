/* Keys that have bits go to Floyd and Rivest's selection. Other keys, tiny segments, and many or
 * wide windows are read off an argsort. */
#include "primitives/engines/transposed.h"
#include "primitives/top_k/query.h"

#include <inttypes.h>
#include <jitprim/nth.h>
#include <string.h>

/* So many ranks, or so wide a window, take a sort in any tuning, as all greater ones do. */
enum { SORTED_RANKS = 16, SORTED_WIDTH = 2048 };

static jp_status check_counts(const jp_nth_args *args) {
    JPI_TRY(jpi_check_count("rank_count", args->rank_count));
    JPI_TRY(jpi_check_count("k", args->k));
    return args->rank_count ? JP_OK : jpi_fail(JP_ERROR_MISSING, "rank_count is missing");
}

/* The value of a view of 32- or 64-bit integers, or INT64_MAX if it is greater. */
static int64_t host_rank(const jp_view *ranks) {
    union {
        int32_t i32;
        uint32_t u32;
        int64_t i64;
    } value;
    memcpy(&value, ranks->data, ranks->type->size);
    bool is_signed = jpi_class_of(ranks->type) == JPI_SIGNED;
    if (ranks->type->size == 4)
        return is_signed ? value.i32 : (int64_t)value.u32;
    return is_signed || value.i64 >= 0 ? value.i64 : INT64_MAX;
}

/* Refuses what no segment can have. jp_prepare has no values, and tries every smaller count. */
static jp_status check_ranks(const jpi_plan *plan, const jp_view *ranks, const jpi_query *nth) {
    int64_t longest = jpi_longest(nth);
    if (plan->sweep || nth->segments.count == 0)
        return JP_OK;
    if (longest == 0)
        return jpi_fail(JP_ERROR_COUNT, "n is 0; empty input has no item at any rank");
    if (nth->k > longest)
        return jpi_fail(JP_ERROR_COUNT, "k is %" PRId64 ", but there are only %" PRId64 " items",
                        nth->k, longest);
    int64_t rank = ranks->kind == JP_VIEW_VALUE ? host_rank(ranks) : 0;
    if (rank < -longest || rank > (rank < 0 ? 0 : longest) - nth->k)
        return jpi_fail(JP_ERROR_INVALID,
                        "ranks: %" PRId64 " is out of range for %" PRId64
                        " items and a k of %" PRId64,
                        rank, longest, nth->k);
    return JP_OK;
}

static jp_status sort_and_pick(jpi_plan *plan, const jp_nth_args *args, const jpi_query *nth) {
    const jp_type *position = nth->group.records.Position;
    int64_t n = nth->sorting.n;
    jp_segments segments = args->segments ? *args->segments : (jp_segments){0};
    segments.count = nth->segments.count; /* as jp_prepare has varied them */
    segments.length = nth->segments.length;
    void *order = jpi_scratch(plan, n, position->size);
    JPI_TRY(jpi_nest_plan(
        plan, JP_ARGS(sort, .keys = args->keys, .indices = JP_ARRAY(position, order), .n = n,
                      .n_device = args->n_device, .segments = args->segments ? &segments : NULL,
                      .less = args->less, .fields = args->fields, .bits = args->bits,
                      .descending = args->descending)));
    return jpi_finish_query(plan, nth, (jpi_sorted_indices){order, 1, nth->k});
}

static jp_status nth(jpi_plan *plan, jp_nth_args *args) {
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(check_counts(args));
    jpi_query query = {.rank_count = args->rank_count, .k = jpi_max(args->k, 1)};
    jpi_cover_up_to(plan, &query.rank_count, SORTED_RANKS);
    jpi_cover_up_to(plan, &query.k, SORTED_WIDTH);
    JPI_TRY(jpi_input(plan, &query.group.ranks, "ranks", &args->ranks, query.rank_count,
                      JPI_INDEX | (args->segments ? JPI_SEGMENTED : 0)));
    JPI_TRY(jpi_add_query(plan, JPI_QUERY_ARGS(args), &query));
    JPI_TRY(jpi_check_overlaps(plan));
    JPI_TRY(check_ranks(plan, &args->ranks, &query));
    if (query.segments.count == 0 || query.rank_count == 0 || query.k == 0 || query.sorting.n == 0)
        return JP_OK;
    if (query.segments.inner > 1) {
        args->n = query.sorting.n;
        args->rank_count = query.rank_count;
        args->k = query.k;
        return jpi_nest_transposed(plan, JPI_SORTING_ARGS(args), &query.sorting.views,
                                   &query.segments, query.rank_count * query.k);
    }
    return jpi_can_select(plan, &query) ? jpi_floyd_rivest(plan, &query)
                                        : sort_and_pick(plan, args, &query);
}

JPI_PRIMITIVE(nth, nth);
