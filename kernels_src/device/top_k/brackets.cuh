// How a block brackets a window: exactly, by a radix select, or from a random sample. All threads
// call each function.
#pragma once

#include <jitprim/device/top_k/candidates.cuh>
#include <jitprim/thread/reduce.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail::top_k {

// Calls use(at(i), i) for this thread's share of `count`, with as many reads in flight as are left.
template <int Together, class At, class Use>
JP_DEVICE void for_each_read(Position count, const At &at, const Use &use,
                             Position first = threadIdx.x) {
    JP_NO_UNROLL
    for (; first + (Together - 1) * threads < count; first += Together * threads) {
        Candidate read[Together];
        JP_UNROLL
        for (int j = 0; j < Together; j++)
            read[j] = at(first + j * threads);
        JP_UNROLL
        for (int j = 0; j < Together; j++)
            use(read[j], first + j * threads);
    }
    if constexpr (Together > 1)
        for_each_read<Together / 2>(count, at, use, first);
}

// Where a rank falls among a histogram's counts. Each warp works this out for itself.
struct Bin {
    int digit;
    Position rank, count; // within the bin, and of it

    JP_DEVICE static Bin find(const Counter *counts, Position rank) {
        auto eight = load_pack<8, true>(counts + 8 * lane_index());
        Counter sum = thread_reduce(eight.items, Sum{}), through = warp_inclusive_scan(sum, Sum{});
        Bin bin = {8 * lane_index(), Position(rank - (through - sum)), eight[0]};
        JP_UNROLL
        for (int j = 1; j < 8; j++)
            if (bin.rank >= bin.count)
                bin = {bin.digit + 1, bin.rank - bin.count, eight[j]};
        return shuffle(bin, __popc(__ballot_sync(all_lanes, through <= rank)) % 32);
    }
};

// The last of a run of the order that holds a rank and at most `spare` candidates after it, or
// unless `is_high` the first of one with so many before it. Each pass fixes one more byte of the
// candidates' bits, and then of the `index_bits` that their indices can have.
template <class At>
JP_OUTLINED Candidate radix_select(At at, Position count, int index_bits, Position rank,
                                   Position spare, bool is_high) {
    using Word = Unsigned<greater(sizeof(Bits), sizeof(Position))>;
    constexpr int outside = 256;
    constexpr int together = same<At, SharedList> && sizeof(Candidate) <= 16
                                 ? 4
                                 : 2; // its registers add to the caller's
    alignas(16) __shared__ Counter counts[256 + 1];
    Candidate low = {0, 0}, open = Bracket::open().high; // the fixed bits, and a mask of the others
    open.index = (Position(1) << index_bits) - 1;
    Bin bin = {0, rank, count};
    JP_NO_UNROLL
    for (int at_bit = index_bits + KeyOrder::max_width - 8;
         at_bit > -8 && (is_high ? bin.count - 1 - bin.rank : bin.rank) > spare; at_bit -= 8) {
        bool in_bits = at_bit >= index_bits;
        int shift = in_bits ? at_bit - index_bits : greater(at_bit, 0);
        __syncthreads();
        JP_NO_UNROLL
        for (int digit = int(threadIdx.x); digit < 256; digit += threads)
            counts[digit] = 0;
        __syncthreads();
        for_each_read<together>(count, at, [&](const Candidate &item, Position) {
            Word differing =
                ((item.bits & ~open.bits) ^ low.bits) | ((item.index & ~open.index) ^ low.index);
            int digit = uint8_t((in_bits ? Word(item.bits) : Word(item.index)) >> shift);
            atomicAdd(&counts[differing ? outside : digit], Counter(1));
        });
        __syncthreads();
        bin = Bin::find(counts, bin.rank);
        if (in_bits) {
            low.bits |= Bits(bin.digit) << shift;
            open.bits >>= 8;
        } else {
            low.index |= Position(bin.digit) << shift;
            open.index >>= 8;
        }
    }
    return is_high ? Candidate{low.index | open.index, low.bits | open.bits} : low;
}

// It holds the ranks from `low` to `high` of `count` candidates, and at each end at most `spare`
// more. A rank that they do not have leaves its end open.
template <class At>
JP_DEVICE Bracket bracket_ranks(const Query &query, const At &at, Position count, Position low,
                                Position high, Position spare) {
    int index_bits = 64 - __clzll(query.keys.length() - 1);
    Bracket bracket = Bracket::open();
    if (Bracket::has_low && low < count)
        bracket.low = radix_select(at, count, index_bits, low, spare, false);
    if (high < count)
        bracket.high = radix_select(at, count, index_bits, high, spare, true);
    return bracket;
}

// A sample of 2^`bits` candidates, and the ranks in it of the bracket's ends. They lie `deviations`
// standard deviations outside the window.
struct Sample {
    int bits, low, high;
    int spare; // a little slack at each end often saves a pass

    // The smallest whose bracket holds at most `room` candidates, by the same margin, or else the
    // largest up to `capacity`. Each lane tries a size.
    JP_DEVICE static Sample choose(int capacity, Position count, Window window, float room,
                                   float deviations) {
        int most = 31 - __clz(int(lesser(count, Position(capacity))));
        int bits = lesser(8 + lane_index(), most);
        float size = float(1 << bits), share = __fdividef(size, float(count));
        float from = float(window.first) * share, to = float(window.end()) * share;
        auto margin = [=](float variance) {
            variance = greater(variance, 1e-6f);
            return deviations * (variance * rsqrtf(variance) + deviations * (1 / 6.0f));
        };
        int low = int(floorf(from - margin(from * (1 - __fdividef(from, size)))));
        int high = int(to + margin(to * (1 - __fdividef(to, size))));
        int width = lesser(high, 1 << bits) - greater(low, -1);
        int spare = width / (Bracket::has_low ? 16 : 4); // that of the first few is narrow
        bool fits = float(width + 2 * spare) + margin(float(width)) + deviations <= room * share;
        int lane = __ffs(int(__ballot_sync(all_lanes, fits || bits == most))) - 1;
        return shuffle(Sample{bits, low, high, spare}, lane);
    }

    // It overwrites the shared list.
    JP_DEVICE Bracket bracket(const Source &source) const {
        source.read([&](const auto &at) {
            for_each_read<4>(
                1 << bits, [&](Position j) { return at(draw(uint32_t(j), source.count)); },
                [](const Candidate &item, Position j) { SharedList{}(j) = item; });
        });
        return bracket_ranks(source.query, SharedList{}, 1 << bits, Position(low), Position(high),
                             spare);
    }

  private:
    // A random one of part j, where `count` candidates are cut into as many parts as are drawn.
    JP_DEVICE Position draw(uint32_t j, Position count) const {
        uint32_t noise = (j + (random_seed() << 16)) * 0x9E3779B9u;
        noise = (noise ^ noise >> 15) * 0x2C1B3C6Du;
        return Position(jp_u128(__funnelshift_r(noise, j, bits)) * count >> 32);
    }
};

} // namespace jp::detail::top_k
