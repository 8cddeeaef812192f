/* jp_reduce_by_index. Single values of a small type are folded in shared memory (shared_bins.c),
 * and all else by gathering in the order of the sorted indices (rows.c). */
#include "primitives/group/by_index.h"

#include "primitives/common/accumulator.h"
#include "primitives/common/look_back.h"

static jp_status count_items(const char *name, int64_t rows, int64_t width, int64_t *items) {
    if (__builtin_mul_overflow(rows, width, items) || *items > INT64_C(1) << 62)
        return jpi_fail(JP_ERROR_COUNT, "%s times width is past any memory", name);
    return JP_OK;
}

static jp_status add_counts(jpi_plan *plan, jp_reduce_by_index_args *args, jpi_by_index *call) {
    JPI_TRY(jpi_item_count(plan, &call->n_device, &args->n, &args->n_device));
    JPI_TRY(jpi_count(plan, "bins", &args->bins));
    JPI_TRY(jpi_check_count("width", args->width));
    if (args->width <= 1 || jpi_cover_options(plan, 2))
        args->width = 1;
    call->word = jpi_count_type(jpi_max(args->n, args->bins));
    return jpi_input(plan, &call->bins_device, "bins_device", &args->bins_device, 1,
                     JPI_OPTIONAL | JPI_INDEX);
}

static jp_status add_views(jpi_plan *plan, const jp_reduce_by_index_args *args,
                           jpi_by_index *call) {
    jpi_results_group *results = &call->results;
    int64_t values, outputs;
    JPI_TRY(count_items("n", args->n, args->width, &values));
    JPI_TRY(count_items("bins", args->bins, args->width, &outputs));
    JPI_TRY(jpi_input(plan, &call->indices, "indices", &args->indices, args->n, JPI_WIDE));
    if (!(jpi_class_of(args->indices.type) & JPI_INTEGER))
        return jpi_fail(JP_ERROR_TYPE, "indices has type %s; it must be an integer",
                        args->indices.type->name);
    unsigned wide = args->width > 1 ? JPI_WIDE : 0;
    unsigned result = wide | JPI_IN_PLACE | (call->bins_device ? JPI_AT_MOST : 0);
    JPI_TRY(jpi_input(plan, &call->values, "values", &args->values, values, wide));
    JPI_TRY(jpi_output(plan, &results->out, "out", &args->out, outputs, result));
    JPI_TRY(jpi_input(plan, &results->init, "init", &args->init, 1, JPI_OPTIONAL));
    JPI_TRY(
        jpi_input(plan, &results->inits, "inits", &args->inits, outputs, result | JPI_OPTIONAL));
    if (results->init && results->inits)
        return jpi_fail(JP_ERROR_INVALID, "init and inits cannot be given together");
    return JP_OK;
}

static jp_status reduce_by_index(jpi_plan *plan, jp_reduce_by_index_args *args) {
    jpi_by_index call = {args};
    JPI_TRY(add_counts(plan, args, &call));
    JPI_TRY(add_views(plan, args, &call));
    jpi_fold_views views = {call.values, call.results.out,
                            .init = call.results.init ? call.results.init : call.results.inits};
    JPI_TRY(jpi_accumulator(plan, views, args->acc, args->op, &call.folding.Acc, &call.folding.op));
    JPI_TRY(jpi_check_overlaps(plan));
    return jpi_suits_shared_bins(plan, &call) ? jpi_fold_in_shared_bins(plan, &call)
                                              : jpi_fold_rows(plan, &call);
}

JPI_PRIMITIVE(reduce_by_index, reduce_by_index);
