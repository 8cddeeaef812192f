#include "primitives/order.h"

#include <jitprim/search.h>

enum { MAX_TREE_ITEM_BYTES = 128, MAX_SORTED_ITEM_BYTES = 16 };

/* Up to this many queries, each gets a thread of its own, and their order is not worth a launch. */
enum { FEW_QUERIES_LOG2 = 18 };

typedef struct splitting {
    int64_t spacing; /* 0: all queries are answered */
    void *splits;
} splitting;

/* A tree is worth as many nodes as its block has queries. */
static int tree_levels(const jpi_call *call, const jp_search_args *args, int64_t block_queries) {
    int64_t size = (int64_t)args->keys.type->size;
    int64_t room = jpi_min(jpi_tune(call, "search.tree_kib", 32) << 10,
                           call->context->device->max_shared_bytes);
    int levels = 0;
    while (size <= MAX_TREE_ITEM_BYTES && size << (levels + 1) <= room &&
           INT64_C(1) << levels <=
               jpi_min(args->n, block_queries * jpi_tune(call, "search.nodes", 1)))
        levels++;
    return levels;
}

static jp_status search_any(jpi_call *call, jp_search_args *args, int64_t count, bool are_few,
                            splitting split) {
    int size = (int)args->keys.type->size;
    int threads = are_few || size > 16 ? jpi_tune(call, "search.few_threads", 128)
                                       : jpi_tune(call, "search.threads", 512);
    int items = are_few || size > 16 ? 1 : jpi_tune(call, "search.items", size > 8 ? 2 : 4);
    jpi_constant(call, "items", items);
    jpi_constant(call, "splitting", split.spacing != 0);

    int64_t resident = (int64_t)call->context->device->multiprocessors *
                       jpi_divide_up(jpi_tune(call, "search.resident", 1536), threads);
    int64_t blocks = jpi_min(jpi_divide_up(count, (int64_t)threads * items), resident);
    int levels = tree_levels(call, args, jpi_divide_up(count, jpi_max(blocks, 1)));
    jpi_shape shape = {blocks, threads, levels ? size << levels : 0};
    return JPI_LAUNCH(call, "search", shape, &args->n, &args->query_count, &levels, &split.spacing,
                      &split.splits);
}

static jp_status search_sorted(jpi_call *call, jp_search_args *args) {
    int size = (int)args->keys.type->size;
    int threads = jpi_tune(call, "search.sorted_threads", 256);
    int items = jpi_tune(call, "search.sorted_items", size <= 4 ? 8 : 4);
    splitting split = {(int64_t)threads * items};
    int64_t tiles = jpi_divide_up(args->query_count, split.spacing);
    JPI_TRY(jpi_scratch(call, (uint64_t)(tiles + 1) * sizeof(int64_t), &split.splits));
    JPI_TRY(search_any(call, args, tiles + 1, true, split));

    int capacity = threads * items * jpi_tune(call, "search.window", 9) / 4;
    jpi_constant(call, "items", items);
    jpi_shape shape = {tiles, threads, capacity * size, .early = true};
    return JPI_LAUNCH(call, "search_sorted", shape, &args->query_count, &capacity, &split.splits);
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
    jpi_order order = {args->keys.type, args->less, .descending = args->descending};
    JPI_TRY(jpi_add_order(call, &order));
    JPI_TRY(jpi_check_overlaps(call));
    jpi_constant(call, "upper", args->upper != 0);
    jpi_type(call, "Index", args->n <= INT64_C(1) << 31 ? JP_U32 : JP_U64);

    bool are_few = args->query_count <= INT64_C(1)
                                            << jpi_tune(call, "search.few", FEW_QUERIES_LOG2);
    if (args->queries_sorted && !are_few && args->keys.type->size <= MAX_SORTED_ITEM_BYTES)
        return search_sorted(call, args);
    return search_any(call, args, args->query_count, are_few, (splitting){0});
}

JPI_REHEARSED_PRIMITIVE(search, search);
