/* jp_histogram. Samples, bounds and weights are whole, and for floats a bin's width is a power of
 * two, so that nothing rounds but an edge, to the samples' type. */
#include "data.h"
#include "families.h"
#include "scale.h"

typedef enum Binning { BY_VALUE, EVEN, BY_EDGES } Binning;

typedef struct Channel {
    int64_t bins, lower, upper;
    int64_t *edges;
    Array out;
} Channel;

typedef struct Problem {
    const Type *sample, *bound, *weight, *counter;
    Binning binning;
    bool closed;
    int channel_count;
    Channel channels[JP_MAX_CHANNELS];
    jp_channel given[JP_MAX_CHANNELS];
} Problem;

static jp_view bound_view(const Problem *p, int64_t bound) {
    Item value;
    store_whole(p->bound, &value, bound);
    return value_view("bound", p->bound, &value);
}

static jp_view draw_edges(const Problem *p, Channel *channel) {
    Array edges = input("edges", p->bound, channel->bins + 1);
    channel->edges = temporary(edges.n, sizeof(int64_t));
    int64_t widest = draw_magnitude(1, 100), edge = channel->lower;
    for (int64_t b = 0; b < edges.n; b++, edge += draw_magnitude(0, widest))
        store_whole(p->bound, at(&edges, b), channel->upper = channel->edges[b] = edge);
    return edges.view;
}

static void draw_channel(Problem *p, int c, int64_t fewest_bins, int64_t most_bins) {
    Channel *channel = &p->channels[c];
    jp_channel *given = &p->given[c];
    given->bins = channel->upper = channel->bins = draw_awkward(fewest_bins, most_bins);
    channel->out = output("out", p->counter, channel->bins);
    given->out = channel->out.view;
    if (p->binning != BY_VALUE)
        channel->lower = draw_between(-100, 100);
    if (p->binning == EVEN) {
        channel->upper =
            channel->lower + (p->sample->kind == REAL ? channel->bins << draw_between(0, 3)
                                                      : draw_awkward(1, 64 * channel->bins));
        given->lower = bound_view(p, channel->lower);
        given->upper = bound_view(p, channel->upper);
    } else if (p->binning == BY_EDGES) {
        given->edges = draw_edges(p, channel);
    }
    note("bins=%" PRId64 " in [%" PRId64 ", %" PRId64 ")", channel->bins, channel->lower,
         channel->upper);
}

static double rounded_to(const Type *type, double value) {
    Item item;
    store_real(type, &item, value);
    return load_real(type, &item);
}

/* A float is in the bin that its nearest edge begins, or in the one before. */
static int64_t even_bin_of_real(const Problem *p, const Channel *channel, double x) {
    double lower = (double)channel->lower, upper = rounded_to(p->sample, (double)channel->upper);
    if (!isfinite(x) || x < rounded_to(p->sample, lower) || x > upper)
        return -1;
    double step = (double)(channel->upper - channel->lower) / (double)channel->bins;
    int64_t edge = llrint((x - lower) / step);
    if (edge >= channel->bins)
        return x < upper || p->closed ? channel->bins - 1 : -1;
    return edge < 1 ? 0 : edge - (x < rounded_to(p->sample, lower + (double)edge * step));
}

/* Or -1. */
static int64_t bin_of(const Problem *p, const Channel *channel, const void *sample) {
    const Type *type = p->sample;
    if (type->kind == REAL && !channel->edges)
        return even_bin_of_real(p, channel, load_real(type, sample));
    double value = type->kind == REAL ? load_real(type, sample)
                   : type->size == 8 && type->kind == UNSIGNED
                       ? (double)(uint64_t)load_bits(type, sample)
                       : (double)(int64_t)load_integer(type, sample);
    if (!(value >= (double)channel->lower && value < (double)channel->upper))
        return p->closed && value == (double)channel->upper ? channel->bins - 1 : -1;
    int64_t x = (int64_t)value, low = 0, high = channel->bins;
    if (!channel->edges)
        return (x - channel->lower) * channel->bins / (channel->upper - channel->lower);
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(channel->edges[middle] <= x ? &low : &high) = middle;
    }
    return low;
}

