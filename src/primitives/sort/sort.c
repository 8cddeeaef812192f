#include "primitives/sort/sort.h"

#include "primitives/engines/transposed.h"

static jp_status add_views(jpi_plan *plan, const jp_sort_args *args, jpi_sorted_group *v) {
    unsigned moved = JPI_WIDE | JPI_IN_PLACE, read = moved | (args->segments ? JPI_SEGMENTED : 0);
    unsigned paired = args->values.kind || args->values_out.kind ? 0 : JPI_OPTIONAL;
    int64_t n = args->n, length = args->segments ? args->segments->length : 0;
    JPI_TRY(jpi_input(plan, &v->keys, "keys", &args->keys, n, read));
    JPI_TRY(jpi_output(plan, &v->keys_out, "keys_out", &args->keys_out, n, moved | JPI_OPTIONAL));
    JPI_TRY(jpi_input(plan, &v->values, "values", &args->values, n, read | paired));
    JPI_TRY(jpi_output(plan, &v->values_out, "values_out", &args->values_out, n, moved | paired));
    return jpi_index_output(plan, &v->indices, "indices", &args->indices, n,
                            (length > 0 ? jpi_min(length, n) : n) - 1, JPI_WIDE);
}

jp_status jpi_check_sort_outputs(const jpi_sorted_group *views) {
    if (!views->keys_out && !views->values_out && !views->indices)
        return jpi_fail(JP_ERROR_MISSING, "keys_out, values_out and indices are all missing");
    JPI_TRY(jpi_check_copy(views->keys, views->keys_out));
    return jpi_check_copy(views->values, views->values_out);
}

static jp_status sort(jpi_plan *plan, jp_sort_args *args) {
    jpi_sorting sorting = {
        .order = {args->keys.type, args->less, args->fields, args->bits, args->descending != 0}};
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(jpi_item_count(plan, &sorting.views.n_device, &args->n, &args->n_device));
    sorting.n = args->n;
    JPI_TRY(add_views(plan, args, &sorting.views));
    JPI_TRY(jpi_check_sort_outputs(&sorting.views));
    JPI_TRY(jpi_add_order(plan, &sorting.order));
    jpi_segments segments;
    if (args->segments)
        JPI_TRY(jpi_add_segments(plan, args->segments, args->n, &segments));
    JPI_TRY(jpi_check_overlaps(plan));

    if (args->segments && segments.inner > 1)
        return jpi_nest_transposed(plan, JPI_SORTING_ARGS(args), &sorting.views, &segments,
                                   JPI_WHOLE_SEGMENTS);
    if (args->segments)
        return jpi_segmented_sort(plan, &sorting, &segments, NULL);
    if (args->n == 0)
        return JP_OK;
    return sorting.order.is_radix ? jpi_whole_sort(plan, &sorting) : jpi_merge_sort(plan, &sorting);
}

JPI_PRIMITIVE(sort, sort);
