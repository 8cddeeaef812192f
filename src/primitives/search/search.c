#include "primitives/common/order.h"
#include "primitives/common/segments.h"

#include <inttypes.h>
#include <jitprim/device/search/search.h>
#include <jitprim/device/search/search_sample.h>
#include <jitprim/device/search/search_sorted.h>
#include <jitprim/device/search/segmented_search.h>
#include <jitprim/search.h>

enum {
    MAX_SMALL_KEY_BYTES = 16, /* larger keys get none of the paths for many queries */
    MAX_TREE_BYTES = 128 << 10,
    FEW_THREADS = 128, /* of the blocks that give each query a thread */
    FEW_BLOCKS = 12    /* of those, on a multiprocessor */
};

JPI_KNOBS(search, {
    int few; /* up to 2^few queries each has a thread, and a second launch does not pay */
    int threads, items, sample_bytes; /* for more, in any order */
    int sorted_threads, sorted_items;
});

/* A tree is worth as many nodes as its block has queries. */
static int tree_levels(const jpi_plan *plan, int64_t key_bytes, int64_t most_nodes) {
    int64_t room = jpi_min(MAX_TREE_BYTES, jpi_max_shared_bytes(plan));
    int levels = 0;
    while (key_bytes <= JPI_MAX_SMALL_ITEM_BYTES && key_bytes << (levels + 1) <= room &&
           INT64_C(1) << levels <= most_nodes)
        levels++;
    return levels;
}

/* Completes and launches a search that answers `count` queries. */
static jp_status launch_search(jpi_plan *plan, jpi_search_kernel *k, int64_t count, int threads,
                               int resident_blocks) {
    int64_t key_bytes = (int64_t)k->queries.order.Key->size;
    int64_t blocks = jpi_min(jpi_divide_up(count, threads * k->items),
                             jpi_multiprocessors(plan) * resident_blocks);
    k->tree_levels = tree_levels(plan, key_bytes,
                                 jpi_min(k->key_bound, jpi_divide_up(count, jpi_max(blocks, 1))));
    /* Big keys need all the registers that they can get. */
    k->resident_blocks = key_bytes <= (int64_t)sizeof(uint64_t) ? resident_blocks : 1;
    jpi_shape shape = {blocks, threads, k->tree_levels ? key_bytes << k->tree_levels : 0};
    return JPI_LAUNCH_WITH(plan, search, shape, k);
}

/* Samples pay where the keys outgrow the L2 cache, and enough queries share them. */
static jp_status search_many(jpi_plan *plan, jpi_search_kernel *k, const search_knobs *tuned) {
    enum { THREADS = 256 };
    uint64_t key_bytes = k->queries.order.Key->size;
    k->is_sampled = true;
    k->items = tuned->items;
    k->samples.bits = jpi_floor_log2(tuned->sample_bytes / (int64_t)key_bytes);
    int64_t most = INT64_C(1) << k->samples.bits;
    if (k->key_bound > 2 * most && k->query_bound > most / 2) {
        k->samples.keys = jpi_scratch(plan, most, key_bytes);
        jpi_shape shape = {jpi_divide_up(most, THREADS), THREADS};
        JPI_TRY(JPI_LAUNCH(plan, search_sample, shape, .queries = k->queries,
                           .key_bound = k->key_bound, .samples = k->samples));
    }
    return launch_search(plan, k, k->query_bound, tuned->threads, 1);
}

static jp_status search_sorted(jpi_plan *plan, jpi_search_kernel *k, const search_knobs *tuned) {
    int64_t threads = tuned->sorted_threads, items = tuned->sorted_items;
    int64_t tiles = jpi_divide_up(k->query_bound, threads * items),
            capacity = 2 * threads * (items + 1);
    k->splitting = true;
    k->spacing = threads * items;
    k->splits = jpi_scratch(plan, tiles + 1, k->queries.Index->size);
    JPI_TRY(launch_search(plan, k, tiles + 1, FEW_THREADS, FEW_BLOCKS));
    jpi_shape shape = {tiles, threads, capacity * (int64_t)k->queries.order.Key->size,
                       .dependent_launch = true};
    return JPI_LAUNCH(plan, search_sorted, shape, .queries = k->queries, .items = items,
                      .query_bound = k->query_bound, .splits = k->splits,
                      .capacity = (uint32_t)capacity);
}

