#include "primitives/histogram/channels.h"

#include <inttypes.h>
#include <jitprim/device/histogram/histogram.h>
#include <jitprim/device/histogram/histogram_clear.h>
#include <jitprim/device/histogram/histogram_write.h>

enum {
    STATIC_SHARED_BYTES = 256,
    PASS_THREADS = 256, /* of the kernels that pass over the counters */
    PASS_BINS = 4 * PASS_THREADS
};

typedef struct layout {
    jpi_channel_layouts channels;
    int64_t all_bins;
    int shared_bytes;
    bool uses_scratch;
} layout;

/* See kernels_src/device/histogram/tally.cuh. */
typedef struct tally {
    uint32_t keys;
    int field_bits; /* 32: plain; 16 or 8: packed; 0: hashed */
    int copies, slot_bits;
    int64_t words;
} tally;

JPI_KNOBS_BY(histogram, (one, channels), {
    int threads, small_threads;
    int bytes;        /* that a thread loads at once */
    int small;        /* up to 2^small packs, blocks have small_threads and small tallies */
    int single_block; /* up to 2^single_block packs, one block does it all */
    int slot_bits;    /* of a hashed tally */
    int words;        /* if set, the most of any other */
});

typedef struct tuning {
    int threads, loads;
    int copies;        /* of the tally of bytes */
    int most_words;    /* of any tally but a hashed one */
    int slot_bits;     /* of a hashed one */
    int64_t most_keys; /* past these the tally is hashed, as it costs more to clear than to fill */
    bool is_single_block; /* one block does it all, in one launch */
} tuning;

/* A small input is spread over more blocks, each with a tally that is quick to clear and flush. */
static tuning tuning_for(const jpi_plan *plan, const jp_histogram_args *args, int channel_count,
                         int pack, int pack_bytes) {
    int64_t pack_pixels = pack / channel_count;
    histogram_knobs tuned =
        tune_histogram(plan, (jpi_workload){(int64_t)args->in.type->size, args->n,
                                            channel_count > 1 ? JPI_VARIANT(histogram, channels)
                                                              : JPI_VARIANT(histogram, one)});
    bool is_small = args->n <= pack_pixels * jpi_two_to(tuned.small);
    bool is_single_block = is_small && args->n <= pack_pixels * jpi_two_to(tuned.single_block);
    return (tuning){.threads = is_small ? tuned.small_threads : tuned.threads,
                    .loads = is_single_block ? 2
                             : is_small      ? 1
                                             : jpi_loads_for(tuned.bytes, pack_bytes, 4),
                    .copies = is_small ? 1 : 32,
                    .most_words = tuned.words ? tuned.words : INT32_MAX,
                    .slot_bits = tuned.slot_bits,
                    .most_keys = is_small ? 8192 : INT64_MAX,
                    .is_single_block = is_single_block};
}

/* Checks the rows, forgets them if they adjoin, and gives the samples up to the last one read. */
static jp_status check_rows(jpi_plan *plan, jp_histogram_args *args, int channel_count,
                            int64_t *samples) {
    if (args->width < 0)
        return jpi_fail(JP_ERROR_COUNT, "width is %" PRId64 "; it must not be negative",
                        args->width);
    if (args->pitch && !args->width)
        return jpi_fail(JP_ERROR_MISSING, "pitch is set, but width is missing");
    if (args->width && !args->pitch)
        return jpi_fail(JP_ERROR_MISSING, "width is set, but pitch is missing");
    if (args->pitch / channel_count < args->width || args->pitch < 0)
        return jpi_fail(JP_ERROR_INVALID,
                        "pitch is %" PRId64 ", too few samples for a width of %" PRId64 " pixels",
                        args->pitch, args->width);
    if (args->width && jpi_cover_both(plan, args->pitch == args->width * channel_count))
        args->width = args->pitch = 0;
    int64_t rows_before = args->width && args->n ? (args->n - 1) / args->width : 0;
    __int128 reach = (__int128)rows_before * args->pitch +
                     (__int128)(args->n - rows_before * args->width) * channel_count;
    if (reach > INT64_MAX)
        return jpi_fail(JP_ERROR_COUNT, "n and pitch lead past any memory");
    *samples = (int64_t)reach;
    return JP_OK;
}

/* An output that is a plain array is counted in directly, and any other in scratch. */
static void place_counters(jpi_plan *plan, const jpi_channels *channels, layout *laid) {
    for (int c = 0; c < channels->count; c++) {
        const jp_channel *channel = &channels->of[c];
        bool in_scratch = channel->bins && channel->out.kind != JP_VIEW_ARRAY;
        void *counters = in_scratch ? jpi_scratch(plan, channel->bins, channel->out.type->size)
                                    : (void *)channel->out.data;
        laid->channels.of[c] =
            (jpi_channel_layout){counters, (uint32_t)channel->bins, (uint32_t)(laid->all_bins + c)};
        laid->all_bins += channel->bins;
        laid->uses_scratch |= in_scratch;
    }
}

static bool has_edges(const jpi_channels *channels) {
    for (int c = 0; c < channels->count; c++)
        if (channels->of[c].edges.kind)
            return true;
    return false;
}

