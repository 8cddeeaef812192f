// jp_histogram. Each block counts its share in a private histogram in shared memory, and adds that
// to the result. With `clears` there is one block, which zeroes the result itself; otherwise
// histogram_clear.cu runs beside it.
#include <jitprim/device/histogram/histogram.h>

#include <jitprim/device/histogram/bins.cuh>
#include <jitprim/device/histogram/channels.cuh>
#include <jitprim/device/histogram/tally.cuh>

namespace jp::detail::histogram {

using Sample = decltype(Args::in)::Item;
using Tally = Conditional<
    field_bits == 32, PlainTally<copies>,
    Conditional<field_bits == 0, HashedTally<slot_bits>, PackedTally<field_bits == 16 ? 16 : 8>>>;

// Bytes are counted by value, and only their totals are put in bins.
constexpr bool by_value = sizeof(Sample) == 1;
constexpr int pack_pixels = pack / channel_count;
constexpr int rounds_between_flushes = 16;

static_assert(channel_count >= 1 && channel_count <= JPI_CHANNELS);
static_assert(pack_pixels >= 1 && pack % channel_count == 0, "a pack holds whole pixels");
static_assert(loads >= 1);
static_assert(field_bits == 32 || field_bits == 16 || field_bits == 8 || field_bits == 0);
static_assert(!by_value || field_bits == 32, "only a plain tally takes bytes");

template <class Out, class Upper, class Lower, class Edges>
JP_DEVICE auto make_bins(const ChannelViews<Out, Upper, Lower, Edges> &views,
                         const Channel &channel) {
    if constexpr (given<Out>)
        return bins_between<Sample, closed != 0>(
            views.lower, views.upper, views.edges, channel.bins,
            dynamic_shared() + channel.tree_offset, channel.tree_levels);
    else
        return None{};
}

// What a thread holds for channel C and those after it. All threads make it, before a barrier.
template <int C = 0>
class Counting {
    using Views = decltype(views_of<C>(*static_cast<Args *>(nullptr)));

    const Channel &channel;
    Views views;
    decltype(make_bins(views, channel)) bins;
    KeyRun run;
    Counting<C + 1> others;

    JP_DEVICE uint32_t first_key() const { return C ? channel.first_key : 0; }

  public:
    JP_DEVICE Counting(const Args &args, const Channels &channels)
        : channel(channels.of[C]), views(views_of<C>(args)), bins(make_bins(views, channel)),
          others(args, channels) {}

    template <class P, class AnyTally, class Spill>
    JP_DEVICE void add(const P &pixels, const AnyTally &tally, const Spill &spill) {
        constexpr int count = P::size / channel_count;
        if constexpr (Views::counted && by_value) {
            Words<P> bytes = Words<P>::of(pixels);
            JP_UNROLL
            for (int k = C; k < P::size; k += channel_count)
                tally.add_byte(C * JPI_BYTE_KEYS, bytes.word[k / 4], k % 4);
        } else if constexpr (Views::counted) {
            Sample samples[count];
            uint32_t found[count];
            JP_UNROLL
            for (int k = 0; k < count; k++)
                samples[k] = pixels[k * channel_count + C];
            bins.find(samples, found);
            JP_UNROLL
            for (int k = 0; k < count; k++)
                run.add(first_key() + found[k], tally, spill);
        }
        others.add(pixels, tally, spill);
    }

    template <class Spill>
    JP_DEVICE void end_runs(const Tally &tally, const Spill &spill) {
        run.end(tally, spill);
        others.end_runs(tally, spill);
    }

    // The spill of tally.cuh.
    JP_DEVICE void operator()(uint32_t key, int64_t amount) const {
        if constexpr (Views::counted) {
            uint32_t bin[1] = {by_value ? channel.bins : key - first_key()};
            if constexpr (by_value)
                if (key / JPI_BYTE_KEYS == C) {
                    Sample sample[1] = {Words<Sample>{{key}}.item()};
                    bins.find(sample, bin);
                }
            if (bin[0] < channel.bins)
                atomicAdd(counters_of(channel, views.out) + bin[0], amount);
        }
        others(key, amount);
    }
};

template <>
class Counting<channel_count> {
  public:
    JP_DEVICE Counting(const Args &, const Channels &) {}
    JP_DEVICE void add(const auto &...) {}
    JP_DEVICE void end_runs(const auto &...) {}
    JP_DEVICE void operator()(uint32_t, int64_t) const {}
};

// The pixels as whole packs, and the loose ones at the ends of rows that fill no pack.
class Region {
    int64_t pitch, row_packs = 0, row_loose = 0, whole_rows = 0, last_packs;

  public:
    int64_t packs, loose;

