#include "primitives/engines.h"

#include <jitprim/copy.h>

enum { WEIGH_ITEMS = 8 };

/* These two are as in kernels_src/device/ranges.cuh. */
enum { GROUP_RANGES = 32 };

typedef struct counts {
    int64_t ranges, in, out;
} counts;

JPI_KNOBS(copy, {
    int weigh_threads, threads, loads;
    int blocks;                   /* that fit a multiprocessor */
    int overhead;                 /* the weight of an empty range */
    int shortest, longest, piece; /* of a warp's stretch, and what it copies of one at once */
});

/* The tables weigh bytes and the kernels items. One that moves alone costs a lane a whole vector. */
static copy_knobs tuning_for(const jpi_call *call, int item_bytes, int64_t n, bool as_bytes) {
    enum { VECTOR_BYTES = 16 };
    int unit = as_bytes ? item_bytes : (int)jpi_max(item_bytes, VECTOR_BYTES);
    copy_knobs tuned = tune_copy(call, (jpi_workload){item_bytes, n, as_bytes ? "bytes" : "items"});
    tuned.overhead = (int)jpi_divide_up(tuned.overhead, unit);
    tuned.shortest = (int)jpi_divide_up(tuned.shortest, unit);
    tuned.longest = (int)jpi_divide_up(tuned.longest, unit);
    tuned.piece = (int)jpi_divide_up(tuned.piece, unit);
    return tuned;
}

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

static jp_status weigh(jpi_call *call, const copy_knobs *tuned, counts *sizes, void **ends) {
    int64_t tiles = jpi_divide_up(sizes->ranges, (int64_t)tuned->weigh_threads * WEIGH_ITEMS);
    int64_t groups = jpi_divide_up(sizes->ranges, GROUP_RANGES);
    void *state;
    JPI_TRY(jpi_scratch(call, (uint64_t)groups * sizeof(uint64_t), ends));
    JPI_TRY(jpi_look_back_state(call, tiles, sizeof(uint64_t), &state));
    jpi_constant(call, "items", WEIGH_ITEMS);
    jpi_shape shape = {tiles, tuned->weigh_threads};
    return JPI_LAUNCH(call, "copy_weigh", shape, sizes, ends, &state);
}

static bool is_memory_of(const jp_view *view, const jp_type *type) {
    return !view->kind || (view->kind == JP_VIEW_ARRAY && jpi_same_type(view->type, type));
}

static jp_status launch(jpi_call *call, const jp_copy_batched_args *args, const jp_type *item) {
    bool as_bytes = is_memory_of(&args->in, item) && is_memory_of(&args->out, item);
    copy_knobs tuned = tuning_for(call, (int)item->size, args->n, as_bytes);
    counts sizes = {args->n, args->in_count, args->out_count};
    void *ends;
    jpi_type(call, "Item", item);
    jpi_constant(call, "overhead", tuned.overhead);
    JPI_TRY(weigh(call, &tuned, &sizes, &ends));

    jpi_constant(call, "as_bytes", as_bytes);
    jpi_constant(call, "loads", tuned.loads);
    jpi_constant(call, "resident_blocks", tuned.blocks);
    int64_t blocks = (int64_t)call->context->device->multiprocessors * tuned.blocks;
    jpi_shape shape = {args->n ? blocks : 0, tuned.threads, .early = true};
    return JPI_LAUNCH(call, "copy_batched", shape, &sizes, &ends, &tuned.shortest, &tuned.longest,
                      &tuned.piece);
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
