#include "primitives/engines.h"

#include <jitprim/copy.h>

/* See kernels_src/device/ranges.cuh. */
enum { GROUP_RANGES = 32 };

typedef struct counts {
    int64_t ranges, in, out;
} counts;

static jp_status add_starts(jpi_call *call, const char *name, const jp_view *starts, int64_t n,
                            const char *view_name, const jp_view *view) {
    JPI_TRY(jpi_input(call, name, starts, n, JPI_INDEX));
    if (!view->kind && starts->type->size != sizeof(uint64_t))
        return jpi_fail(JP_ERROR_TYPE, "%s has type %s, but without %s it holds 64-bit addresses",
                        name, starts->type->name, view_name);
    return JP_OK;
}

static jp_status check_view_count(jpi_call *call, const char *name, int64_t *count,
                                  const char *view_name, const jp_view *view) {
    JPI_TRY(jpi_count(call, name, count));
    if (*count && !view->kind)
        return jpi_fail(JP_ERROR_MISSING, "%s is set, but %s is missing", name, view_name);
    return JP_OK;
}

static jp_status weigh(jpi_call *call, counts *sizes, void **ends) {
    int threads = jpi_tune(call, "copy.weigh_threads", 512);
    int items = jpi_tune(call, "copy.weigh_items", 8);
    int64_t tiles = jpi_divide_up(sizes->ranges, (int64_t)threads * items);
    int64_t groups = jpi_divide_up(sizes->ranges, GROUP_RANGES);
    void *state;
    JPI_TRY(jpi_scratch(call, (uint64_t)groups * sizeof(uint64_t), ends));
    JPI_TRY(jpi_look_back_state(call, tiles, sizeof(uint64_t), &state));
    jpi_constant(call, "items", items);
    return JPI_LAUNCH(call, "copy_weigh", ((jpi_shape){tiles, threads}), sizes, ends, &state);
}

static bool is_memory_of(const jp_view *view, const jp_type *type) {
    return !view->kind || (view->kind == JP_VIEW_ARRAY && jpi_same_type(view->type, type));
}

static jp_status launch(jpi_call *call, const jp_copy_batched_args *args, const jp_type *item) {
    int size = (int)item->size;
    bool as_bytes = is_memory_of(&args->in, item) && is_memory_of(&args->out, item);
    counts sizes = {args->n, args->in_count, args->out_count};
    void *ends;
    jpi_type(call, "Item", item);
    jpi_constant(call, "overhead",
                 (int)jpi_divide_up(jpi_tune(call, "copy.overhead", 64), as_bytes ? size : 16));
    JPI_TRY(weigh(call, &sizes, &ends));

    int unit = as_bytes ? size : (int)jpi_max(size, 16);
    uint32_t shortest = (uint32_t)jpi_divide_up(jpi_tune(call, "copy.shortest", 512), unit);
    uint32_t longest = (uint32_t)jpi_divide_up(jpi_tune(call, "copy.longest", 32768), unit);
    uint32_t piece = (uint32_t)jpi_divide_up(jpi_tune(call, "copy.piece", 4096), unit);
    jpi_constant(call, "as_bytes", as_bytes);
    jpi_constant(call, "loads", jpi_tune(call, "copy.loads", as_bytes || size <= 16 ? 4 : 1));
    int resident = jpi_tune(call, "copy.blocks", 3);
    jpi_constant(call, "resident_blocks", resident);
    int64_t blocks = (int64_t)call->context->device->multiprocessors * resident *
                     jpi_tune(call, "copy.waves", 1);
    jpi_shape shape = {args->n ? blocks : 0, jpi_tune(call, "copy.threads", 256), .early = true};
    return JPI_LAUNCH(call, "copy_batched", shape, &sizes, &ends, &shortest, &longest, &piece);
}

static jp_status copy_batched(jpi_call *call, jp_copy_batched_args *args) {
    const unsigned flags = JPI_OPTIONAL | JPI_AT_MOST;
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(check_view_count(call, "in_count", &args->in_count, "in", &args->in));
    JPI_TRY(check_view_count(call, "out_count", &args->out_count, "out", &args->out));
    JPI_TRY(add_starts(call, "from", &args->from, args->n, "in", &args->in));
    JPI_TRY(add_starts(call, "to", &args->to, args->n, "out", &args->out));
    JPI_TRY(jpi_input(call, "lengths", &args->lengths, args->n, JPI_INDEX));
    /* Ranges may well move within one array. */
    JPI_TRY(jpi_input(call, "in", &args->in, args->in_count, flags | JPI_SEGMENTED | JPI_IN_PLACE));
    JPI_TRY(jpi_output(call, "out", &args->out, args->out_count, flags | JPI_IN_PLACE));
    if (args->in.kind && args->out.kind)
        JPI_TRY(jpi_check_conversion("in", args->in.type, "out", args->out.type));
    JPI_TRY(jpi_check_overlaps(call));
    return launch(call, args,
                  args->in.kind    ? args->in.type
                  : args->out.kind ? args->out.type
                                   : JP_U8);
}

JPI_REHEARSED_PRIMITIVE(copy_batched, copy_batched);