static Problem draw_problem(void) {
    static const int64_t ranges[][2] = {{1, 300}, {200, 9000}, {8000, 1 << 22}};
    Problem p = {choose_type("type", "u8*3 i8 u16 i16 i32*2 u32 i64 u64 " REAL_TYPES)};
    p.bound = type_named(p.sample->kind == REAL ? "f64" : "i32");
    if (choose_one_in("weights", 3))
        p.weight = choose_type("weight", "i8 u16 i32 i64 f16 f32*2 f64");
    p.counter = choose_type("counter", p.weight && p.weight->kind == REAL ? "f64" : INDEX_TYPES);
    p.binning = choose("binning", "by_value even*2 by_edges");
    p.closed = p.binning != BY_VALUE && choose_one_in("closed", 2);
    p.channel_count = 1 + choose("channels", "1*6 2 3 4");
    const int64_t *range = ranges[choose("bins", "few*2 some many")];
    int64_t room = most_extras(p.channel_count * (footprint(p.counter) + footprint(p.bound)));
    for (int c = 0; c < p.channel_count; c++)
        draw_channel(&p, c, lesser(range[0], room), lesser(range[1], room));
    return p;
}

static void fill_samples(const Channel *channel, const Array *in) {
    int64_t margin = draw_magnitude(0, channel->upper - channel->lower);
    fill_between(in, channel->lower - margin, channel->upper + margin);
    for (int64_t k = draw_magnitude(0, in->n / 4); k && in->type->kind == REAL; k--)
        store_real(in->type, at(in, draw_between(0, in->n - 1)), k % 2 ? NAN : INFINITY);
}

static Array draw_weights(const Type *type, int64_t n) {
    Array weights = input("weights", type, n);
    fill_between(&weights, type && type->kind == UNSIGNED ? 0 : -5, 7);
    return weights;
}

static int64_t weight_at(const Array *weights, int64_t i) {
    const Type *type = weights->type;
    if (!type)
        return 1;
    return type->kind == REAL ? (int64_t)load_real(type, at(weights, i))
                              : (int64_t)load_integer(type, at(weights, i));
}

void histogram_case(void) {
    Problem p = draw_problem();
    int64_t step = p.channel_count;
    bool has_rows = !is_huge() && choose_one_in("rows", 4);
    size_t pixel_bytes = (has_rows ? 4 : 1) * step * footprint(p.sample) + footprint(p.weight);
    Count n = count_up_to("n_device", draw_size("n", pixel_bytes));
    int64_t width = has_rows ? draw_awkward(1, n.bound + 1) : greater(n.bound, 1);
    int64_t pitch = width * step + (has_rows ? draw_magnitude(0, width * step) : 0);
    note("width=%" PRId64 " pitch=%" PRId64, width, pitch);
    Array in = input("in", p.sample, (n.bound + width - 1) / width * pitch);
    fill_samples(&p.channels[0], &in);
    Array weights = draw_weights(p.weight, n.bound);
    jp_channel only = step == 1 ? p.given[0] : (jp_channel){0};
    RUN(histogram, .in = in.view, .out = only.out, .n = n.bound, .n_device = n.device,
        .bins = only.bins, .lower = only.lower, .upper = only.upper, .edges = only.edges,
        .channels = step > 1 ? p.given : NULL, .channel_count = step > 1 ? (uint32_t)step : 0,
        .closed = p.closed, .width = has_rows ? width : 0, .pitch = has_rows ? pitch : 0,
        .weights = weights.view);
    for (int c = 0; c < p.channel_count; c++) {
        const Channel *channel = &p.channels[c];
        int64_t *sums = (int64_t *)temporary(channel->bins + 1, sizeof *sums) + 1;
        for (int64_t row = 0; row * width < n.live; row++)
            for (int64_t i = 0; i < lesser(width, n.live - row * width); i++)
                sums[bin_of(&p, channel, at(&in, row * pitch + i * step + c))] +=
                    weight_at(&weights, row * width + i);
        for (int64_t b = 0; b < channel->bins; b++)
            store_whole(p.counter, at(&channel->out, b), sums[b]);
    }
}
