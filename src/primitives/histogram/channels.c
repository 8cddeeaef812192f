#include "primitives/histogram/channels.h"

#include "base/versioned.h"

#include <inttypes.h>
#include <string.h>

typedef struct field_names {
    const char *out, *bins, *lower, *upper, *edges;
} field_names;

#define NAMES(prefix)                                                                              \
    { prefix "out", prefix "bins", prefix "lower", prefix "upper", prefix "edges" }
static const field_names plain_names = NAMES("");
static const field_names listed_names[JP_MAX_CHANNELS] = {NAMES("channel0."), NAMES("channel1."),
                                                          NAMES("channel2."), NAMES("channel3.")};

static bool is_skipped(const jp_channel *channel) {
    return memcmp(channel, &(jp_channel){.bins = 0}, sizeof *channel) == 0;
}

jp_status jpi_read_channels(const jp_histogram_args *args, jpi_channels *channels) {
    *channels = (jpi_channels){1, {{args->out, args->bins, args->lower, args->upper, args->edges}}};
    if (!args->channels && !args->channel_count)
        return JP_OK;
    if (!args->channels)
        return jpi_fail(JP_ERROR_NULL, "channel_count is set, but channels is NULL");
    if (args->channel_count < 1 || args->channel_count > JP_MAX_CHANNELS)
        return jpi_fail(args->channel_count ? JP_ERROR_LIMIT : JP_ERROR_MISSING,
                        "channel_count is %u; it must be from 1 to %d", args->channel_count,
                        JP_MAX_CHANNELS);
    if (!is_skipped(&channels->of[0]))
        return jpi_fail(JP_ERROR_INVALID,
                        "channels is set, so out, bins, lower, upper and edges must be left zero");
    channels->count = (int)args->channel_count;
    memcpy(channels->of, args->channels, args->channel_count * sizeof *args->channels);
    for (int c = 0; c < channels->count; c++)
        if (!is_skipped(&channels->of[c]))
            return JP_OK;
    return jpi_fail(JP_ERROR_MISSING, "channels are all left zero");
}

jp_status jpi_check_real(const char *name, const jp_view *view) {
    if (!view->kind || (jpi_class_of(view->type) & JPI_ORDERED))
        return JP_OK;
    return jpi_fail(JP_ERROR_TYPE, "%s has type %s; it must be an integer or a real float", name,
                    view->type->name);
}

/* The host value of a view, as a number that is less where the value is, with -0 as 0. */
static __int128 rank_of(jpi_ref value, bool *is_finite) {
    const jp_type *type = jpi_type_of(value);
    unsigned __int128 bits = 0, sign = (unsigned __int128)1 << (8 * type->size - 1);
    memcpy(&bits, value->bytes, type->size);
    *is_finite = true;
    if (jpi_class_of(type) != JPI_FLOAT)
        return (__int128)((jpi_class_of(type) == JPI_SIGNED ? bits ^ sign : bits) - sign);
    int exponent_bits = type->size == 8 ? 11 : jpi_same_type(type, JP_F16) ? 5 : 8;
    __int128 magnitude = (__int128)(bits & (sign - 1));
    *is_finite = magnitude < (__int128)(sign - (sign >> exponent_bits));
    return bits & sign ? -magnitude : magnitude;
}

static jp_status check_bounds(const field_names *names, jpi_ref lower, jpi_ref upper) {
    if (!jpi_same_type(jpi_type_of(lower), jpi_type_of(upper)))
        return jpi_fail(JP_ERROR_TYPE, "%s has type %s, but %s has type %s", names->lower,
                        jpi_type_of(lower)->name, names->upper, jpi_type_of(upper)->name);
    if (!jpi_is_kind(lower, JP_VIEW_VALUE) || !jpi_is_kind(upper, JP_VIEW_VALUE))
        return JP_OK;
    bool finite_lower, finite_upper;
    bool is_reversed = rank_of(lower, &finite_lower) > rank_of(upper, &finite_upper);
    if (!finite_lower || !finite_upper)
        return jpi_fail(JP_ERROR_INVALID, "%s is not finite",
                        finite_lower ? names->upper : names->lower);
    if (is_reversed)
        return jpi_fail(JP_ERROR_INVALID, "%s is below %s", names->upper, names->lower);
    return JP_OK;
}

typedef struct channel_views {
    jpi_ref *out, *upper, *lower, *edges;
} channel_views;

static jp_status add_bounds(jpi_plan *plan, channel_views added, const field_names *names,
                            const jp_channel *channel) {
    static const unsigned __int128 zero = 0;
    int32_t bins = (int32_t)channel->bins;
    jp_view lower = channel->lower, upper = channel->upper;
    if (lower.kind && !upper.kind)
        return jpi_fail(JP_ERROR_MISSING, "%s is missing, though %s is set", names->upper,
                        names->lower);
    if (jpi_all_zero(&upper, sizeof upper))
        upper = JP_VALUE(JP_I32, &bins);
    JPI_TRY(jpi_input(plan, added.upper, names->upper, &upper, 1, 0));
    JPI_TRY(jpi_check_real(names->upper, &upper));
    if (jpi_all_zero(&lower, sizeof lower))
        lower = JP_VALUE(upper.type, &zero);
    JPI_TRY(jpi_input(plan, added.lower, names->lower, &lower, 1, 0));
    return check_bounds(names, *added.lower, *added.upper);
}

