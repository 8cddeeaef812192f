#include "primitives/common/accumulator.h"
#include "primitives/common/look_back.h"
#include "primitives/engines/columns.h"

#include <jitprim/device/scan/column_scan.h>
#include <jitprim/device/scan/scan.h>
#include <jitprim/device/scan/scan_by_key.h>
#include <jitprim/device/scan/segmented_scan.h>
#include <jitprim/scan.h>
#include <jitprim/transform.h>

JPI_KNOBS(scan, {
    int threads;
    int vectors;  /* of 16 bytes, that a thread holds */
    int unrolled; /* the most packs of a thread that are unrolled at once */
});

static jp_status scan_whole(jpi_plan *plan, const jpi_prefixes_group *p, int64_t n) {
    int widest, pack = jpi_pack_items(plan, p->Acc, &widest);
    scan_knobs tuned = tune_scan(plan, (jpi_workload){widest, n});
    bool is_staged = p->Acc->size <= JPI_MAX_STAGED_ITEM_BYTES;
    int64_t threads = is_staged ? tuned.threads : 64;
    int64_t packs = is_staged ? jpi_odd_up_to(tuned.vectors * 16 / (pack * widest)) : 1;
    int64_t tiles = jpi_max(1, jpi_divide_up(n, threads * pack * packs));
    jpi_shape shape = {tiles, threads, jpi_stage_bytes(p->Acc->size, pack * packs, threads)};
    return JPI_LAUNCH(plan, scan, shape, .prefixes = *p, .pack = pack, .packs = packs,
                      .unrolled = tuned.unrolled, .bound = n,
                      .state = jpi_look_back_state(plan, tiles, p->Acc->size));
}

static jp_status add_keys(jpi_plan *plan, const jp_scan_args *args, int64_t n, jpi_ref *keys,
                          jpi_ref *equal) {
    JPI_TRY(jpi_input(plan, keys, "keys", &args->keys, n, JPI_WIDE | JPI_OPTIONAL));
    if (!*keys)
        return args->equal ? jpi_fail(JP_ERROR_MISSING, "keys is missing, which equal is for")
                           : JP_OK;
    if (args->segments || args->total.kind)
        return jpi_fail(JP_ERROR_INVALID, "keys cannot go with %s",
                        args->segments ? "segments" : "total");
    return jpi_comparator(plan, equal, "equal", args->equal, args->keys.type, JPI_NUMBER);
}

static jp_status add_fold(jpi_plan *plan, const jp_scan_args *args, const jpi_walked *walked,
                          jpi_prefixes_group *p) {
    const unsigned items = JPI_WIDE | JPI_IN_PLACE;
    JPI_TRY(jpi_input(plan, &p->in, "in", &args->in, walked->n,
                      items | (args->segments ? JPI_SEGMENTED : 0)));
    JPI_TRY(jpi_output(plan, &p->out, "out", &args->out, walked->n,
                       items | (args->total.kind ? JPI_OPTIONAL : 0)));
    JPI_TRY(jpi_input(plan, &p->init, "init", &args->init, 1,
                      JPI_OPTIONAL | (args->segments ? 0 : JPI_IN_PLACE_2)));
    JPI_TRY(jpi_output(plan, &p->total, "total", &args->total, walked->segments.count,
                       JPI_OPTIONAL | JPI_IN_PLACE_2));
    JPI_TRY(jpi_add_inits(plan, &args->inits, args->segments, walked->segments.count, p->init,
                          &p->inits));
    jpi_ref init = p->inits ? p->inits : p->init;
    JPI_TRY(jpi_accumulator(plan, (jpi_fold_views){p->in, p->out, p->total, init}, args->acc,
                            args->op, &p->Acc, &p->op));
    if (args->exclusive && !init && !jpi_as_operator(args->op))
        return jpi_fail(JP_ERROR_MISSING,
                        "init is missing; an exclusive scan with your own operator needs one");
    return JP_OK;
}

/* Every tile of a segment reads its initial value, so one that a total overwrites is copied first. */
static jp_status keep_init(jpi_plan *plan, jpi_ref *init, const jp_view *view, int64_t count,
                           const jp_view *count_device) {
    if (!*init || !(*init)->is_overwritten)
        return JP_OK;
    JPI_TRY(jpi_scratch_array(plan, init, view->type, count, 0));
    return jpi_nest_plan(plan,
                         JP_ARGS(transform, .in = *view, .out = JP_ARRAY(view->type, (*init)->data),
                                 .n = count, .n_device = *count_device));
}

/* Results replace their items in shared memory, so a narrow type serves only if both have it. */
static const jp_type *staged_type(const jpi_prefixes_group *p) {
    const jp_type *in = jpi_type_of(p->in);
    bool holds_results =
        !p->out || (jpi_same_type(in, jpi_type_of(p->out)) && !p->out->field.value);
    return holds_results && in->size < p->Acc->size ? in : p->Acc;
}

static jp_status scan_segments(jpi_plan *plan, const jp_scan_args *args, jpi_prefixes_group *p,
                               jpi_walked *walked) {
    jpi_segments *segments = &walked->segments;
    const jp_view none = {0};
    JPI_TRY(keep_init(plan, &p->init, &args->init, 1, &none));
    JPI_TRY(keep_init(plan, &p->inits, &args->inits, segments->count,
                      args->segments ? &args->segments->count_device : &none));
    if (args->reverse)
        JPI_TRY(jpi_number(plan, &segments->group.segments_reversed, true));
    walked->ranked = args->reverse || p->inits;
    jpi_walked staged = *walked;
    staged.item = staged_type(p);
    if (jpi_suits_columns(plan, &staged, JPI_COLUMN_SCAN)) {
        jpi_column_launch launch = jpi_plan_columns(plan, &staged, JPI_COLUMN_SCAN);
        return JPI_LAUNCH(plan, column_scan, launch.shape, .prefixes = *p,
                          .columns = launch.constants, .tiling = launch.tiling);
    }
    jpi_walk_launch launch;
    JPI_TRY(jpi_plan_segment_scans(plan, walked, &launch));
    return JPI_LAUNCH(plan, segmented_scan, launch.shape, .prefixes = *p,
                      .segments = segments->group, .window = launch.window, .walk = launch.walk,
                      .cuts = launch.cuts);
}

static jp_status scan(jpi_plan *plan, jp_scan_args *args) {
    jpi_walked walked;
    JPI_TRY(jpi_add_walked(plan, &walked, args->n, &args->n_device, args->segments));
    jpi_prefixes_group p = {.n_device = walked.n_device, .exclusive = args->exclusive != 0};
    jpi_ref keys, equal = NULL;
    JPI_TRY(add_keys(plan, args, walked.n, &keys, &equal));
    JPI_TRY(add_fold(plan, args, &walked, &p));
    JPI_TRY(jpi_check_overlaps(plan));
    if (!args->segments && !keys && !args->reverse)
        return scan_whole(plan, &p, walked.n);

    jpi_walk_over(&walked, p.in, p.Acc, p.Acc->size);
    if (keys) {
        jpi_walk_launch launch = jpi_plan_run_scans(plan, &walked);
        return JPI_LAUNCH(plan, scan_by_key, launch.shape, .prefixes = p, .keys = keys,
                          .equal = equal, .window = launch.window, .reverse = args->reverse != 0,
                          .bound = walked.n, .state = launch.walk.state);
    }
    if (!args->segments)
        JPI_TRY(jpi_add_one_segment(plan, walked.n, &walked.segments));
    return scan_segments(plan, args, &p, &walked);
}

JPI_PRIMITIVE(scan, scan);
