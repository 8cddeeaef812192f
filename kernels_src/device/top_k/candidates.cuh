// The keys that are still in question for a window, and how a warp reads and sifts them.
#pragma once

#include <jitprim/arch/carry.cuh>
#include <jitprim/device/top_k/floyd_rivest.h>
#include <jitprim/device/top_k/results.cuh>
#include <jitprim/warp/reduce.cuh>
#include <jitprim/warp/scan.cuh>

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

constexpr int lane_items = JPI_LANE_BATCH_BYTES / sizeof(Candidate), batch_items = 32 * lane_items;
static_assert(lane_items % pack == 0);

// Which of a lane's candidates go before a bracket and which lie inside it, as a bit for each.
struct Sifted {
    unsigned before, inside;
};

// A lane's share of the candidates that a warp reads at once.
struct Batch {
    Candidate items[lane_items];
    unsigned present = (1u << lane_items) - 1;

    // `first` has wrapped round below 0 in the first batch of a segment that starts inside a pack.
    JP_DEVICE Batch(const Source &source, Position first) {
        if (!source.list && first < source.count && source.count - first >= batch_items)
            load_packs(source.query, first);
        else
            source.read([&](const auto &at) { load_items(at, first, source.count); });
    }

    JP_DEVICE Sifted sift(const Bracket &bracket) const {
        unsigned before = Bracket::has_low ? those_before(bracket.low) : 0;
        return {present & before, present & ~before & ~those_after(bracket.high)};
    }

    // Writes the chosen ones in a row.
    JP_DEVICE void store(unsigned chosen, Candidate *to) const {
        JP_UNROLL
        for (int j = 0; j < lane_items; j++)
            if (chosen >> j & 1)
                *to++ = items[j];
    }

  private:
    JP_DEVICE unsigned those_after(const Candidate &bound) const {
        unsigned mask = 0;
        JP_UNROLL
        for (int j = lane_items - 1; j >= 0; j--)
            mask = sizeof(Candidate) == 8
                       ? shift_in_greater(mask, items[j].number(), bound.number())
                       : 2 * mask + (bound < items[j]);
        return mask;
    }

    JP_DEVICE unsigned those_before(const Candidate &bound) const {
        unsigned after_previous = those_after({bound.index - 1, bound.bits - (bound.index == 0)});
        return bound.index || bound.bits ? ~after_previous : 0;
    }

    JP_DEVICE void load_packs(const Query &query, Position first) {
        JP_UNROLL
        for (int p = 0; p < lane_items; p += pack) {
            Position i = first + lane_index() * pack;
            auto keys = query.args.keys.load<pack>(query.keys.begin + i + 32 * p, query.segment);
            JP_UNROLL
            for (int j = 0; j < pack; j++)
                items[p + j] = {i + 32 * p + j, KeyOrder{query.args}.bits(keys[j])};
        }
    }

    template <class At>
    JP_DEVICE void load_items(const At &at, Position first, Position count) {
        JP_UNROLL
        for (int j = 0; j < lane_items; j++) {
            Position i = first + 32 * j + lane_index();
            items[j] = at(lesser(i, count - 1));
            present &= i < count ? ~0u : ~(1u << j);
        }
    }
};

// A lane starts the batch at `first` on its way to L2, if it is a whole one of keys.
JP_DEVICE void prefetch_batch(const Source &source, int64_t first) {
    int64_t begin = source.query.keys.begin + first;
    if (!source.list && begin + batch_items <= source.query.keys.end)
        prefetch(source.query.args.keys, {begin, begin + batch_items});
}

// Calls use(batch) for the share of a source that falls to number `warp` of `warps`.
template <class Use>
JP_DEVICE void for_batches(const Source &source, Position warp, Position warps, int ahead,
                           const Use &use) {
    Position skew = source.list ? 0 : Position(source.query.keys.begin) % pack;
    Position step = warps * batch_items;
    JP_NO_UNROLL
    for (Position at = warp * batch_items; at < source.count + skew; at += step) {
        if (ahead && lane_index() == 0)
            prefetch_batch(source, at + int64_t(step) * ahead);
        use(Batch(source, at - skew));
    }
}

// A list that warps add to. What does not fit is dropped, but still counted.
struct Outlet {
    Candidate *items;
    Position capacity;
    Counter *count;

    // All lanes call this, and get the first of `wanted` slots if there is room.
    JP_DEVICE Maybe<Counter> reserve(int wanted) const {
        Counter first = shuffle(lane_index() == 0 ? atomicAdd(count, Counter(wanted)) : 0, 0);
        return {first, first + wanted <= capacity};
    }

    // For global memory: neighbouring lanes write neighbouring slots.
    JP_DEVICE void add_coalesced(const Batch &batch, unsigned chosen) const {
        int total = warp_all_reduce(__popc(chosen), Sum{});
        Maybe<Counter> slot = total ? reserve(total) : Maybe<Counter>{};
        if (!slot.present)
            return;
        Candidate *to = items + slot.value;
        JP_UNROLL
        for (int j = 0; j < lane_items; j++) {
            unsigned lanes = __ballot_sync(all_lanes, chosen >> j & 1);
            if (chosen >> j & 1)
                to[__popc(lanes & ((1u << lane_index()) - 1))] = batch.items[j];
            to += __popc(lanes);
        }
    }
};

// How many candidates a warp's lanes have chosen: those before this one, and all.
struct Share {
    int before, total;

    JP_DEVICE explicit Share(unsigned chosen) {
        int through = warp_inclusive_scan(__popc(chosen), Sum{});
        before = through - __popc(chosen);
        total = shuffle(through, 31);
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