static jp_status add_no_bounds(jpi_plan *plan, channel_views added, const field_names *names,
                               const jp_channel *channel) {
    if (channel->lower.kind || channel->upper.kind)
        return jpi_fail(JP_ERROR_INVALID, "%s is set, so %s and %s must be left zero", names->edges,
                        names->lower, names->upper);
    JPI_TRY(jpi_input(plan, added.upper, names->upper, &channel->upper, 1, JPI_OPTIONAL));
    return jpi_input(plan, added.lower, names->lower, &channel->lower, 1, JPI_OPTIONAL);
}

static jp_status check_channel(const field_names *names, const jp_channel *channel) {
    if (!jpi_all_zero(channel->reserved, sizeof channel->reserved))
        return jpi_fail(JP_ERROR_TOO_NEW, "channels sets a reserved word");
    if (!channel->out.kind)
        return jpi_fail(JP_ERROR_MISSING, "%s is missing", names->out);
    if (channel->bins < 1 || channel->bins > JP_MAX_BINS)
        return jpi_fail(channel->bins < 0 ? JP_ERROR_COUNT
                        : channel->bins   ? JP_ERROR_LIMIT
                                          : JP_ERROR_MISSING,
                        "%s is %" PRId64 "; it must be from 1 to %d", names->bins, channel->bins,
                        JP_MAX_BINS);
    return JP_OK;
}

static jp_status add_out(jpi_plan *plan, jpi_ref *added, const char *name,
                         const jp_channel *channel, const jp_histogram_args *args) {
    if (!args->weights.kind)
        return jpi_index_output(plan, added, name, &channel->out, channel->bins, args->n, 0);
    JPI_TRY(jpi_output(plan, added, name, &channel->out, channel->bins, JPI_OPTIONAL));
    return *added ? jpi_check_conversion("weights", args->weights.type, name, channel->out.type)
                  : JP_OK;
}

int jpi_edge_tree_levels(const jp_channel *channel, int channel_count) {
    uint64_t room = JPI_EDGE_TREE_BYTES / (channel_count > 2 ? 4 : channel_count);
    int levels = 0;
    while (channel->edges.kind && 1 << levels < channel->bins &&
           channel->edges.type->size << levels < room)
        levels++;
    return levels;
}

/* Kernels are chosen by the bins of all channels together. */
static void cover_other_bins(jpi_plan *plan, jpi_channels *channels) {
    int64_t given = 0;
    for (int c = 0; c < channels->count; c++)
        given += jpi_min(jpi_max(channels->of[c].bins, 0), JP_MAX_BINS);
    int64_t wanted = given;
    jpi_cover_up_to(plan, &wanted, JP_MAX_BINS);
    for (int c = 0; c < channels->count && given < wanted; c++)
        if (channels->of[c].bins > 0) {
            channels->of[c].bins += wanted - given;
            given = wanted;
        }
    for (int c = 0; c < channels->count && given > wanted; c++) {
        int64_t cut = jpi_min(given - wanted, jpi_max(channels->of[c].bins, 1) - 1);
        channels->of[c].bins -= cut;
        given -= cut;
    }
}

jp_status jpi_add_channels(jpi_plan *plan, const jp_histogram_args *args, jpi_channels *channels) {
    jpi_channels_group *g = &channels->group;
    const channel_views all[] = {{&g->out0, &g->upper0, &g->lower0, &g->edges0},
                                 {&g->out1, &g->upper1, &g->lower1, &g->edges1},
                                 {&g->out2, &g->upper2, &g->lower2, &g->edges2},
                                 {&g->out3, &g->upper3, &g->lower3, &g->edges3}};
    cover_other_bins(plan, channels);
    for (int c = 0; c < JP_MAX_CHANNELS; c++) {
        const jp_channel *channel = &channels->of[c];
        channel_views added = all[c];
        const field_names *names = c || args->channels ? &listed_names[c] : &plain_names;
        bool is_counted = names == &plain_names || (c < channels->count && !is_skipped(channel));
        if (is_counted)
            JPI_TRY(check_channel(names, channel));
        JPI_TRY(add_out(plan, added.out, names->out, channel, args));
        JPI_TRY(is_counted && !channel->edges.kind ? add_bounds(plan, added, names, channel)
                                                   : add_no_bounds(plan, added, names, channel));
        JPI_TRY(jpi_input(plan, added.edges, names->edges, &channel->edges, channel->bins + 1,
                          JPI_OPTIONAL));
        JPI_TRY(jpi_check_real(names->edges, &channel->edges));
    }
    return JP_OK;
}
