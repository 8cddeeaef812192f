// What the kernels of jp_histogram share.
#pragma once

#include <jitprim/device/histogram/bins.cuh>
#include <jitprim/device/histogram/channels.h>

namespace jp::detail::histogram {

using Channel = jpi_channel_layout;
using Channels = jpi_channel_layouts;

template <class Out, class Upper, class Lower, class Edges>
struct ChannelViews {
    static constexpr bool counted = given<Out>, has_edges = given<Edges>;

    const Out &out;
    const Upper &upper;
    const Lower &lower;
    const Edges &edges;
};

template <int C>
JP_DEVICE auto views_of(const Args &args) {
    if constexpr (C == 0)
        return ChannelViews{args.out0, args.upper0, args.lower0, args.edges0};
    else if constexpr (C == 1)
        return ChannelViews{args.out1, args.upper1, args.lower1, args.edges1};
    else if constexpr (C == 2)
        return ChannelViews{args.out2, args.upper2, args.lower2, args.edges2};
    else
        return ChannelViews{args.out3, args.upper3, args.lower3, args.edges3};
}

template <class Out>
JP_DEVICE auto *counters_of(const Channel &channel, const Out &) {
    using Counter = Conditional<sizeof(typename Out::Item) == 4, unsigned, unsigned long long>;
    return static_cast<Counter *>(channel.counters);
}

// Calls visit(views, counter, bin) for bins first, first + step, ... of every channel.
template <int C = 0, class Visit>
JP_DEVICE void for_bins(const Args &args, const Channels &channels, uint32_t first, uint32_t step,
                        const Visit &visit) {
    auto views = views_of<C>(args);
    if constexpr (views.counted) {
        auto *counters = counters_of(channels.of[C], views.out);
        JP_NO_UNROLL
        for (uint32_t bin = first; bin < channels.of[C].bins; bin += step)
            visit(views, counters[bin], bin);
    }
    if constexpr (C + 1 < JPI_CHANNELS)
        for_bins<C + 1>(args, channels, first, step, visit);
}

// Zeroes the counters. Nothing else visits each bin just once, so this checks the edges too.
JP_DEVICE void clear_and_check(const Args &args, const Channels &channels, uint32_t first,
                               uint32_t step) {
    BinCheck check;
    for_bins(args, channels, first, step, [&](const auto &views, auto &counter, uint32_t bin) {
        counter = 0;
        check.test(views.lower, views.upper, views.edges, bin);
    });
    check.report(args);
}

} // namespace jp::detail::histogram
