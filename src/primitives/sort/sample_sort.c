/* kernels_src/device/sort/sample/sample_sort.cu describes the sample sort. */
#include "primitives/sort/sort.h"

#include <jitprim/device/sort/sample/sample_sort.h>

/* What a block takes of the shared memory beside its dynamic part, at most. */
enum { STATIC_SHARED_BYTES = 6 << 10 };

JPI_KNOBS_BY(sample_sort, (bare, stable), {
    int threads, resident;
    int items, leaf_items; /* of a thread, in a partition's tile and in a leaf */
    int leaf_eighths;      /* the spacing of leaves, as a share of their capacity */
    int splits;            /* a round may have so many, and more for a long input */
});

/* One of up to two launches, which share their memory. */
typedef struct launch {
    const jpi_whole_sorting *whole;
    bool is_bare;
    int bits_bytes;
    sample_sort_knobs tuned;
} launch;

static int64_t partition_bytes(const launch *of) {
    const jpi_records *records = &of->whole->records;
    return jpi_bucket_map_bytes(of->bits_bytes) +
           jpi_onesweep_bytes(of->tuned.threads, of->tuned.items,
                              records->key_bytes + records->payload_bytes + 1, !of->is_bare,
                              of->whole->count->size);
}

static int64_t leaf_bytes(const launch *of) {
    const jpi_records *records = &of->whole->records;
    return jpi_leaf_bytes(of->tuned.threads, of->tuned.leaf_items, of->bits_bytes,
                          records->key_bytes, records->payload_bytes, of->is_bare);
}

/* The numbers of items are odd, so that threads do not meet in a bank. */
static launch choose_tiles(const jpi_plan *plan, const jpi_whole_sorting *whole, bool is_bare) {
    int key_bits = whole->sorting->order.key_bits;
    launch chosen = {whole, is_bare, key_bits <= 32 ? 4 : key_bits <= 64 ? 8 : 16};
    int variant = is_bare ? JPI_VARIANT(sample_sort, bare) : JPI_VARIANT(sample_sort, stable);
    int bytes = (int)jpi_max(chosen.bits_bytes, whole->records.key_bytes);
    sample_sort_knobs *tuned = &chosen.tuned;
    *tuned = tune_sample_sort(plan, (jpi_workload){bytes, whole->sorting->n, variant});
    int64_t room = jpi_max_shared_bytes(plan) / tuned->resident - STATIC_SHARED_BYTES;
    tuned->items = (int)jpi_odd_up_to(tuned->items);
    while (tuned->items > 1 && partition_bytes(&chosen) > room)
        tuned->items -= 2;
    tuned->leaf_items = (int)jpi_odd_up_to(jpi_max(tuned->leaf_items, 3));
    while (tuned->leaf_items > 3 && leaf_bytes(&chosen) > room)
        tuned->leaf_items -= 2;
    return chosen;
}

static int64_t leaf_spacing(const launch *of) {
    return (int64_t)of->tuned.threads * of->tuned.leaf_items * jpi_min(of->tuned.leaf_eighths, 8) /
           8;
}

/* How many of each kind of thing a launch may list. */
typedef struct bounds {
    int64_t segments, splits, tiles, leaves, blocks;
} bounds;

static bounds bounds_of(const jpi_plan *plan, const launch *of) {
    const sample_sort_knobs *tuned = &of->tuned;
    int64_t n = of->whole->sorting->n, segments = n / tuned->threads / tuned->leaf_items + 1;
    int64_t splits = jpi_min(segments, jpi_max(tuned->splits, segments / 32));
    return (bounds){segments, splits, n / tuned->threads / tuned->items + splits,
                    jpi_most_leaves(n, splits, (int)leaf_spacing(of)),
                    jpi_min(segments, jpi_multiprocessors(plan) * tuned->resident)};
}

static bool holds_output(const void *array, const jp_type *type, jpi_ref out) {
    return !out || (out->data == array && jpi_same_type(out->field.type, type));
}

/* Whether records that lie in `work` are in the outputs as they should be. */
static bool is_output(const jpi_whole_sorting *whole) {
    jpi_workspace work = whole->work;
    const jpi_sorted_group *views = &whole->sorting->views;
    const jpi_records_group *records = &whole->records.group;
    return !whole->gathers && holds_output(work.keys, records->RecordKey, views->keys_out) &&
           holds_output(work.payloads, records->PayloadItem, views->values_out) &&
           holds_output(work.payloads, records->PayloadItem, views->indices);
}

static jpi_sample_memory take_memory(jpi_plan *plan, const launch *first, const launch *second) {
    const jpi_whole_sorting *whole = first->whole;
    bounds a = bounds_of(plan, first), b = bounds_of(plan, second);
    uint64_t row_bytes = JPI_RADIX_BINS * whole->count->size;
    jpi_sample_memory memory = {.spare = whole->spare, .work = whole->work};
    memory.pending = jpi_scratch(plan, jpi_max(a.segments, b.segments), JPI_SAMPLE_ENTRY_BYTES);
    memory.splits = jpi_scratch(plan, jpi_max(a.splits, b.splits),
                                (uint64_t)jpi_split_bytes(first->bits_bytes));
    memory.tiles = jpi_scratch(plan, jpi_max(a.tiles, b.tiles), JPI_SAMPLE_ENTRY_BYTES);
    memory.leaves = jpi_scratch(plan, jpi_max(a.leaves, b.leaves), JPI_SAMPLE_ENTRY_BYTES);
    memory.tile_counts = jpi_scratch(plan, jpi_max(a.tiles, b.tiles), row_bytes);
    memory.chunk_counts = jpi_scratch(plan, jpi_max(a.blocks, b.blocks), row_bytes);
    return memory;
}

static jp_status add_launch(jpi_plan *plan, const launch *of, jpi_sample_memory memory) {
    const jpi_whole_sorting *whole = of->whole;
    bounds most = bounds_of(plan, of);
    jpi_shape shape = {
        most.blocks, of->tuned.threads,
        jpi_max(jpi_max(partition_bytes(of), leaf_bytes(of)), jpi_sample_bytes(of->bits_bytes)),
        .dependent_launch = true, .any_alignment = true};
    jpi_records_group records = whole->records.group;
    records.order.order_is_bare = of->is_bare && whole->records.shows_ties;
    return JPI_LAUNCH(plan, sample_sort, shape, .sorted = whole->sorting->views, .records = records,
                      .Count = whole->count, .items = of->tuned.items,
                      .leaf_items = of->tuned.leaf_items, .resident_blocks = of->tuned.resident,
                      .test_force_rerank = whole->test_force_rerank, .bound = whole->sorting->n,
                      .turns = whole->turns, .memory = memory, .most_splits = (int)most.splits,
                      .leaf_spacing = (int)leaf_spacing(of), .in_place = plan->call.in_place,
                      .work_is_output = is_output(whole));
}

/* The launch for bare floats comes first, since it may find that they are not. */
jp_status jpi_sample_sort(jpi_plan *plan, const jpi_whole_sorting *whole) {
    launch last = choose_tiles(plan, whole, !whole->records.shows_ties);
    launch first = whole->may_be_bare ? choose_tiles(plan, whole, true) : last;
    jpi_sample_memory memory = take_memory(plan, &first, &last);
    if (whole->may_be_bare)
        JPI_TRY(add_launch(plan, &first, memory));
    return add_launch(plan, &last, memory);
}
