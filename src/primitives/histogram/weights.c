/* jp_histogram with weights: for each channel, the bin of each sample and a jp_reduce_by_index. */
#include "primitives/histogram/channels.h"

#include <jitprim/device/histogram/histogram_bins.h>
#include <jitprim/group.h>

enum { THREADS = 256, BLOCKS_EACH = 8, BLOCK_SAMPLES = 8 * THREADS };

static jp_status find_bins(jpi_plan *plan, const jpi_channels *channels,
                           jpi_histogram_bins_kernel *k) {
    const jpi_channels_group *g = &channels->group;
    const jpi_ref views[][3] = {{g->lower0, g->upper0, g->edges0},
                                {g->lower1, g->upper1, g->edges1},
                                {g->lower2, g->upper2, g->edges2},
                                {g->lower3, g->upper3, g->edges3}};
    const jp_channel *channel = &channels->of[k->channel];
    k->lower = views[k->channel][0];
    k->upper = views[k->channel][1];
    k->edges = views[k->channel][2];
    k->bins = (uint32_t)channel->bins;
    k->tree_levels = jpi_edge_tree_levels(channel, 1);
    jpi_shape shape = {jpi_min(jpi_divide_up(jpi_max(k->bound, channel->bins), BLOCK_SAMPLES),
                               jpi_multiprocessors(plan) * BLOCKS_EACH),
                       THREADS, k->edges ? (int64_t)channel->edges.type->size << k->tree_levels : 0,
                       .any_alignment = true};
    return JPI_LAUNCH_WITH(plan, histogram_bins, shape, k);
}

jp_status jpi_sum_weights(jpi_plan *plan, const jp_histogram_args *args,
                          const jpi_channels *channels, jpi_ref n_device, jpi_ref in) {
    jpi_histogram_bins_kernel k = {.n_device = n_device,
                                   .in = in,
                                   .closed = args->closed != 0,
                                   .bound = args->n,
                                   .width = args->width,
                                   .pitch = args->pitch,
                                   .found = jpi_scratch(plan, args->n, sizeof(uint32_t)),
                                   .channel_count = channels->count};
    for (; k.channel < channels->count; k.channel++) {
        const jp_channel *channel = &channels->of[k.channel];
        if (!channel->bins)
            continue;
        JPI_TRY(find_bins(plan, channels, &k));
        JPI_TRY(
            jpi_nest_plan(plan, JP_ARGS(reduce_by_index, .indices = JP_ARRAY(JP_U32, k.found),
                                        .values = args->weights, .out = channel->out, .n = args->n,
                                        .n_device = args->n_device, .bins = channel->bins,
                                        .op = JP_SUM, .drop_outside = 1)));
    }
    return JP_OK;
}
