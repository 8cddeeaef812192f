#include "primitives/compaction.h"

enum {
    MOST_THREAD_ITEMS = 63,
    LIST_ENTRY_BYTES = 2,
    SHARED_GRAIN = 128,
    MOST_SHARED_BYTES = 56 << 10 /* leaves room for the tallies on every GPU */
};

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

static int shared_bytes(const jp_type *wider, const jp_type *narrower, int items, int threads) {
    return in_grains(jpi_stage_bytes(wider, items, threads)) +
           in_grains(narrower ? jpi_stage_bytes(narrower, items, threads) : 0) +
           in_grains(threads * items * LIST_ENTRY_BYTES);
}

/* As many as fit a thread's mask and its share of memory. Past two, odd numbers spare the banks. */
static int packs_for(const jpi_call *call, int pack, int item_bytes) {
    int share = jpi_tune(call, "compact.bytes", 200);
    int packs =
        (int)jpi_min(MOST_THREAD_ITEMS / pack, share / (pack * (item_bytes + LIST_ENTRY_BYTES)));
    return packs == 2 ? 2 : (int)jpi_max(0, packs - 1) | 1;
}

jpi_compaction jpi_plan_compaction(jpi_call *call, int64_t n, const jp_type *column,
                                   const jp_type *other_column) {
    bool swapped = size_of(other_column) > size_of(column);
    const jp_type *wider = swapped ? other_column : column;
    const jp_type *narrower = swapped ? column : other_column;
    int widest, pack = 1, packs = 1, threads = 64;
    if (wider->size <= JPI_MAX_STAGED_ITEM_BYTES) {
        pack = jpi_pack_items(call, wider, &widest);
        packs = packs_for(call, pack, size_of(wider) + size_of(narrower));
        threads = 256;
        while (shared_bytes(wider, narrower, pack * packs, threads) > MOST_SHARED_BYTES)
            threads /= 2;
        threads = jpi_tune(call, "compact.threads", threads);
    }
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "packs", packs);
    jpi_type(call, "Count", jpi_count_type(n));

    int64_t tiles = jpi_max(1, jpi_divide_up(n, (int64_t)threads * pack * packs));
    return (jpi_compaction){
        .shape = {tiles, threads, shared_bytes(wider, narrower, pack * packs, threads)},
        .n = n,
        .lead = jpi_tune(call, "compact.lead", 2) - 2};
}

jp_status jpi_launch_compaction(jpi_call *call, const char *kernel, jpi_compaction plan,
                                uint64_t tally_bytes) {
    JPI_TRY(jpi_look_back_state(call, plan.shape.blocks, tally_bytes, &plan.state));
    return JPI_LAUNCH(call, kernel, plan.shape, &plan.n, &plan.state, &plan.lead);
}
