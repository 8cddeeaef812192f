// The keys that are still in question for a window.
#pragma once

#include <jitprim/device/top_k/floyd_rivest.h>
#include <jitprim/device/top_k/results.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp::detail::top_k {

using Bits = KeyOrder::Bits;
using Counter = Conditional<sizeof(Position) == 4, unsigned, unsigned long long>;

// A key's bits and its index in the segment. No two tie, so many equal keys are no special case.
struct alignas(lesser<size_t>(2 * greater(sizeof(Bits), sizeof(Position)), 16)) Candidate {
    Position index;
    Bits bits;

    JP_DEVICE bool operator<(const Candidate &other) const {
        if constexpr (sizeof(Bits) <= 8)
            return number() < other.number();
        else
            return bits < other.bits || (bits == other.bits && index < other.index);
    }

    // For bits of up to 64.
    using Number = Unsigned<sizeof(Bits) + sizeof(Position)>;
    JP_DEVICE Number number() const { return Number(bits) << 8 * sizeof(Position) | index; }
};

// The candidates from `low` to `high`, with both. That of a small top-k is never closed below.
struct Bracket {
    static constexpr bool has_low = has_ranks || lists_first;
    Candidate low, high;

    JP_DEVICE static Bracket open() {
        return {{0, 0}, {Position(-1), Bits(-1) >> 8 * (sizeof(Bits) - KeyOrder::key_bytes)}};
    }
};

// A segment's keys, or a list of those of them that lie in some bracket.
struct Source {
    const Query &query;
    const Candidate *list;
    Position count;
    Position before; // how many of the segment's keys go before them all

    JP_DEVICE Candidate key(Position i) const {
        const Args &args = query.args;
        return {i, KeyOrder{args}.bits(args.keys.at(query.keys.begin + i, query.segment))};
    }

    // Calls use(at), where at(i) gives a candidate with no branch, so that loads go out together.
    template <class Use>
    JP_DEVICE void read(const Use &use) const {
        if (list)
            use([&](Position i) { return list[i]; });
        else
            use([&](Position i) { return key(i); });
    }
};

// The list at the start of the block's dynamic shared memory.
struct SharedList {
    JP_DEVICE Candidate &operator()(Position i) const {
        return reinterpret_cast<Candidate *>(dynamic_shared())[i];
    }
};

// A list that warps add to. What does not fit is dropped, but still counted.
struct Outlet {
    Candidate *items;
    Position capacity;
    Counter *count;

    // All lanes call this, and get the first of `wanted` slots if there is room.
    JP_DEVICE Maybe<Counter> reserve(int wanted) const {
        // threadIdx.y is 0. At an address that all lanes share, ptxas would add a scan of its own.
        Counter *at = count + threadIdx.y;
        Counter first = shuffle(lane_index() == 0 ? atomicAdd(at, Counter(wanted)) : 0, 0);
        return {first, first + wanted <= capacity};
    }
};

// How many of a source's candidates went before a bracket, and how many lay inside it.
struct Tally {
    Counter before, inside;

    // Whether a list of those inside has this window of the source.
    JP_DEVICE bool holds(Window window, Position capacity) const {
        return before <= window.first && before + inside >= window.end() && inside <= capacity;
    }
};

} // namespace jp::detail::top_k
