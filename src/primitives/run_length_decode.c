#include "primitives/compaction.h"

#include <jitprim/runs.h>

enum { THREAD_STEPS = 32 }; /* in a tile of kernels_src/device/run_length_decode.cu */

JPI_KNOBS(decode, {
    int threads;
    int blocks; /* the most for each multiprocessor */
});

/* The capacity may be far more than is written, so the kernel shares out the tiles. */
static jpi_shape decode_shape(const jpi_call *call, int64_t runs, int64_t capacity) {
    decode_knobs tuned = tune_decode(call, (jpi_workload){.n = capacity});
    int threads = tuned.threads;
    int64_t block_steps = (int64_t)threads * THREAD_STEPS;
    int64_t needed = jpi_divide_up(runs, block_steps) + capacity / block_steps + 1;
    int64_t most = jpi_max(1, call->context->device->multiprocessors) * tuned.blocks;
    return (jpi_shape){jpi_min(needed, most), threads};
}

static jp_status add_items(jpi_call *call, const jp_run_length_decode_args *args) {
    JPI_TRY(jpi_input(call, "keys", &args->keys, args->n, JPI_OPTIONAL));
    JPI_TRY(jpi_picked_output(call, "keys_out", &args->keys_out, "keys", &args->keys,
                              args->n ? args->capacity : 0, JPI_AT_MOST));
    return jpi_index_output(call, "indices", &args->indices, args->n ? args->capacity : 0,
                            args->n - 1, JPI_AT_MOST);
}

static jp_status add_lengths(jpi_call *call, const jp_run_length_decode_args *args) {
    JPI_TRY(jpi_input(call, "lengths", &args->lengths, args->n, JPI_WIDE | JPI_INDEX));
    JPI_TRY(jpi_index_output(call, "count", &args->count, 1, args->capacity, 0));
    return jpi_index_output(call, "total", &args->total, 1, 0, 0);
}

static jp_status check_all(jpi_call *call, const jp_run_length_decode_args *args) {
    JPI_TRY(add_items(call, args));
    JPI_TRY(add_lengths(call, args));
    if (args->keys.kind && !args->keys_out.kind)
        return jpi_fail(JP_ERROR_MISSING, "keys_out is missing, and keys needs it");
    if (!args->keys_out.kind && !args->indices.kind && !args->count.kind && !args->total.kind)
        return jpi_fail(JP_ERROR_MISSING, "keys_out, indices, count and total are all missing");
    return jpi_check_overlaps(call);
}

static jp_status find_ends(jpi_call *call, const jp_run_length_decode_args *args,
                           const jp_view *ends) {
    JPI_TRY(add_lengths(call, args));
    JPI_TRY(jpi_output(call, "ends", ends, 0, JPI_WIDE | JPI_OPTIONAL));
    jpi_compaction plan = jpi_plan_compaction(call, args->n, JPI_PICKS_FEW, JP_U64, NULL);
    jpi_type(call, "Count", JP_U64); /* so that only the capacity chooses among kernels */
    int64_t capacity = args->capacity;
    JPI_TRY(jpi_look_back_state(call, plan.shape.blocks, sizeof(uint64_t), &plan.state));
    return JPI_LAUNCH(call, "run_ends", plan.shape, &plan.n, &plan.state, &capacity);
}

static jp_status write_items(jpi_call *call, const jp_run_length_decode_args *args,
                             const jp_view *ends) {
    JPI_TRY(add_items(call, args));
    JPI_TRY(jpi_input(call, "ends", ends, 0, 0));
    int64_t n = args->n;
    return JPI_LAUNCH(call, "run_length_decode", decode_shape(call, n, args->capacity), &n);
}

static jp_status decode(jpi_call *call, const jp_run_length_decode_args *args, jpi_mark start) {
    jpi_rewind(call, start);
    JPI_TRY(check_all(call, args));
    jpi_rewind(call, start);
    if (!args->keys_out.kind && !args->indices.kind)
        return find_ends(call, args, &(jp_view){0});

    const jp_type *end = jpi_count_type(args->capacity);
    void *scratch;
    JPI_TRY(jpi_scratch(call, (uint64_t)args->n * end->size, &scratch));
    JPI_TRY(find_ends(call, args, &JP_ARRAY(end, scratch)));
    jpi_rewind(call, start);
    return write_items(call, args, &JP_ARRAY(end, scratch));
}

static jp_status run_length_decode(jpi_call *call, jp_run_length_decode_args *args) {
    jp_run_length_decode_args lowered = *args;
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_count(call, "capacity", &lowered.capacity));
    lowered.n = args->n;
    jpi_mark start = jpi_set_mark(call);
    /* jp_prepare lowers both counts, but few runs may still come with the whole capacity. */
    if (lowered.capacity < args->capacity)
        JPI_TRY(decode(call, &lowered, start));
    return decode(call, args, start);
}

JPI_REHEARSED_PRIMITIVE(run_length_decode, run_length_decode);
