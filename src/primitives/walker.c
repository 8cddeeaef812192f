#include "primitives/walker.h"

#include "primitives/engines.h"
#include "primitives/whole_segments.h"

enum {
    MAX_LANE_ITEMS = 63,        /* a lane's boundaries are the bits of one word */
    MAX_RANKED_LANE_ITEMS = 20, /* where each item's segment takes shared memory too */
    MAX_WINDOW_BYTES = 32 << 10,
    PORTABLE_MULTIPROCESSORS = 128,
    HELPER_THREADS = 256, /* of pack_ranges and cut_path */
    RANGES_A_THREAD = 4,
    SEARCHERS_A_CUT = 4
};

#define MAX_STEPS (INT64_C(1) << 60)
#define MAX_PIECE_STEPS (INT64_C(1) << 30)

JPI_KNOBS(walk, {
    int threads;
    int vectors, ranked_vectors;  /* of 16 bytes, that a lane holds; see is_ranked */
    int grain;                    /* the packs that a window starts on a multiple of */
    int residents;                /* blocks that a multiprocessor has registers for */
    int enough, least;            /* the steps of a fold's warp: to add blocks, and at all */
    int blocks, streaming_blocks; /* the most of a fold for each multiprocessor */
    int small;                    /* up to 2^small items and segments, a scan is one launch */
});

static walk_knobs tune(const jpi_call *call, const jpi_walk *walk, const char *variant) {
    int64_t count = jpi_max(walk->n, walk->segments.count);
    return tune_walk(call,
                     (jpi_workload){(int64_t)walk->item->size, count, variant, walk->portable});
}

/* Whether an item's segment may have to be known before it is loaded. */
static bool is_ranked(const jpi_walk *walk) {
    return walk->computed || walk->segments.form == JPI_RANGES;
}

jp_status jpi_begin_walk(jpi_call *call, int64_t n, const jp_segments *segments, jpi_walk *walk) {
    *walk = (jpi_walk){.segments.count = 1, .n = n};
    if (!segments)
        return JP_OK;
    JPI_TRY(jpi_add_segments(call, segments, n, &walk->segments));
    if (n > MAX_STEPS - walk->segments.count)
        return jpi_fail(JP_ERROR_COUNT, "n and segments.count add up to more than 2^60");
    jpi_constant(call, "threads", HELPER_THREADS); /* so that launch_helper adds no field */
    walk->bare = jpi_set_mark(call);
    return JP_OK;
}

/* A kernel that looks only at the segments is the same for all items and operators. */
static jp_status launch_helper(jpi_call *call, const jpi_walk *walk, const char *kernel,
                               int64_t blocks, void **parameters) {
    jpi_mark whole = jpi_set_mark(call);
    jpi_rewind(call, walk->bare);
    jp_status status =
        jpi_launch_kernel(call, kernel, (jpi_shape){blocks, HELPER_THREADS}, parameters);
    jpi_rewind(call, whole);
    return status;
}

typedef struct tiling {
    jpi_shape shape; /* but for its blocks */
    int warps, window_items, window_steps, residents;
} tiling;

/* Gives the kernel the constants of device/window.cuh. */
static tiling tile(jpi_call *call, const jpi_walk *walk, const walk_knobs *tuned) {
    int size = (int)walk->item->size, widest, pack = jpi_pack_items(call, walk->item, &widest);
    bool ranked = is_ranked(walk);
    int vectors = (int)jpi_min(tuned->vectors, ranked || (walk->gathers && !call->spec.aligned)
                                                   ? tuned->ranked_vectors
                                                   : INT32_MAX);
    int64_t packs = jpi_min(vectors * 16 / (pack * widest),
                            (ranked ? MAX_RANKED_LANE_ITEMS : MAX_LANE_ITEMS) / pack);
    packs = jpi_max(0, packs - 1) | 1;
    int lanes = (int)jpi_min(32, MAX_WINDOW_BYTES / size);
    int grain = packs < 5 ? pack : pack * tuned->grain;
    int threads = size > JPI_MAX_SMALL_ITEM_BYTES ? 32 : tuned->threads;
    int most = walk->partial_bytes > 16 ? 2 : walk->partial_bytes > 8 ? 3 : tuned->residents;
    int residents = (int)jpi_min(most, tuned->residents);

    jpi_constant(call, "pack", pack);
    jpi_constant(call, "packs", (int)packs);
    jpi_constant(call, "lanes", lanes);
    jpi_constant(call, "grain", grain);
    jpi_constant(call, "residents", residents);
    int warps = threads / 32, items = lanes * pack * (int)packs;
    return (tiling){{.threads = threads, .shared_bytes = warps * items * size},
                    warps,
                    items,
                    items - (grain - 1),
                    residents};
}

/* Each warp of a fold pays for a search and a carry, so it should get many steps. Where segments
 * are long, two blocks with large windows keep memory busy, and more only get in the way. */
static int64_t fold_blocks(const jpi_call *call, const jpi_walk *walk, const walk_knobs *tuned,
                           tiling tiles) {
    int64_t steps = walk->n + walk->segments.count;
    int64_t multiprocessors = walk->portable ? PORTABLE_MULTIPROCESSORS
                                             : jpi_max(1, call->context->device->multiprocessors);
    bool streams = walk->segments.count <= walk->n / 256 && !walk->gathers &&
                   walk->partial_bytes <= walk->item->size && tiles.shape.shared_bytes >= 32 << 10;
    int64_t each = steps / (multiprocessors * tiles.warps * tuned->enough);
    each = jpi_min(jpi_max(1, each),
                   jpi_min(tuned->blocks, streams ? tuned->streaming_blocks : tiles.residents));
    int64_t least_steps = jpi_min(tiles.window_steps, tuned->least);
    int64_t blocks =
        jpi_min(each * multiprocessors, jpi_divide_up(steps, tiles.warps * least_steps));
    return jpi_max(blocks, jpi_divide_up(steps, tiles.warps * MAX_PIECE_STEPS));
}