static jp_status search_segments(jpi_plan *plan, const jp_search_args *args,
                                 const jpi_queries_group *q) {
    if (!args->segments || !args->query_segments)
        return jpi_fail(JP_ERROR_MISSING, "%s is missing; segments and query_segments go together",
                        args->segments ? "query_segments" : "segments");
    if (args->segments->count != args->query_segments->count)
        return jpi_fail(JP_ERROR_COUNT,
                        "segments.count is %" PRId64 ", but query_segments.count is %" PRId64,
                        args->segments->count, args->query_segments->count);
    jpi_segments keys, queries;
    JPI_TRY(jpi_add_segments(plan, args->segments, args->n, &keys));
    jp_status status = jpi_add_segments(plan, args->query_segments, args->query_count, &queries);
    if (status)
        return jpi_fail(status, "query_%s", jp_last_error());
    JPI_TRY(jpi_check_overlaps(plan));

    jpi_segmented_search_kernel k = {*q,
                                     keys.group,
                                     .query_segments_count = queries.group.segments_count,
                                     .query_length = queries.group.segments_length,
                                     .query_segments_count_device =
                                         queries.group.segments_count_device,
                                     .query_offsets = queries.group.segments_offsets,
                                     .query_inner = queries.group.segments_inner,
                                     .key_bound = args->n,
                                     .query_bound = args->query_count};
    JPI_TRY(jpi_map_segments("query_segments", &queries, args->query_count, &k.map));
    k.queries.Index = args->n > INT64_C(1) << 31 ? JP_U64 : JP_U32;
    jpi_shape shape = {jpi_divide_up(args->query_count, FEW_THREADS), FEW_THREADS,
                       .any_alignment = true};
    return JPI_LAUNCH_WITH(plan, segmented_search, shape, &k);
}

static jp_status add_operands(jpi_plan *plan, jp_search_args *args, jpi_queries_group *q) {
    JPI_TRY(jpi_item_count(plan, &q->n_device, &args->n, &args->n_device));
    JPI_TRY(jpi_count(plan, "query_count", &args->query_count));
    JPI_TRY(jpi_input(plan, &q->query_count_device, "query_count_device", &args->query_count_device,
                      1, JPI_OPTIONAL | JPI_INDEX));
    unsigned read = args->segments ? JPI_SEGMENTED : 0;
    int64_t length = args->segments ? args->segments->length : 0;
    JPI_TRY(jpi_input(plan, &q->keys, "keys", &args->keys, args->n, read));
    JPI_TRY(jpi_input(plan, &q->queries, "queries", &args->queries, args->query_count,
                      read | JPI_WIDE));
    if (!jpi_same_type(args->keys.type, args->queries.type))
        return jpi_fail(JP_ERROR_TYPE, "queries has type %s, but keys has type %s",
                        args->queries.type->name, args->keys.type->name);
    if (!args->indices.kind)
        return jpi_fail(JP_ERROR_MISSING, "indices is missing");
    JPI_TRY(jpi_index_output(plan, &q->indices, "indices", &args->indices, args->query_count,
                             length > 0 ? jpi_min(length, args->n) : args->n, JPI_WIDE));
    jpi_order order = {args->keys.type, args->less, args->fields, .descending = args->descending};
    JPI_TRY(jpi_add_order(plan, &order));
    q->order = order.group;
    return JP_OK;
}

static jp_status search(jpi_plan *plan, jp_search_args *args) {
    jpi_search_kernel k = {.queries.upper = args->upper != 0, .items = 1};
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(add_operands(plan, args, &k.queries));
    if (args->segments || args->query_segments)
        return search_segments(plan, args, &k.queries);
    JPI_TRY(jpi_check_overlaps(plan));
    k.key_bound = args->n;
    k.query_bound = args->query_count;

    int64_t key_bytes = (int64_t)args->keys.type->size;
    search_knobs tuned = tune_search(plan, (jpi_workload){key_bytes, args->query_count});
    bool are_few = args->query_count <= jpi_two_to(tuned.few) || key_bytes > MAX_SMALL_KEY_BYTES;
    k.queries.Index = are_few || args->n > INT64_C(1) << 31 ? JP_U64 : JP_U32;
    if (are_few)
        return launch_search(plan, &k, args->query_count, FEW_THREADS, FEW_BLOCKS);
    return args->queries_sorted ? search_sorted(plan, &k, &tuned) : search_many(plan, &k, &tuned);
}

JPI_PRIMITIVE(search, search);
