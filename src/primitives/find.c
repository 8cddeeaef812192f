#include "runtime/primitive.h"

#include <jitprim/search.h>

static jp_status launch(jpi_call *call, int64_t n) {
    int widest, pack = jpi_pack_items(call, NULL, &widest);
    int threads = jpi_tune(call, "find.threads", widest > 32 ? 128 : 512);
    int loads = jpi_tune(call, "find.loads", (int)jpi_max(1, jpi_min(4, 64 / (pack * widest))));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);

    /* A block that started late would have to search its tiles alone, so all must fit at once. */
    int64_t resident =
        (int64_t)call->context->device->multiprocessors * jpi_tune(call, "find.blocks", 2);
    int64_t blocks =
        jpi_max(1, jpi_min(jpi_divide_up(n, (int64_t)threads * loads * pack), resident));
    void *state = NULL;
    if (blocks > 1)
        JPI_TRY(jpi_state(call, jpi_state_bytes(blocks + 1, sizeof(int64_t)), 1, &state));
    return JPI_LAUNCH(call, "find", ((jpi_shape){blocks, threads}), &n, &state);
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
    return launch(call, args->n);
}

JPI_PRIMITIVE(find, find);
