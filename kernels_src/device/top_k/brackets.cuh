// How a block brackets a window: exactly, by a radix select, or from a random sample. All threads
// call each function.
#pragma once

#include <jitprim/device/top_k/candidates.cuh>
#include <jitprim/thread/reduce.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail::top_k {

// A candidate's digits are the bytes of its index, and above them those of its bits.
constexpr int index_digits = sizeof(Position), digits = index_digits + KeyOrder::key_bytes;

JP_DEVICE int digit_of(const Candidate &item, int d) {
    return d < index_digits ? uint8_t(item.index >> 8 * d)
                            : uint8_t(item.bits >> 8 * (d - index_digits));
}

JP_DEVICE void flip_digit(Candidate &item, int d, int flipped) {
    if (d < index_digits)
        item.index ^= Position(flipped) << 8 * d;
    else
        item.bits ^= Bits(flipped) << 8 * (d - index_digits);
}

// The lane whose `count` holds a rank, which becomes a rank within that count.
JP_DEVICE int find_lane(Counter count, Position &rank) {
    Counter through = warp_inclusive_scan(count, Sum{});
    int lane = __popc(__ballot_sync(all_lanes, through <= rank)) % 32;
    rank -= shuffle(through - count, lane);
    return lane;
}

// The last of a run of the order that holds a rank and at most `spare` candidates after it, or
// unless `is_high` the first of one with so many before it. Each pass fixes one more digit.
template <class At>
JP_OUTLINED Candidate radix_select(At at, Position count, Position rank, Position spare,
                                   bool is_high) {
    alignas(16) __shared__ Counter counts[256];
    Bracket run = Bracket::open();
    Position left = count;
    JP_NO_UNROLL
    for (int d = digits - 1; d >= 0 && (is_high ? left - 1 - rank : rank) > spare; d--) {
        __syncthreads();
        for (int digit = int(threadIdx.x); digit < 256; digit += threads)
            counts[digit] = 0;
        __syncthreads();
        JP_UNROLL_BY(4)
        for (Position i = threadIdx.x; i < count; i += threads)
            if (Candidate item = at(i); !(item < run.low) && !(run.high < item))
                atomicAdd(&counts[digit_of(item, d)], Counter(1));
        __syncthreads();
        auto eight = load_pack<8, true>(counts + 8 * lane_index());
        int digit = 8 * find_lane(thread_reduce(eight.items, Sum{}), rank);
        digit += find_lane(counts[digit + lane_index() % 8], rank) % 8;
        left = counts[digit];
        flip_digit(run.low, d, digit);
        flip_digit(run.high, d, 255 - digit);
    }
    return is_high ? run.high : run.low;
}

// It holds the ranks from `low` to `high` of `count` candidates, and at each end at most `spare`
// more. A rank that they do not have leaves its end open.
template <class At>
JP_DEVICE Bracket bracket_ranks(const At &at, Position count, Position low, Position high,
                                Position spare) {
    Bracket bracket = Bracket::open();
    if (Bracket::has_low && low < count)
        bracket.low = radix_select(at, count, low, spare, false);
    if (high < count)
        bracket.high = radix_select(at, count, high, spare, true);
    return bracket;
}

// The list at the start of the block's dynamic shared memory.
struct SharedList {
    JP_DEVICE Candidate &operator()(Position i) const {
        return reinterpret_cast<Candidate *>(dynamic_shared())[i];
    }
};

// A sample of 2^`bits` candidates, and the ranks in it of the bracket's ends. They lie `deviations`
// standard deviations outside the window.
struct Sample {
    int bits, low, high;

    // The smallest whose bracket holds at most `room` candidates, by the same margin, or else the
    // largest up to `capacity`.
    JP_DEVICE Sample(int capacity, Position count, Window window, Position room, float deviations) {
        int most = int(lesser(count, Position(capacity)));
        float share = 1 / float(count), skew = deviations * deviations / 6;
        auto spread = [=](float variance) { return deviations * sqrtf(greater(variance, 0.0f)); };
        float from = float(window.first) * share, to = float(window.end()) * share;
        for (bits = lesser(8, 31 - __clz(most));; bits++) {
            float size = float(1 << bits);
            low = int(floorf(size * from - spread(size * from * (1 - from)) - skew));
            high = int(size * to + spread(size * to * (1 - to)) + skew);
            float width = float(lesser(high, 1 << bits) - greater(low, -1) + 2 * spare());
            bool fits = width + spread(width) + 2 * skew <= float(room) * share * size;
            if (fits || 2 << bits > most)
                break;
        }
    }

    // It overwrites the shared list.
    JP_DEVICE Bracket bracket(const Source &source) const {
        constexpr int together = 4;
        source.read([&](const auto &at) {
            JP_NO_UNROLL
            for (int first = int(threadIdx.x); first < 1 << bits; first += together * threads) {
                Candidate drawn[together];
                JP_UNROLL
                for (int j = 0; j < together; j++)
                    if (first + j * threads < 1 << bits)
                        drawn[j] = at(draw(first + j * threads, source.count));
                JP_UNROLL
                for (int j = 0; j < together; j++)
                    if (first + j * threads < 1 << bits)
                        SharedList{}(first + j * threads) = drawn[j];
            }
        });
        return bracket_ranks(SharedList{}, 1 << bits, Position(low), Position(high), spare());
    }

  private:
    // A little slack often saves a pass.
    JP_DEVICE int spare() const { return (lesser(high, 1 << bits) - greater(low, -1)) / 64; }

    // A random one of part j, where `count` candidates are cut into as many parts as are drawn.
    JP_DEVICE Position draw(int j, Position count) const {
        uint32_t noise = (uint32_t(j) + random_seed() * 0x9E3779B9u) * 0x2C1B3C6Du;
        noise = (noise ^ noise >> 15) * 0x297A2D39u;
        noise = (noise ^ noise >> 13) * 0x2C1B3C6Du;
        uint64_t begin = uint64_t(j) * count >> bits, end = uint64_t(j + 1) * count >> bits;
        return Position(begin + __umulhi(noise, uint32_t(end - begin)));
    }
};

} // namespace jp::detail::top_k
