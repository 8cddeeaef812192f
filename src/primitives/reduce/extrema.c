#include "primitives/common/accumulator.h"
#include "primitives/engines/columns.h"
#include "primitives/engines/fold.h"

#include <jitprim/device/reduce/column_extrema.h>
#include <jitprim/device/reduce/extrema.h>
#include <jitprim/device/reduce/segmented_extrema.h>
#include <jitprim/reduce.h>

static jp_status add_operands(jpi_plan *plan, const jp_extrema_args *args, const jpi_walked *walked,
                              jpi_extremes_group *e) {
    int64_t n = walked->n, count = walked->segments.count, length = walked->segments.length;
    int64_t last = (length ? jpi_min(length, n) : n) - 1;
    JPI_TRY(jpi_input(plan, &e->in, "in", &args->in, n,
                      JPI_WIDE | (args->segments ? JPI_SEGMENTED : 0)));
    JPI_TRY(jpi_output(plan, &e->min, "min", &args->min, count, JPI_OPTIONAL));
    JPI_TRY(jpi_index_output(plan, &e->min_index, "min_index", &args->min_index, count, last, 0));
    JPI_TRY(jpi_output(plan, &e->max, "max", &args->max, count, JPI_OPTIONAL));
    JPI_TRY(jpi_index_output(plan, &e->max_index, "max_index", &args->max_index, count, last, 0));
    JPI_TRY(jpi_check_copy(e->in, e->min));
    JPI_TRY(jpi_check_copy(e->in, e->max));
    if (!e->min && !e->min_index && !e->max && !e->max_index)
        return jpi_fail(JP_ERROR_MISSING, "min, min_index, max and max_index are all missing");
    JPI_TRY(jpi_comparator(plan, &e->less, "less", args->less, args->in.type, JPI_ORDERED));
    if (!e->less) {
        jpi_keep_identity(e->min, args->in.type, JP_MIN);
        jpi_keep_identity(e->max, args->in.type, JP_MAX);
    }
    e->require_results = args->require_results && e->less && (e->min || e->max);
    return jpi_check_overlaps(plan);
}

/* Each end that is wanted is an item and a 64-bit position. */
static uint64_t partial_bytes(const jpi_extremes_group *e, const jp_type *item) {
    int64_t alignment = jpi_max((int64_t)item->alignment, sizeof(int64_t));
    int ends = (e->min || e->min_index) + (e->max || e->max_index);
    return (uint64_t)(ends * (jpi_round_up((int64_t)item->size, alignment) + alignment));
}

static jp_status extrema(jpi_plan *plan, jp_extrema_args *args) {
    jpi_walked walked;
    JPI_TRY(jpi_add_walked(plan, &walked, args->n, &args->n_device, args->segments));
    jpi_extremes_group e = {.n_device = walked.n_device, .last_max = args->last_max != 0};
    JPI_TRY(add_operands(plan, args, &walked, &e));
    jpi_walk_over(&walked, e.in, args->in.type, partial_bytes(&e, args->in.type));

    if (!args->segments) {
        jpi_fold_launch launch =
            jpi_plan_fold(plan, (jpi_fold){JPI_FOLD_EXTREMA, walked.partial_bytes}, walked.n);
        return JPI_LAUNCH(plan, extrema, launch.shape, .extremes = e, .fold = launch.constants,
                          .bound = walked.n, .state = launch.state);
    }
    if (jpi_suits_columns(plan, &walked, JPI_COLUMN_EXTREMA)) {
        jpi_column_launch launch = jpi_plan_columns(plan, &walked, JPI_COLUMN_EXTREMA);
        return JPI_LAUNCH(plan, column_extrema, launch.shape, .extremes = e,
                          .columns = launch.constants, .tiling = launch.tiling);
    }
    jpi_walk_launch launch;
    JPI_TRY(jpi_plan_segment_folds(plan, &walked, &launch));
    return JPI_LAUNCH(plan, segmented_extrema, launch.shape, .extremes = e,
                      .segments = walked.segments.group, .window = launch.window,
                      .walk = launch.walk);
}

JPI_PRIMITIVE(extrema, extrema);
