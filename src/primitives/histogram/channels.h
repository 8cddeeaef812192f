/* The channels of jp_histogram: their checks, and the views that kernels_src/device/histogram/channels.cuh
 * expects. */
#ifndef JPI_CHANNELS_H
#define JPI_CHANNELS_H

#include "runtime/primitive.h"

#include <jitprim/device/histogram/channels.h>
#include <jitprim/histogram.h>

enum { JPI_EDGE_TREE_BYTES = 16 << 10 }; /* the shared memory for the edges of all channels */

typedef struct jpi_channels {
    int count;                      /* of samples in a pixel */
    jp_channel of[JP_MAX_CHANNELS]; /* with no bins if it is skipped */
    jpi_channels_group group;
} jpi_channels;

/* Takes the channels from whichever form the arguments have. */
jp_status jpi_read_channels(const jp_histogram_args *args, jpi_channels *channels);

/* Checks and adds `out`, `lower`, `upper` and `edges` of all JP_MAX_CHANNELS. */
jp_status jpi_add_channels(jpi_plan *plan, const jp_histogram_args *args, jpi_channels *channels);

/* Refuses a view that holds neither integers nor reals. One left zero passes. */
jp_status jpi_check_real(const char *name, const jp_view *view);

/* The levels of the search tree of a channel's inner edges, where so many channels share a block. */
int jpi_edge_tree_levels(const jp_channel *channel, int channel_count);

/* Plans a checked call that has weights. */
jp_status jpi_sum_weights(jpi_plan *plan, const jp_histogram_args *args,
                          const jpi_channels *channels, jpi_ref n_device, jpi_ref in);

#endif
