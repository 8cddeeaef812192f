/* jp_reduce_by_index in shared memory; kernels_src/device/group/by_index/fold_bins.cu says how. */
#include "primitives/group/by_index.h"

#include <jitprim/device/group/by_index/fold_bins.h>
#include <jitprim/device/group/by_index/merge_bins.h>
#include <limits.h>

enum {
    MAX_WARP_BYTES = 16 << 10,    /* of a window that is made wider */
    RESERVED_SHARED_BYTES = 1024, /* that the driver takes for each block */
    MERGE_THREADS = 256
};

JPI_KNOBS_BY(bins, (one_window, windows), {
    int warps, blocks; /* the most in a block, and on a multiprocessor */
    int bytes;         /* that a thread loads at once */
    int window_bits;   /* log2 of a warp's bins, for accumulators of up to 8 bytes */
    int wider_bits;    /* what a window may add to that */
});

/* A window is made a little wider where that spares a pass of the sort, or all of it. */
int jpi_window_bits(const jpi_plan *plan, const jp_type *acc, int64_t bins) {
    bins_knobs tuned = tune_bins(plan, (jpi_workload){(int64_t)acc->size});
    int usual =
        (int)jpi_max(5, tuned.window_bits - jpi_max(0, jpi_ceil_log2((int64_t)acc->size) - 3));
    int in_last_pass = (int)jpi_max(0, jpi_ceil_log2(bins) - usual) % CHAR_BIT;
    bool widens =
        in_last_pass <= tuned.wider_bits && acc->size << (usual + in_last_pass) <= MAX_WARP_BYTES;
    return widens ? usual + in_last_pass : usual;
}

static int choose_window_bits(const jpi_plan *plan, const jpi_by_index *call) {
    return jpi_window_bits(plan, call->folding.Acc, call->args->bins);
}

/* Partials take scratch for each bin, and time for each window. */
bool jpi_suits_shared_bins(const jpi_plan *plan, const jpi_by_index *call) {
    const jp_reduce_by_index_args *args = call->args;
    return args->width == 1 && call->folding.Acc->size <= JPI_MAX_BINNED_BYTES &&
           jpi_ceil_log2(args->bins) <=
               jpi_max(choose_window_bits(plan, call), jpi_ceil_log2(args->n));
}

static bool has_flags(const jpi_by_index *call) {
    return !jpi_as_operator(call->args->op) || !(jpi_class_of(call->folding.Acc) & JPI_ORDERED);
}

static jp_status sort_by_window(jpi_plan *plan, const jpi_by_index *call, jpi_fold_bins_kernel *k) {
    const jp_type *type = call->args->values.type;
    JPI_TRY(jpi_scratch_array(plan, &k->values, type, call->args->n, 0));
    jpi_index_sort sort = {(int)k->window_bits, k->windows.count, JP_ARRAY(type, k->values->data)};
    JPI_TRY(jpi_sort_indices(plan, call, &sort));
    k->indices = sort.keys;
    k->windows.starts = sort.starts;
    k->sorted_mask = sort.mask;
    k->drop_outside |= sort.is_checked;
    return JP_OK;
}

/* Sets the tiling of `k`, and gives its shape. */
static jpi_shape tile(const jpi_plan *plan, const jpi_by_index *call, jpi_fold_bins_kernel *k) {
    const jp_type *acc = call->folding.Acc;
    int variant =
        k->windows.count == 1 ? JPI_VARIANT(bins, one_window) : JPI_VARIANT(bins, windows);
    bins_knobs tuned = tune_bins(plan, (jpi_workload){(int64_t)acc->size, .variant = variant});
    int64_t warp_bytes = jpi_warp_bins_bytes((int)k->window_bits, acc->size, has_flags(call));
    int64_t room = jpi_max_shared_bytes(plan) + RESERVED_SHARED_BYTES;
    int64_t warps =
        jpi_max(1, jpi_min(tuned.warps, (room / 2 - RESERVED_SHARED_BYTES) / warp_bytes));
    k->resident_blocks = jpi_min(tuned.blocks, room / (warps * warp_bytes + RESERVED_SHARED_BYTES));
    int64_t index_bytes = (int64_t)jpi_type_of(k->indices)->size;
    int64_t value_bytes = (int64_t)jpi_type_of(k->values)->size;
    /* A narrow value takes a register, and another on its way to the accumulator's type. */
    int64_t held_bytes = jpi_max(value_bytes < 4 ? 8 : value_bytes, (int64_t)acc->size);
    k->rows = jpi_loads_for(tuned.bytes, (int)(jpi_max(4, index_bytes) + held_bytes), 16);
    k->windows.blocks = jpi_max(1, jpi_min(jpi_multiprocessors(plan) * k->resident_blocks,
                                           jpi_divide_up(k->bound, 32 * warps * k->rows)));
    return (jpi_shape){k->windows.blocks, 32 * warps, warps * warp_bytes, .any_alignment = true};
}

static jp_status merge(jpi_plan *plan, const jpi_by_index *call, const jpi_fold_bins_kernel *k) {
    int team = k->windows.count == 1 ? 32 : 1;
    jpi_shape shape = {
        jpi_min(jpi_divide_up(k->bins * team, MERGE_THREADS), 32 * jpi_multiprocessors(plan)),
        MERGE_THREADS, .any_alignment = true};
    return JPI_LAUNCH(plan, merge_bins, shape, .n_device = call->n_device,
                      .bins_device = call->bins_device, .folding = call->folding,
                      .results = call->results, .Word = call->word, .bound = k->bound,
                      .bins = k->bins, .windows = k->windows, .window_bits = (int)k->window_bits,
                      .team = team, .require_results = call->args->require_results != 0);
}

jp_status jpi_fold_in_shared_bins(jpi_plan *plan, const jpi_by_index *call) {
    const jp_reduce_by_index_args *args = call->args;
    jpi_fold_bins_kernel k = {.n_device = call->n_device,
                              .bins_device = call->bins_device,
                              .indices = call->indices,
                              .values = call->values,
                              .folding = call->folding,
                              .Word = call->word,
                              .window_bits = choose_window_bits(plan, call),
                              .bound = args->n,
                              .bins = args->bins,
                              .drop_outside = args->drop_outside != 0};
    k.windows.count = jpi_max(1, jpi_divide_up(args->bins, INT64_C(1) << k.window_bits));
    if (k.windows.count > 1)
        JPI_TRY(sort_by_window(plan, call, &k));
    jpi_shape shape = tile(plan, call, &k);
    int64_t partials = (k.windows.blocks + k.windows.count - 1) << k.window_bits;
    k.windows.partials.folds = jpi_scratch(plan, partials, call->folding.Acc->size);
    k.windows.partials.filled = jpi_scratch(plan, partials, has_flags(call));
    JPI_TRY(JPI_LAUNCH_WITH(plan, fold_bins, shape, &k));
    return merge(plan, call, &k);
}
