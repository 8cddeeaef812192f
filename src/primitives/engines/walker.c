#include "primitives/engines/walker.h"

#include "primitives/common/look_back.h"

#include <jitprim/device/engines/cut_path.h>
#include <jitprim/device/engines/pack_ranges.h>

enum {
    MAX_RANKED_LANE_ITEMS = 20, /* where each item's segment takes shared memory too */
    MAX_WINDOW_BYTES = 32 << 10,
    PORTABLE_MULTIPROCESSORS = 128,
    HELPER_THREADS = 256 /* of pack_ranges and cut_path */
};

#define MAX_STEPS (INT64_C(1) << 60)

JPI_KNOBS_BY(walk, (fold, scan, product, ranked_product), {
    int threads;
    int vectors, ranked_vectors;  /* of 16 bytes, that a lane holds; see is_ranked */
    int grain;                    /* the packs that a window starts on a multiple of */
    int residents;                /* blocks that a multiprocessor has registers for */
    int enough, least;            /* the steps of a fold's warp: to add blocks, and at all */
    int blocks, streaming_blocks; /* the most of a fold for each multiprocessor */
    int small;                    /* up to 2^small items and segments, a scan is one launch */
});

static walk_knobs tune(const jpi_plan *plan, const jpi_walked *walked, int variant) {
    int64_t count = jpi_max(walked->n, walked->segments.count);
    return tune_walk(plan,
                     (jpi_workload){(int64_t)walked->item->size, count, variant, walked->portable});
}

/* Whether they must be laid end to end before they are walked. */
static bool is_packed(const jpi_segments *segments) {
    return segments->form == JPI_RANGES || segments->inner > 1;
}

/* Whether an item's segment may have to be known before it is loaded. */
static bool is_ranked(const jpi_walked *walked) {
    return walked->computed || walked->ranked || is_packed(&walked->segments);
}

jp_status jpi_add_walked(jpi_plan *plan, jpi_walked *walked, int64_t n, const jp_view *n_device,
                         const jp_segments *segments) {
    *walked = (jpi_walked){.segments = {.count = 1, .inner = 1}, .n = n};
    JPI_TRY(jpi_item_count(plan, &walked->n_device, &walked->n, n_device));
    if (!segments)
        return JP_OK;
    JPI_TRY(jpi_add_segments(plan, segments, walked->n, &walked->segments));
    if (n > MAX_STEPS - walked->segments.count)
        return jpi_fail(JP_ERROR_COUNT, "n and segments.count add up to more than 2^60");
    return JP_OK;
}

static int64_t window_items(const jpi_window_group *window) {
    return window->lanes * window->pack * window->packs;
}

static int64_t window_steps(const jpi_window_group *window) {
    return jpi_window_steps(window_items(window), window->grain);
}

/* All of a launch but its blocks and its memory. */
static jpi_walk_launch choose_windows(const jpi_plan *plan, const jpi_walked *walked,
                                      const walk_knobs *tuned) {
    int size = (int)walked->item->size, widest, pack = jpi_pack_items(plan, walked->item, &widest);
    bool ranked = is_ranked(walked), is_slow = ranked || (walked->gathers && !plan->call.aligned);
    int64_t vectors = is_slow ? jpi_min(tuned->vectors, tuned->ranked_vectors) : tuned->vectors;
    int64_t packs =
        jpi_odd_up_to(jpi_min(vectors * 16 / ((int64_t)pack * widest),
                              (ranked ? MAX_RANKED_LANE_ITEMS : JPI_MAX_LANE_ITEMS) / pack));
    int most = walked->partial_bytes > 16 ? 2 : walked->partial_bytes > 8 ? 3 : tuned->residents;
    jpi_window_group window = {.pack = pack,
                               .packs = packs,
                               .lanes = jpi_min(32, MAX_WINDOW_BYTES / size),
                               .grain = packs < 5 ? pack : pack * tuned->grain,
                               .residents = jpi_min(most, tuned->residents)};
    int threads = size > JPI_MAX_SMALL_ITEM_BYTES ? 32 : tuned->threads;
    return (jpi_walk_launch){
        {0, threads, threads / 32 * window_items(&window) * size}, window, {walked->n}};
}

/* Each warp of a fold pays for a search and a carry, so it should get many steps. Where segments
 * are long, two blocks with large windows keep memory busy, and more only get in the way. */