/* The state for a CarryChain in device/carry.cuh. A single tile needs none. */
static uint64_t chain_bytes(int64_t tiles, uint64_t value_bytes) {
    uint64_t alignment = value_bytes & -value_bytes; /* at most */
    uint64_t carry_bytes = value_bytes + (alignment < 4 ? 7 : alignment);
    return tiles > 1 ? jpi_look_back_bytes(tiles, carry_bytes) : 0;
}

typedef struct memory {
    void *state;
    int64_t *packed, *cuts;
} memory;

/* Takes the memory of a walk by `blocks`, and lays its ranges end to end if it has any. */
static jp_status start_walk(jpi_call *call, const jpi_walk *walk, int64_t blocks, int64_t cuts,
                            memory *taken) {
    int64_t offsets = walk->segments.form == JPI_RANGES ? walk->segments.count + 1 : 0;
    int64_t packers = jpi_divide_up(offsets, (int64_t)HELPER_THREADS * RANGES_A_THREAD);
    if (blocks > INT32_MAX || packers > INT32_MAX)
        return jpi_fail(JP_ERROR_LIMIT, "n and segments.count are too much for one launch");
    uint64_t bytes = (uint64_t)jpi_max((int64_t)chain_bytes(blocks, walk->partial_bytes),
                                       (int64_t)chain_bytes(packers, sizeof(int64_t)));
    *taken = (memory){0};
    if (bytes)
        JPI_TRY(jpi_state(call, bytes, offsets ? 2 : 1, &taken->state));
    void *scratch;
    JPI_TRY(jpi_scratch(call, (uint64_t)(offsets + cuts) * sizeof(int64_t), &scratch));
    taken->packed = scratch;
    taken->cuts = scratch && cuts ? taken->packed + offsets : NULL;
    int64_t n = walk->n;
    return launch_helper(call, walk, "pack_ranges", packers,
                         (void *[]){call->args, &n, &taken->state, &taken->packed});
}

jp_status jpi_fold_segments(jpi_call *call, const char *kernel, const jpi_walk *walk) {
    if (walk->segments.count == 0)
        return JP_OK;
    bool done;
    const char *variant = walk->gathers ? "product" : "fold";
    JPI_TRY(jpi_try_whole_segments(call, kernel, walk->commutative ? variant : "in_order", walk,
                                   &done));
    if (done)
        return JP_OK;
    walk_knobs tuned =
        tune(call, walk, walk->gathers && is_ranked(walk) ? "ranked_product" : variant);
    tiling tiles = tile(call, walk, &tuned);
    jpi_constant(call, "whole_segments", false);
    tiles.shape.blocks = fold_blocks(call, walk, &tuned, tiles);
    memory taken;
    JPI_TRY(start_walk(call, walk, tiles.shape.blocks, 0, &taken));
    return JPI_LAUNCH(call, kernel, tiles.shape,
                      &(jpi_walking){walk->n, taken.state, taken.packed});
}

jp_status jpi_scan_segments(jpi_call *call, const jpi_walk *walk) {
    int64_t n = walk->n, steps = n + walk->segments.count;
    if (walk->segments.count == 0)
        return JP_OK;
    bool done;
    JPI_TRY(jpi_try_whole_segments(call, "segmented_scan_whole", "scan", walk, &done));
    if (done)
        return JP_OK;
    walk_knobs tuned = tune(call, walk, "scan");
    bool small = jpi_max(n, walk->segments.count) <= jpi_two_to(tuned.small);
    tiling tiles = tile(call, walk, &tuned);
    tiles.shape.blocks = jpi_divide_up(steps, (int64_t)tiles.warps * tiles.window_steps);
    bool cut_first = !small && walk->segments.form != JPI_FIXED;
    int64_t cuts = cut_first ? tiles.shape.blocks * tiles.warps + 1 : 0;
    memory taken;
    JPI_TRY(start_walk(call, walk, tiles.shape.blocks, cuts, &taken));
    JPI_TRY(launch_helper(
        call, walk, "cut_path", jpi_divide_up(cuts * SEARCHERS_A_CUT, HELPER_THREADS),
        (void *[]){call->args, &n, &taken.packed, &taken.cuts, &cuts, &tiles.window_steps}));
    tiles.shape.early = cut_first;
    return JPI_LAUNCH(call, "segmented_scan", tiles.shape, &n, &taken.state, &taken.packed,
                      &taken.cuts);
}

jp_status jpi_scan_runs(jpi_call *call, const jpi_walk *walk) {
    int64_t n = walk->n;
    walk_knobs tuned = tune(call, walk, "scan");
    tiling tiles = tile(call, walk, &tuned);
    tiles.shape.blocks = jpi_divide_up(n, (int64_t)tiles.warps * tiles.window_items);
    memory taken;
    JPI_TRY(start_walk(call, walk, tiles.shape.blocks, 0, &taken));
    return JPI_LAUNCH(call, "scan_by_key", tiles.shape, &n, &taken.state);
}