    JP_DEVICE Region(int64_t n, int64_t width, int64_t pitch) : pitch(pitch) {
        if constexpr (has_rows) {
            whole_rows = n / width;
            n -= whole_rows * width;
            row_packs = uint64_t(width) / pack_pixels;
            row_loose = uint64_t(width) % pack_pixels;
        }
        last_packs = uint64_t(n) / pack_pixels;
        packs = whole_rows * row_packs + last_packs;
        loose = whole_rows * row_loose + uint64_t(n) % pack_pixels;
    }

    // These give the position of the first sample.
    JP_DEVICE int64_t pack_at(int64_t k) const {
        int64_t row = has_rows ? k / row_packs : 0;
        return row * pitch + (k - row * row_packs) * pack;
    }

    JP_DEVICE int64_t loose_at(int64_t k) const {
        int64_t row = k < whole_rows * row_loose ? k / row_loose : whole_rows;
        return row * pitch + (row < whole_rows ? row_packs : last_packs) * pack +
               (k - row * row_loose) * channel_count;
    }
};

// A thread's packs of one round. Those past the end repeat the last, so that loads need no branch.
struct Round {
    Pack<Sample, pack> packs[loads];
    uint32_t reach; // how many packs there are, from the block's first one of the round on

    JP_DEVICE static uint32_t offset(int k) { return k * gridDim.x * threads + threadIdx.x; }
    JP_DEVICE bool has(int k) const { return offset(k) < reach; }

    JP_DEVICE void load(const Args &args, const Region &region, int64_t first) {
        reach = 0;
        if (first >= region.packs)
            return;
        reach = uint32_t(lesser<int64_t>(region.packs - first, ~0u));
        JP_UNROLL
        for (int k = 0; k < loads; k++)
            packs[k] = args.in.load<pack>(region.pack_at(first + lesser(offset(k), reach - 1)));
    }
};

template <int C = 0>
JP_DEVICE void require_room(const Args &args, const Channels &channels, uint32_t keys) {
    [[maybe_unused]] const Channel &channel = channels.of[C];
    auto views = views_of<C>(args);
    if constexpr (views.counted) {
        JP_REQUIRE(channel.bins >= 1 && channel.bins <= 1 << 28);
        JP_REQUIRE(by_value ? (C + 1) * JPI_BYTE_KEYS <= keys
                            : channel.first_key + channel.bins < keys);
    }
    if constexpr (views.has_edges) {
        JP_REQUIRE(channel.tree_offset % 16 == 0 && channel.tree_offset >= Tally::bytes(keys));
        JP_REQUIRE(channel.tree_offset + (sizeof views.edges.at(0) << channel.tree_levels) <=
                   dynamic_shared_bytes());
    }
    if constexpr (C + 1 < channel_count)
        require_room<C + 1>(args, channels, keys);
}

JP_PRECONDITIONS() {
    JP_REQUIRE(!clears || gridDim.x == 1);
    JP_REQUIRE(params.bound / gridDim.x <= 1u << 31); // a block counts in 32 bits
    JP_REQUIRE(int64_t(loads) * gridDim.x * threads < int64_t(1) << 32);
    JP_REQUIRE(has_rows ? params.width > 0 && params.pitch >= params.width * channel_count
                        : params.width == 0);
    JP_REQUIRE(Tally::bytes(params.keys) <= dynamic_shared_bytes());
    require_room(args, params.layouts, params.keys);
}

JP_KERNEL(histogram, threads) {
    Region region(item_count(args.n_device, params.bound), params.width, params.pitch);
    int64_t first = blockIdx.x * threads, step = gridDim.x * threads;
    Round next;
    next.load(args, region, first);

    Tally tally(reinterpret_cast<uint32_t *>(dynamic_shared()), params.keys);
    Counting<> counting(args, params.layouts);
    if (clears)
        clear_and_check(args, params.layouts, threadIdx.x, threads);
    if (Tally::takes_runs) // and so spills before its flush
        wait_for_previous_grid();
    __syncthreads();

    JP_NO_UNROLL
    for (int round = 1; next.reach; round++) {
        Round now = next;
        next.load(args, region, first += loads * step);
        JP_UNROLL
        for (int k = 0; k < loads; k++)
            if (now.has(k))
                counting.add(now.packs[k], tally, counting);
        if (Tally::evicts && round % rounds_between_flushes == 0) {
            __syncthreads();
            tally.flush(counting);
            __syncthreads();
        }
    }
    JP_NO_UNROLL
    for (int64_t k = blockIdx.x * threads + threadIdx.x; k < region.loose; k += step)
        counting.add(load_one_by_one<channel_count>(args.in, region.loose_at(k)), tally, counting);

    counting.end_runs(tally, counting);
    __syncthreads();
    wait_for_previous_grid();
    tally.flush(counting);
}

} // namespace jp::detail::histogram