static int64_t fold_blocks(const jpi_plan *plan, const jpi_walked *walked, const walk_knobs *tuned,
                           const jpi_walk_launch *launch) {
    int64_t steps = walked->n + walked->segments.count, warps = launch->shape.threads / 32;
    int64_t multiprocessors =
        walked->portable ? PORTABLE_MULTIPROCESSORS : jpi_multiprocessors(plan);
    bool streams = walked->segments.count <= walked->n / 256 && !walked->gathers &&
                   walked->partial_bytes <= walked->item->size &&
                   launch->shape.shared_bytes >= 32 << 10;
    int64_t most =
        jpi_min(tuned->blocks, streams ? tuned->streaming_blocks : launch->window.residents);
    int64_t each = jpi_min(jpi_max(1, steps / (multiprocessors * warps * tuned->enough)), most);
    int64_t least_steps = jpi_min(window_steps(&launch->window), tuned->least);
    int64_t blocks = jpi_min(each * multiprocessors, jpi_divide_up(steps, warps * least_steps));
    return jpi_max(blocks, jpi_divide_up(steps, warps * JPI_MAX_WARP_STEPS));
}

/* The state for a CarryLookBack in kernels_src/device/common/carry.cuh. */
static uint64_t *carry_state(jpi_plan *plan, int64_t tiles, uint64_t value_bytes) {
    return jpi_look_back_state(plan, jpi_min(tiles, INT32_MAX), jpi_carry_bytes(value_bytes));
}

/* Takes the memory of a walk, and lays its ranges end to end if it has any. */
static jp_status start_walk(jpi_plan *plan, const jpi_walked *walked, jpi_walk_launch *launch) {
    launch->walk.state = carry_state(plan, launch->shape.blocks, walked->partial_bytes);
    if (!is_packed(&walked->segments))
        return JP_OK;
    int64_t offsets = walked->segments.count + 1;
    jpi_shape shape = {jpi_divide_up(offsets, (int64_t)HELPER_THREADS * JPI_RANGES_A_THREAD),
                       HELPER_THREADS};
    launch->walk.packed = jpi_scratch(plan, offsets, sizeof(int64_t));
    return JPI_LAUNCH(plan, pack_ranges, shape, .n_device = walked->n_device,
                      .segments = walked->segments.group, .bound = walked->n,
                      .state = carry_state(plan, shape.blocks, sizeof(int64_t)),
                      .packed = launch->walk.packed);
}

jp_status jpi_plan_segment_folds(jpi_plan *plan, const jpi_walked *walked,
                                 jpi_walk_launch *launch) {
    int variant = !walked->gathers    ? JPI_VARIANT(walk, fold)
                  : is_ranked(walked) ? JPI_VARIANT(walk, ranked_product)
                                      : JPI_VARIANT(walk, product);
    walk_knobs tuned = tune(plan, walked, variant);
    *launch = choose_windows(plan, walked, &tuned);
    if (walked->segments.count == 0)
        return JP_OK;
    launch->shape.blocks = fold_blocks(plan, walked, &tuned, launch);
    return start_walk(plan, walked, launch);
}

jp_status jpi_plan_segment_scans(jpi_plan *plan, const jpi_walked *walked,
                                 jpi_walk_launch *launch) {
    const jpi_segments *segments = &walked->segments;
    walk_knobs tuned = tune(plan, walked, JPI_VARIANT(walk, scan));
    *launch = choose_windows(plan, walked, &tuned);
    if (segments->count == 0)
        return JP_OK;
    int64_t warps = launch->shape.threads / 32, steps = window_steps(&launch->window);
    launch->shape.blocks = jpi_divide_up(walked->n + segments->count, warps * steps);
    JPI_TRY(start_walk(plan, walked, launch));
    if (segments->form == JPI_FIXED ||
        jpi_max(walked->n, segments->count) <= jpi_two_to(tuned.small))
        return JP_OK;

    int64_t cuts = launch->shape.blocks * warps + 1;
    launch->cuts = jpi_scratch(plan, cuts, sizeof(int64_t));
    launch->shape.dependent_launch = true;
    jpi_shape shape = {jpi_divide_up(cuts * JPI_SEARCHERS_A_CUT, HELPER_THREADS), HELPER_THREADS};
    return JPI_LAUNCH(plan, cut_path, shape, .n_device = walked->n_device,
                      .segments = segments->group, .bound = walked->n,
                      .packed = launch->walk.packed, .cuts = launch->cuts, .count = cuts,
                      .steps = (int)steps);
}

jpi_walk_launch jpi_plan_run_scans(jpi_plan *plan, const jpi_walked *walked) {
    walk_knobs tuned = tune(plan, walked, JPI_VARIANT(walk, scan));
    jpi_walk_launch launch = choose_windows(plan, walked, &tuned);
    launch.shape.blocks =
        jpi_divide_up(walked->n, launch.shape.threads / 32 * window_items(&launch.window));
    launch.walk.state = carry_state(plan, launch.shape.blocks, walked->partial_bytes);
    return launch;
}
