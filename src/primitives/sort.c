#include "primitives/sort.h"

#include "primitives/segmented_sort.h"

static jp_status add_views(jpi_call *call, const jp_sort_args *args) {
    unsigned moved = JPI_WIDE | JPI_IN_PLACE, read = moved | (args->segments ? JPI_SEGMENTED : 0);
    unsigned paired = args->values.kind || args->values_out.kind ? 0 : JPI_OPTIONAL;
    JPI_TRY(jpi_input(call, "keys", &args->keys, args->n, read));
    JPI_TRY(jpi_output(call, "keys_out", &args->keys_out, args->n, moved | JPI_OPTIONAL));
    JPI_TRY(jpi_input(call, "values", &args->values, args->n, read | paired));
    JPI_TRY(jpi_output(call, "values_out", &args->values_out, args->n, moved | paired));
    int64_t longest = args->segments && args->segments->length > 0
                          ? jpi_min(args->segments->length, args->n)
                          : args->n;
    return jpi_index_output(call, "indices", &args->indices, args->n, longest - 1, 0);
}

jp_status jpi_check_sort_outputs(const jp_sort_args *args) {
    if (!args->keys_out.kind && !args->values_out.kind && !args->indices.kind)
        return jpi_fail(JP_ERROR_MISSING, "keys_out, values_out and indices are all missing");
    if (args->keys_out.kind)
        JPI_TRY(jpi_check_conversion("keys", args->keys.type, "keys_out", args->keys_out.type));
    if (args->values.kind)
        JPI_TRY(
            jpi_check_conversion("values", args->values.type, "values_out", args->values_out.type));
    return JP_OK;
}

static jp_status sort(jpi_call *call, jp_sort_args *args) {
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(add_views(call, args));
    JPI_TRY(jpi_check_sort_outputs(args));
    jpi_order order = {args->keys.type, args->less, args->fields, args->bits,
                       args->descending != 0};
    JPI_TRY(jpi_add_order(call, &order));
    jpi_segments segments;
    if (args->segments)
        JPI_TRY(jpi_add_segments(call, args->segments, args->n, &segments));
    JPI_TRY(jpi_check_overlaps(call));

    if (args->segments)
        return jpi_segmented_sort(call, args, &order, &segments, NULL);

    if (order.is_radix)
        return jpi_radix_sort(call, args, &order);

    return jpi_merge_sort(call, args, &order);
}

JPI_REHEARSED_PRIMITIVE(sort, sort);
