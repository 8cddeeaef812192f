#include "primitives/engines.h"

#include <jitprim/reduce.h>

static jp_status add_value_output(jpi_call *call, const char *name, const jp_view *view,
                                  const jp_type *item) {
    JPI_TRY(jpi_output(call, name, view, 1, JPI_OPTIONAL));
    return view->kind ? jpi_check_conversion("in", item, name, view->type) : JP_OK;
}

static jp_status extrema(jpi_call *call, jp_extrema_args *args) {
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_input(call, "in", &args->in, args->n, JPI_WIDE));
    const jp_type *item = args->in.type;
    JPI_TRY(add_value_output(call, "min", &args->min, item));
    JPI_TRY(jpi_index_output(call, "min_index", &args->min_index, 1, args->n - 1, 0));
    JPI_TRY(add_value_output(call, "max", &args->max, item));
    JPI_TRY(jpi_index_output(call, "max_index", &args->max_index, 1, args->n - 1, 0));
    int ends = (args->min.kind || args->min_index.kind) + (args->max.kind || args->max_index.kind);
    if (!ends)
        return jpi_fail(JP_ERROR_MISSING, "min, min_index, max and max_index are all missing");
    JPI_TRY(jpi_comparator(call, "less", args->less, item, JPI_ORDERED));
    JPI_TRY(jpi_check_overlaps(call));
    jpi_constant(call, "last_max", args->last_max != 0);

    /* An end is an item and a 64-bit position. */
    int64_t alignment = jpi_max((int64_t)item->alignment, sizeof(int64_t));
    int64_t end_bytes = (jpi_divide_up((int64_t)item->size, alignment) + 1) * alignment;
    return jpi_launch_fold(call, "extrema", args->n, (uint64_t)(ends * end_bytes), false);
}

JPI_PRIMITIVE(extrema, extrema);
