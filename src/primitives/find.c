#include "runtime/primitive.h"

#include <jitprim/search.h>

JPI_KNOBS(find, {
    int threads;
    int bytes;  /* that a thread loads at once */
    int blocks; /* that fit a multiprocessor */
    int small;  /* up to 2^small packs are spread over more blocks, with one load each */
    int lone;   /* up to 2^lone packs, one block does it all in one launch */
});

static jp_status launch_end(jpi_call *call, void *least, int is_last) {
    return JPI_LAUNCH(call, "find_ends", ((jpi_shape){1, 32}), &least, &is_last);
}

static jp_status launch(jpi_call *call, int64_t n, const jp_view *index) {
    int widest, pack = jpi_pack_items(call, NULL, &widest);
    find_knobs tuned = tune_find(call, (jpi_workload){widest, n});
    bool is_lone = n <= pack * jpi_two_to(tuned.lone),
         is_small = n <= pack * jpi_two_to(tuned.small);
    int loads = is_small && !is_lone ? 1 : jpi_loads_for(tuned.bytes, pack * widest, 4);
    jpi_type(call, "Word", index->type->size == 4 ? JP_U32 : JP_U64);

    /* Blocks meet in the index itself if that is plain memory. */
    bool uses_scratch = !is_lone && index->kind != JP_VIEW_ARRAY;
    void *least = is_lone ? NULL : (void *)index->data;
    if (uses_scratch)
        JPI_TRY(jpi_scratch(call, index->type->size, &least));
    if (!is_lone)
        JPI_TRY(launch_end(call, least, false));

    /* A block that started late would have to search its tiles alone, so all must fit at once. */
    int64_t resident = (int64_t)call->context->device->multiprocessors * tuned.blocks;
    int64_t tiles = jpi_divide_up(n, (int64_t)tuned.threads * loads * pack);
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);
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
