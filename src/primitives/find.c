#include "runtime/primitive.h"

#include <jitprim/search.h>

typedef struct tuning {
    int threads, pack, loads;
    int resident_blocks;
    bool is_lone; /* one block does it all, in one launch */
} tuning;

/* A small input is spread over more blocks with one load each, unless one block can take it. */
static tuning tuning_for(const jpi_call *call, int64_t n) {
    int widest, pack = jpi_pack_items(call, NULL, &widest);
    bool is_lone = n <= (int64_t)pack << jpi_tune(call, "find.lone", 11);
    bool is_small = n <= (int64_t)pack << jpi_tune(call, "find.small", 16);
    int loads = is_small && !is_lone ? 1 : (int)jpi_max(1, jpi_min(4, 64 / (pack * widest)));
    return (tuning){jpi_tune(call, "find.threads", widest > 32 ? 128 : 512), pack,
                    jpi_tune(call, "find.loads", loads), jpi_tune(call, "find.blocks", 2), is_lone};
}

static jp_status launch_end(jpi_call *call, void *least, int is_last) {
    return JPI_LAUNCH(call, "find_ends", ((jpi_shape){1, 32}), &least, &is_last);
}

static jp_status launch(jpi_call *call, int64_t n, const jp_view *index) {
    tuning tuned = tuning_for(call, n);
    bool is_lone = tuned.is_lone;
    jpi_type(call, "Word", index->type->size == 4 ? JP_U32 : JP_U64);

    /* Blocks meet in the index itself if that is plain memory. */
    bool uses_scratch = !is_lone && index->kind != JP_VIEW_ARRAY;
    void *least = is_lone ? NULL : (void *)index->data;
    if (uses_scratch)
        JPI_TRY(jpi_scratch(call, index->type->size, &least));
    if (!is_lone)
        JPI_TRY(launch_end(call, least, false));

    /* A block that started late would have to search its tiles alone, so all must fit at once. */
    int64_t resident = (int64_t)call->context->device->multiprocessors * tuned.resident_blocks;
    int64_t tiles = jpi_divide_up(n, (int64_t)tuned.threads * tuned.loads * tuned.pack);
    jpi_constant(call, "pack", tuned.pack);
    jpi_constant(call, "loads", tuned.loads);
    jpi_shape shape = {is_lone ? 1 : jpi_min(tiles, resident), tuned.threads, .early = !is_lone};
    JPI_TRY(JPI_LAUNCH(call, "find", shape, &n, &least));
    return uses_scratch ? launch_end(call, least, true) : JP_OK;
}

static jp_status find(jpi_call *call, jp_find_args *args) {
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_input(call, "in", &args->in, args->n, JPI_WIDE));
    if (!args->index.kind)
        return jpi_fail(JP_ERROR_MISSING, "index is missing");
    JPI_TRY(jpi_index_output(call, "index", &args->index, 1, args->n - 1, 0));
    if (!args->where && jpi_class_of(args->in.type) == JPI_STRUCT)
        return jpi_fail(JP_ERROR_MISSING, "where is missing, and type %s has no zero",
                        args->in.type->name);
    JPI_TRY(
        jpi_predicate(call, "where", args->where, args->in.type, args->n, JPI_WIDE | JPI_OPTIONAL));
    JPI_TRY(jpi_check_overlaps(call));
    return launch(call, args->n, &args->index);
}

JPI_REHEARSED_PRIMITIVE(find, find);