/* The fastest that fits in shared memory. */
static tally choose_tally(const jpi_plan *plan, const jpi_channels *channels, const jp_type *sample,
                          int64_t all_bins, const tuning *tuned) {
    int64_t bytes = jpi_max_shared_bytes(plan) - STATIC_SHARED_BYTES -
                    (has_edges(channels) ? JPI_EDGE_TREE_BYTES : 0);
    int64_t room = jpi_min(bytes / 4, tuned->most_words);
    if (sample->size == 1) {
        int keys = channels->count * JPI_BYTE_KEYS, copies = tuned->copies;
        while (copies > 1 && (int64_t)keys * copies > room)
            copies /= 2;
        return (tally){(uint32_t)keys, 32, copies, .words = (int64_t)keys * copies};
    }
    int64_t keys = all_bins + channels->count;
    for (int bits = 32; bits >= 8; bits /= 2)
        if (keys * bits <= room * 32 && all_bins <= tuned->most_keys)
            return (tally){(uint32_t)keys, bits, 1, .words = jpi_divide_up(keys * bits, 32)};
    return (tally){(uint32_t)keys, 0, 1, tuned->slot_bits, 2 << tuned->slot_bits};
}

/* The search trees of the inner edges follow the tally in shared memory. */
static void place_trees(const jpi_channels *channels, layout *laid) {
    for (int c = 0; c < channels->count; c++) {
        const jp_channel *channel = &channels->of[c];
        if (!channel->edges.kind)
            continue;
        int levels = jpi_edge_tree_levels(channel, channels->count),
            size = (int)channel->edges.type->size;
        laid->channels.of[c].tree_levels = levels;
        laid->channels.of[c].tree_offset = (uint32_t)laid->shared_bytes;
        laid->shared_bytes += (int)jpi_round_up(size << levels, 16);
    }
}

/* For the kernels that pass over the counters. */
static jpi_shape counters_shape(const jpi_plan *plan, const layout *laid) {
    return (jpi_shape){
        jpi_min(jpi_divide_up(laid->all_bins, PASS_BINS), 8 * jpi_multiprocessors(plan)),
        PASS_THREADS, .any_alignment = true};
}

static jp_status count(jpi_plan *plan, const jp_histogram_args *args, const jpi_channels *channels,
                       layout *laid, jpi_histogram_kernel *k) {
    /* A pack is whole pixels in whole vectors. */
    int widest, pack = jpi_pack_items(plan, NULL, &widest);
    pack = channels->count == 3 ? 3 * pack : (int)jpi_max(pack, channels->count);
    tuning tuned = tuning_for(plan, args, channels->count, pack,
                              pack * (int)jpi_max(widest, (int64_t)args->in.type->size));
    tally kept = choose_tally(plan, channels, args->in.type, laid->all_bins, &tuned);
    laid->shared_bytes = (int)jpi_round_up(4 * kept.words, 16);
    place_trees(channels, laid);

    k->packs = (jpi_packs_group){pack, tuned.loads};
    k->field_bits = kept.field_bits;
    k->copies = kept.copies;
    k->slot_bits = kept.slot_bits;
    k->keys = kept.keys;
    k->clears = tuned.is_single_block && laid->all_bins <= tuned.most_keys;
    k->layouts = laid->channels;
    if (!k->clears)
        JPI_TRY(JPI_LAUNCH(plan, histogram_clear, counters_shape(plan, laid),
                           .channels = k->channels, .layouts = k->layouts));

    int64_t tiles = jpi_divide_up(args->n, (int64_t)tuned.threads * (pack / channels->count));
    /* No block may count to 2^32. */
    int64_t blocks = jpi_max(jpi_min(tiles, jpi_multiprocessors(plan)), (args->n >> 31) + 1);
    bool misaligns_rows = args->width && jpi_cover_both(plan, args->pitch % (pack & -pack));
    jpi_shape shape = {k->clears ? 1 : blocks, tuned.threads, laid->shared_bytes,
                       .dependent_launch = !k->clears, .any_alignment = misaligns_rows};
    return JPI_LAUNCH_WITH(plan, histogram, shape, k);
}

static jp_status histogram(jpi_plan *plan, jp_histogram_args *args) {
    jpi_channels channels;
    jpi_ref n_device, in, weights;
    int64_t samples;
    JPI_TRY(jpi_read_channels(args, &channels));
    JPI_TRY(jpi_item_count(plan, &n_device, &args->n, &args->n_device));
    JPI_TRY(check_rows(plan, args, channels.count, &samples));
    JPI_TRY(
        jpi_input(plan, &in, "in", &args->in, samples, JPI_WIDE | (args->width ? JPI_AT_MOST : 0)));
    JPI_TRY(jpi_check_real("in", &args->in));
    JPI_TRY(jpi_input(plan, &weights, "weights", &args->weights, args->n, JPI_OPTIONAL));
    if (weights && jpi_class_of(args->weights.type) == JPI_STRUCT)
        return jpi_fail(JP_ERROR_TYPE, "weights has type %s; it must be a number",
                        args->weights.type->name);
    JPI_TRY(jpi_add_channels(plan, args, &channels));
    JPI_TRY(jpi_check_overlaps(plan));
    if (weights)
        return jpi_sum_weights(plan, args, &channels, n_device, in);

    jpi_histogram_kernel k = {.n_device = n_device,
                              .in = in,
                              .channels = channels.group,
                              .channel_count = channels.count,
                              .closed = args->closed != 0,
                              .has_rows = args->width != 0,
                              .bound = args->n,
                              .width = args->width,
                              .pitch = args->pitch};
    layout laid = {.all_bins = 0};
    place_counters(plan, &channels, &laid);
    JPI_TRY(count(plan, args, &channels, &laid, &k));
    if (!laid.uses_scratch)
        return JP_OK;
    return JPI_LAUNCH(plan, histogram_write, counters_shape(plan, &laid), .channels = k.channels,
                      .layouts = k.layouts);
}

JPI_PRIMITIVE(histogram, histogram);
