#include "primitives/order.h"

#include <jitprim/search.h>

enum {
    MAX_SMALL_KEY_BYTES = 16, /* larger keys get none of the paths for many queries */
    MAX_TREE_BYTES = 128 << 10
};

JPI_KNOBS(search, {
    int few; /* up to 2^few queries each has a thread, and a second launch does not pay */
    int threads, items, sample_bytes; /* for more, in any order */
    int sorted_threads, sorted_items;
});

/* Its twin is KeySamples in kernels_src/device/queries.cuh. */
typedef struct key_samples {
    void *keys;
    int bits;
} key_samples;

/* One launch of kernels_src/device/search.cu. */
typedef struct pass {
    int64_t count; /* of the queries that it answers */
    int threads, items, blocks_per_multiprocessor;
    key_samples samples;
    int64_t spacing; /* of those queries, with `splits`; else 0 */
    void *splits;
} pass;

static pass few_queries(int64_t count) {
    return (pass){count, 128, 1, 12};
}

/* A tree is worth as many nodes as its block has queries. */
static int tree_levels(const jpi_call *call, const jp_search_args *args, int64_t block_queries) {
    int64_t size = (int64_t)args->keys.type->size;
    int64_t room = jpi_min(MAX_TREE_BYTES, call->context->device->max_shared_bytes);
    int levels = 0;
    while (size <= JPI_MAX_SMALL_ITEM_BYTES && size << (levels + 1) <= room &&
           INT64_C(1) << levels <= jpi_min(args->n, block_queries))
        levels++;
    return levels;
}

static jp_status launch_pass(jpi_call *call, jp_search_args *args, pass run) {
    int64_t resident =
        (int64_t)call->context->device->multiprocessors * run.blocks_per_multiprocessor;
    int64_t blocks = jpi_min(jpi_divide_up(run.count, (int64_t)run.threads * run.items), resident);
    int levels = tree_levels(call, args, jpi_divide_up(run.count, jpi_max(blocks, 1)));
    jpi_constant(call, "items", run.items);
    /* Big keys need all the registers that they can get. */
    bool is_small = args->keys.type->size <= sizeof(uint64_t);
    jpi_constant(call, "resident_blocks", is_small ? run.blocks_per_multiprocessor : 1);
    jpi_constant(call, "splitting", run.spacing != 0);
    jpi_shape shape = {blocks, run.threads, levels ? (int)args->keys.type->size << levels : 0};
    return JPI_LAUNCH(call, "search", shape, &args->n, &args->query_count, &run.samples, &levels,
                      &run.spacing, &run.splits);
}

/* Samples pay where the keys outgrow the L2 cache, and enough queries share them. */
static jp_status gather_samples(jpi_call *call, jp_search_args *args, key_samples *samples) {
    enum { THREADS = 256 };
    int64_t most = INT64_C(1) << samples->bits;
    if (args->n <= 2 * most || args->query_count <= most / 2)
        return JP_OK;
    JPI_TRY(jpi_scratch(call, (uint64_t)most * args->keys.type->size, &samples->keys));
    jpi_shape shape = {jpi_divide_up(most, THREADS), THREADS};
    return JPI_LAUNCH(call, "search_sample", shape, &args->n, samples);
}

static jp_status search_many(jpi_call *call, jp_search_args *args, const search_knobs *tuned) {
    int bits = 63 - __builtin_clzll((uint64_t)tuned->sample_bytes / args->keys.type->size | 1);
    pass run = {args->query_count, tuned->threads, tuned->items, 1, {.bits = bits}};
    JPI_TRY(gather_samples(call, args, &run.samples));
    return launch_pass(call, args, run);
}

static jp_status search_sorted(jpi_call *call, jp_search_args *args, const search_knobs *tuned) {
    int threads = tuned->sorted_threads, items = tuned->sorted_items;
    int64_t tiles = jpi_divide_up(args->query_count, (int64_t)threads * items);
    pass run = few_queries(tiles + 1);
    run.spacing = (int64_t)threads * items;
    JPI_TRY(jpi_scratch(call, (uint64_t)run.count * sizeof(int64_t), &run.splits));
    JPI_TRY(launch_pass(call, args, run));

    int capacity = 2 * threads * (items + 1);
    jpi_constant(call, "items", items);
    jpi_shape shape = {tiles, threads, capacity * (int)args->keys.type->size, .early = true};
    return JPI_LAUNCH(call, "search_sorted", shape, &args->query_count, &capacity, &run.splits);
}

static jp_status launch(jpi_call *call, jp_search_args *args) {
    search_knobs tuned =
        tune_search(call, (jpi_workload){(int64_t)args->keys.type->size, args->query_count});
    bool is_plain =
        args->query_count <= jpi_two_to(tuned.few) || args->keys.type->size > MAX_SMALL_KEY_BYTES;
    /* jp_prepare lowers both counts together, so few queries have one kernel for any n. */
    jpi_type(call, "Index", is_plain || args->n > INT64_C(1) << 31 ? JP_U64 : JP_U32);
    jpi_constant(call, "is_sampled", !is_plain && !args->queries_sorted);
    if (is_plain)
        return launch_pass(call, args, few_queries(args->query_count));
    return args->queries_sorted ? search_sorted(call, args, &tuned)
                                : search_many(call, args, &tuned);
}

static jp_status search(jpi_call *call, jp_search_args *args) {
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_count(call, "query_count", &args->query_count));
    JPI_TRY(jpi_input(call, "query_count_device", &args->query_count_device, 1,
                      JPI_OPTIONAL | JPI_INDEX));
    JPI_TRY(jpi_input(call, "keys", &args->keys, args->n, 0));
    JPI_TRY(jpi_input(call, "queries", &args->queries, args->query_count, JPI_WIDE));
    if (!jpi_same_type(args->keys.type, args->queries.type))
        return jpi_fail(JP_ERROR_TYPE, "queries has type %s, but keys has type %s",
                        args->queries.type->name, args->keys.type->name);
    if (!args->indices.kind)
        return jpi_fail(JP_ERROR_MISSING, "indices is missing");
    JPI_TRY(
        jpi_index_output(call, "indices", &args->indices, args->query_count, args->n, JPI_WIDE));
    jpi_order order = {args->keys.type, args->less, args->fields, .descending = args->descending};
    JPI_TRY(jpi_add_order(call, &order));
    JPI_TRY(jpi_check_overlaps(call));
    jpi_constant(call, "upper", args->upper != 0);
    return launch(call, args);
}

JPI_REHEARSED_PRIMITIVE(search, search);
