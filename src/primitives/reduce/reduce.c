#include "primitives/common/accumulator.h"
#include "primitives/engines/columns.h"
#include "primitives/engines/fold.h"

#include <jitprim/device/reduce/column_reduce.h>
#include <jitprim/device/reduce/reduce.h>
#include <jitprim/device/reduce/segmented_reduce.h>
#include <jitprim/reduce.h>

static jp_status reduce_segments(jpi_plan *plan, const jpi_reduction_group *r,
                                 const jpi_walked *walked) {
    if (jpi_suits_columns(plan, walked, JPI_COLUMN_FOLD)) {
        jpi_column_launch launch = jpi_plan_columns(plan, walked, JPI_COLUMN_FOLD);
        return JPI_LAUNCH(plan, column_reduce, launch.shape, .reduction = *r,
                          .columns = launch.constants, .tiling = launch.tiling);
    }
    jpi_walk_launch launch;
    JPI_TRY(jpi_plan_segment_folds(plan, walked, &launch));
    return JPI_LAUNCH(plan, segmented_reduce, launch.shape, .reduction = *r,
                      .segments = walked->segments.group, .window = launch.window,
                      .walk = launch.walk);
}

static jp_status reduce(jpi_plan *plan, jp_reduce_args *args) {
    jpi_walked walked;
    JPI_TRY(jpi_add_walked(plan, &walked, args->n, &args->n_device, args->segments));
    jpi_reduction_group r = {.n_device = walked.n_device};
    JPI_TRY(jpi_input(plan, &r.in, "in", &args->in, walked.n,
                      JPI_WIDE | (args->segments ? JPI_SEGMENTED : 0)));
    JPI_TRY(jpi_output(plan, &r.out, "out", &args->out, walked.segments.count,
                       args->segments ? JPI_IN_PLACE_2 | (walked.segments.inner > 1 ? JPI_WIDE : 0)
                                      : JPI_IN_PLACE));
    JPI_TRY(jpi_input(plan, &r.init, "init", &args->init, 1, JPI_OPTIONAL | JPI_IN_PLACE));
    JPI_TRY(
        jpi_add_inits(plan, &args->inits, args->segments, walked.segments.count, r.init, &r.inits));
    jpi_ref init = r.inits ? r.inits : r.init;
    JPI_TRY(jpi_accumulator(plan, (jpi_fold_views){r.in, r.out, .init = init}, args->acc, args->op,
                            &r.Acc, &r.op));
    JPI_TRY(jpi_check_overlaps(plan));
    r.require_results = args->require_results && !init && !jpi_as_operator(args->op);

    if (!args->segments) {
        jpi_fold fold = {args->op->flags & JP_COMMUTATIVE ? JPI_FOLD_IN_ANY_ORDER
                                                          : JPI_FOLD_IN_ORDER,
                         r.Acc->size, args->portable};
        jpi_fold_launch launch = jpi_plan_fold(plan, fold, walked.n);
        return JPI_LAUNCH(plan, reduce, launch.shape, .reduction = r, .fold = launch.constants,
                          .bound = walked.n, .state = launch.state);
    }
    jpi_walk_over(&walked, r.in, args->in.type, r.Acc->size);
    walked.portable = args->portable;
    return reduce_segments(plan, &r, &walked);
}

JPI_PRIMITIVE(reduce, reduce);
