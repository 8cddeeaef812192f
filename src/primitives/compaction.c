#include "primitives/compaction.h"

enum {
    MAX_THREAD_ITEMS = 63, /* the bits of its mask */
    LIST_ENTRY_BYTES = 2,
    SHARED_GRAIN = 128,
    /* The shared memory at which so many blocks fit an H100. One fits any GPU, with its tallies. */
    BYTES_FOR_FOUR = 55 * 1024 + 512,
    BYTES_FOR_FIVE = 44 * 1024
};

JPI_KNOBS(compact, {
    int threads;
    int items; /* the most of a thread */
    int bytes; /* the most that those take in one column */
    /* The range of `most_rounds` in kernels_src/device/picks.cuh, within 1, 2, 4 and 8. */
    int fewest_rounds, most_rounds;
    int lead_eighths; /* how far ahead tiles are prefetched, as a share of the multiprocessors */
});

jp_status jpi_compaction_count(jpi_call *call, int64_t *n, const jp_view *n_device) {
    JPI_TRY(jpi_count(call, "n", n));
    return jpi_input(call, "n_device", n_device, 1, JPI_OPTIONAL | JPI_INDEX | JPI_IN_PLACE_3);
}

jp_status jpi_count_output(jpi_call *call, const char *name, const jp_view *view, int64_t n) {
    return jpi_index_output(call, name, view, 1, n, JPI_IN_PLACE_3);
}

jp_status jpi_picked_output(jpi_call *call, const char *name, const jp_view *view,
                            const char *in_name, const jp_view *in, int64_t n, unsigned flags) {
    JPI_TRY(jpi_output(call, name, view, n, flags | JPI_OPTIONAL));
    if (!view->kind)
        return JP_OK;
    if (!in->kind)
        return jpi_fail(JP_ERROR_MISSING, "%s is missing, and %s needs it", in_name, name);
    return jpi_check_conversion(in_name, in->type, name, view->type);
}

const jp_type *jpi_count_type(int64_t n) {
    return n <= INT64_C(1) << 31 ? JP_U32 : JP_U64;
}

static int in_grains(int bytes) {
    return (int)jpi_divide_up(bytes, SHARED_GRAIN) * SHARED_GRAIN;
}

typedef struct tile {
    const jp_type *wider, *narrower; /* its columns; the narrower may be NULL */
    int pack, packs, threads;
    int most_rounds;
} tile;

static int stage_bytes(const tile *t, const jp_type *column) {
    return column ? in_grains(jpi_stage_bytes(column, t->pack * t->packs, t->threads)) : 0;
}

static int list_bytes(const tile *t) {
    return in_grains(t->threads * t->pack * t->packs / t->most_rounds * LIST_ENTRY_BYTES);
}

static int shared_bytes(const tile *t) {
    return stage_bytes(t, t->wider) + stage_bytes(t, t->narrower) + list_bytes(t);
}

/* Items get all the memory that they can use, and the list what they leave over. */
static void fit_tile(tile *t, const compact_knobs *tuned) {
    int most =
        (int)jpi_min(jpi_min(tuned->items, MAX_THREAD_ITEMS), tuned->bytes / (int)t->wider->size) /
        t->pack;
    t->threads = tuned->threads;
    t->most_rounds = tuned->most_rounds;
    t->packs = most == 2 ? 2 : (int)jpi_max(0, most - 1) | 1; /* odd numbers spare the banks */
    while (t->packs > 1 && shared_bytes(t) > BYTES_FOR_FOUR)
        t->packs = (int)jpi_max(1, t->packs - 2);
    while (shared_bytes(t) > BYTES_FOR_FOUR)
        t->threads /= 2;

    int room = shared_bytes(t) <= BYTES_FOR_FIVE ? BYTES_FOR_FIVE : BYTES_FOR_FOUR;
    while (t->most_rounds > tuned->fewest_rounds && shared_bytes(t) + list_bytes(t) <= room)
        t->most_rounds /= 2;
}

/* Registers should let in the blocks that shared memory has room for. Each of loads that are not
 * aligned, 64-bit counts, and values to fold takes more of them. */
static int resident_blocks(const jpi_call *call, const tile *t, jpi_picking picking, int64_t n,
                           const jp_type *other_column) {
    bool unaligned = !call->spec.aligned, has_wide_counts = jpi_count_type(n) == JP_U64;
    bool folds = picking == JPI_PICKS_FOLDS, finds_runs = folds || picking == JPI_PICKS_FEW;
    bool is_narrow = (t->narrower ? t->narrower : t->wider)->size < 4;
    if (folds && other_column && other_column->size > 8)
        return t->threads > 256 ? 1 : 2;
    if (t->threads > 256)
        return 2;
    if (unaligned && (has_wide_counts || (finds_runs && is_narrow)))
        return 3;
    if (folds && is_narrow && (has_wide_counts || t->wider->size < 4))
        return 3;
    return shared_bytes(t) > BYTES_FOR_FIVE || unaligned || has_wide_counts || folds ? 4 : 5;
}

jpi_compaction jpi_plan_compaction(jpi_call *call, int64_t n, jpi_picking picking,
                                   const jp_type *column, const jp_type *other_column) {
    static const char *const variants[] = {[JPI_PICKS_FEW] = "few",
                                           [JPI_PICKS_FOLDS] = "few",
                                           [JPI_PICKS_ANY] = "any",
                                           [JPI_PICKS_ALL] = "all"};
    bool swapped = other_column && other_column->size > column->size;
    tile t = {.wider = swapped ? other_column : column,
              .narrower = swapped ? column : other_column,
              .pack = 1,
              .packs = 1,
              .threads = 64,
              .most_rounds = 1};
    compact_knobs tuned =
        tune_compact(call, (jpi_workload){(int64_t)t.wider->size, n, variants[picking]});
    if (t.wider->size <= JPI_MAX_STAGED_ITEM_BYTES) {
        int widest;
        t.pack = jpi_pack_items(call, t.wider, &widest);
        fit_tile(&t, &tuned);
    }
    jpi_constant(call, "pack", t.pack);
    jpi_constant(call, "packs", t.packs);
    jpi_constant(call, "most_rounds", t.most_rounds);
    jpi_constant(call, "resident_blocks", resident_blocks(call, &t, picking, n, other_column));
    jpi_type(call, "Count", jpi_count_type(n));

    int64_t tiles = jpi_max(1, jpi_divide_up(n, (int64_t)t.threads * t.pack * t.packs));
    return (jpi_compaction){.shape = {tiles, t.threads, shared_bytes(&t)},
                            .n = n,
                            .lead =
                                call->context->device->multiprocessors * tuned.lead_eighths / 8};
}

jp_status jpi_launch_compaction(jpi_call *call, const char *kernel, jpi_compaction plan,
                                uint64_t tally_bytes) {
    JPI_TRY(jpi_look_back_state(call, plan.shape.blocks, tally_bytes, &plan.state));
    return JPI_LAUNCH(call, kernel, plan.shape, &plan.n, &plan.state, &plan.lead);
}
