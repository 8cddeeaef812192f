#include "primitives/top_k/query.h"

#include "primitives/common/look_back.h"

#include <inttypes.h>
#include <jitprim/device/top_k/top_k_finish.h>

static jp_status add_inputs(jpi_plan *plan, const jpi_query_args *args, jpi_query *query) {
    jpi_sorted_group *v = &query->sorting.views;
    query->sorting = (jpi_sorting){.order = args->order, .n = args->n};
    JPI_TRY(jpi_item_count(plan, &v->n_device, &query->sorting.n, args->n_device));
    int64_t n = query->sorting.n;
    unsigned read = args->segments ? JPI_SEGMENTED : 0;
    JPI_TRY(jpi_input(plan, &v->keys, "keys", args->keys, n, read | JPI_WIDE));
    JPI_TRY(jpi_input(plan, &v->values, "values", args->values, n,
                      read | (args->values_out->kind ? 0 : JPI_OPTIONAL)));
    JPI_TRY(jpi_add_order(plan, &query->sorting.order));
    const jp_segments whole = {.count = 1, .length = n};
    return jpi_add_segments(plan, args->segments ? args->segments : &whole, n, &query->segments);
}

static jp_status add_outputs(jpi_plan *plan, const jpi_query_args *args, jpi_query *query) {
    jpi_sorted_group *v = &query->sorting.views;
    int64_t room;
    if (__builtin_mul_overflow(query->k, query->rank_count, &room) ||
        __builtin_mul_overflow(room, query->segments.count, &room) || room > INT64_C(1) << 62)
        return jpi_fail(JP_ERROR_COUNT, "k is %" PRId64 "; no memory holds the outputs", query->k);
    JPI_TRY(jpi_output(plan, &v->keys_out, "keys_out", args->keys_out, room, JPI_OPTIONAL));
    JPI_TRY(jpi_output(plan, &v->values_out, "values_out", args->values_out, room,
                       v->values ? 0 : JPI_OPTIONAL));
    JPI_TRY(jpi_index_output(plan, &v->indices, "indices", args->indices, room,
                             jpi_longest(query) - 1, 0));
    return jpi_check_sort_outputs(v);
}

jp_status jpi_add_query(jpi_plan *plan, const jpi_query_args *args, jpi_query *query) {
    JPI_TRY(add_inputs(plan, args, query));
    JPI_TRY(add_outputs(plan, args, query));
    jpi_top_k_group *group = &query->group;
    jpi_record_limits limits = {.prefers_bits = true,
                                .position = jpi_count_type(jpi_longest(query))};
    group->sorted = query->sorting.views;
    group->records =
        jpi_choose_records(&query->sorting.order, &(jpi_sorted_group){0}, limits).group;
    group->segments = query->segments.group;
    JPI_TRY(jpi_number(plan, &group->rank_count, query->rank_count));
    return jpi_number(plan, &group->first_k, query->k);
}

int64_t jpi_usual_length(const jpi_query *query) {
    if (query->segments.form == JPI_FIXED)
        return jpi_longest(query);
    int shift = query->sorting.n > 1 ? jpi_floor_log2(query->sorting.n - 1) : 0;
    return (INT64_C(3) << jpi_min(shift, 60)) / 2 / jpi_max(query->segments.count, 1);
}

jp_status jpi_finish_query(jpi_plan *plan, const jpi_query *query, jpi_sorted_indices sorted) {
    enum { THREADS = 256 };
    int64_t each = jpi_max(query->sorting.views.indices ? query->k : sorted.row_length,
                           query->group.count != NULL);
    jpi_shape shape = {jpi_divide_up(query->segments.count * query->rank_count * each, THREADS),
                       THREADS, .dependent_launch = sorted.first, .any_alignment = true};
    return JPI_LAUNCH(plan, top_k_finish, shape, .top_k = query->group, .bound = query->sorting.n,
                      .query_threads = each, .sorted = sorted.first, .stride = sorted.stride,
                      .row_length = sorted.row_length);
}
