#include "primitives/compaction.h"

enum {
    MOST_THREAD_ITEMS = 63,
    LIST_ENTRY_BYTES = 2,
    SHARED_GRAIN = 128,
    MOST_SHARED_BYTES = 56 << 10 /* four blocks fit an H100, and one with its tallies any GPU */
};

typedef struct tuning {
    int threads;
    int thread_bytes;    /* of shared memory, for a thread's items and its share of the list */
    int column_bytes;    /* of those, for its items of one column */
    int items_per_entry; /* of the list, where few items may be picked */
    int lead;
} tuning;

/* Short inputs get smaller tiles, which start and drain sooner. */
static tuning tuning_for(const jpi_call *call, int64_t n) {
    bool is_short = n <= INT64_C(1) << jpi_tune(call, "compact.short_bits", 25);
    int thread_bytes = jpi_tune(call, "compact.bytes", 222);
    return (tuning){
        .threads = jpi_tune(call, "compact.threads", 256),
        .thread_bytes = thread_bytes,
        .column_bytes = is_short ? jpi_tune(call, "compact.short_bytes", 112) : thread_bytes,
        .items_per_entry = jpi_tune(call, "compact.items_per_entry", 8),
        .lead = jpi_tune(call, "compact.lead", (int)call->context->device->multiprocessors / 2)};
}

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

static int size_of(const jp_type *column) {
    return column ? (int)column->size : 0;
}

static int in_grains(int bytes) {
    return (int)jpi_divide_up(bytes, SHARED_GRAIN) * SHARED_GRAIN;
}

typedef struct tile {
    const jp_type *wider, *narrower; /* its columns; the narrower may be NULL */
    int pack, packs, threads;
    int items_per_entry;
} tile;

static int list_items(const tile *t) {
    return 32 * t->pack * t->packs / t->items_per_entry;
}

static int stage_bytes(const tile *t, const jp_type *column) {
    return column ? in_grains(jpi_stage_bytes(column, t->pack * t->packs, t->threads)) : 0;
}

static int shared_bytes(const tile *t) {
    return stage_bytes(t, t->wider) + stage_bytes(t, t->narrower) +
           in_grains(t->threads / 32 * list_items(t) * LIST_ENTRY_BYTES);
}

/* As many as fit a thread's mask and its memory. Past two, odd numbers spare the banks. */
static int packs_for(const tile *t, const tuning *tuned) {
    int pack_bytes = t->pack * ((int)t->wider->size + size_of(t->narrower)) +
                     t->pack * LIST_ENTRY_BYTES / t->items_per_entry;
    int64_t packs = jpi_min(MOST_THREAD_ITEMS / t->pack, tuned->thread_bytes / pack_bytes);
    packs = jpi_min(packs, tuned->column_bytes / (t->pack * (int)t->wider->size));
    return packs == 2 ? 2 : (int)jpi_max(0, packs - 1) | 1;
}

static tile tile_for(const jpi_call *call, jpi_columns columns, const tuning *tuned) {
    bool swapped = columns.second && columns.second->size > columns.first->size;
    tile t = {.wider = swapped ? columns.second : columns.first,
              .narrower = swapped ? columns.first : columns.second,
              .pack = 1,
              .packs = 1,
              .threads = 64,
              .items_per_entry = 1};
    if (t.wider->size > JPI_MAX_STAGED_ITEM_BYTES)
        return t;

    /* Bytes fill a thread's mask long before its memory, so they can afford a whole list. */
    if (!columns.all_picked && t.wider->size > 1)
        t.items_per_entry = tuned->items_per_entry;
    int widest;
    t.pack = jpi_pack_items(call, t.wider, &widest);
    t.packs = packs_for(&t, tuned);
    t.threads = tuned->threads;
    while (shared_bytes(&t) > MOST_SHARED_BYTES)
        t.threads /= 2;
    return t;
}

jpi_compaction jpi_plan_compaction(jpi_call *call, int64_t n, jpi_columns columns) {
    tuning tuned = tuning_for(call, n);
    tile t = tile_for(call, columns, &tuned);
    jpi_constant(call, "pack", t.pack);
    jpi_constant(call, "packs", t.packs);
    jpi_constant(call, "list_items", list_items(&t));
    jpi_type(call, "Count", jpi_count_type(n));

    int64_t tiles = jpi_max(1, jpi_divide_up(n, (int64_t)t.threads * t.pack * t.packs));
    return (jpi_compaction){
        .shape = {tiles, t.threads, shared_bytes(&t)}, .n = n, .lead = tuned.lead};
}

jp_status jpi_launch_compaction(jpi_call *call, const char *kernel, jpi_compaction plan,
                                uint64_t tally_bytes) {
    JPI_TRY(jpi_look_back_state(call, plan.shape.blocks, tally_bytes, &plan.state));
    return JPI_LAUNCH(call, kernel, plan.shape, &plan.n, &plan.state, &plan.lead);
}
