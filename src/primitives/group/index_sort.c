/* Sorts the items of a jp_reduce_by_index by the high bits of their indices, with a nested jp_sort. */
#include "primitives/group/by_index.h"

#include <jitprim/device/group/by_index/narrow_indices.h>
#include <jitprim/device/group/by_index/window_starts.h>

enum { THREADS = 256 };

static jp_status narrow_indices(jpi_plan *plan, const jpi_by_index *call, jp_view *keys) {
    const jp_reduce_by_index_args *args = call->args;
    jpi_packs_group packs = {jpi_min(4, 16 / (int64_t)args->indices.type->size), 2};
    void *narrowed = jpi_scratch(plan, args->n, call->word->size);
    *keys = JP_ARRAY(call->word, narrowed);
    jpi_shape shape = {args->n / (THREADS * packs.pack * packs.loads) + 1, THREADS};
    return JPI_LAUNCH(plan, narrow_indices, shape, .n_device = call->n_device,
                      .bins_device = call->bins_device, .indices = call->indices, .packs = packs,
                      .Word = call->word, .bound = args->n, .bins = args->bins, .keys = narrowed,
                      .drop_outside = args->drop_outside != 0);
}

jp_status jpi_sort_indices(jpi_plan *plan, const jpi_by_index *call, jpi_index_sort *sort) {
    const jp_reduce_by_index_args *args = call->args;
    /* Whoever folds a window tests its indices, but a single bin's are not looked at again. So bad
     * indices then need a key of their own, as do those that would change on their way to a word. */
    bool are_single_bins = sort->window_bits == 0;
    int bits = jpi_ceil_log2(args->bins + are_single_bins);
    sort->mask = (UINT64_C(1) << bits) - 1;
    sort->is_checked = are_single_bins || args->indices.type->size != call->word->size;
    jp_view keys = args->indices;
    if (sort->is_checked)
        JPI_TRY(narrow_indices(plan, call, &keys));
    JPI_TRY(jpi_scratch_array(plan, &sort->keys, keys.type, args->n, 0));
    sort->starts = jpi_scratch(plan, sort->windows + 1, call->word->size);
    JPI_TRY(jpi_nest_plan(
        plan, JP_ARGS(sort, .keys = keys, .keys_out = JP_ARRAY(keys.type, sort->keys->data),
                      .values = sort->values_out.kind ? args->values : (jp_view){0},
                      .values_out = sort->values_out, .indices = sort->positions_out, .n = args->n,
                      .n_device = args->n_device, .bits = JP_BITS(sort->window_bits, bits))));
    jpi_shape shape = {sort->windows / THREADS + 1, THREADS, .any_alignment = true};
    return JPI_LAUNCH(plan, window_starts, shape, .n_device = call->n_device, .Word = call->word,
                      .bound = args->n, .windows = sort->windows,
                      .order = {sort->mask, sort->window_bits}, .keys = (void *)sort->keys->data,
                      .starts = sort->starts);
}
