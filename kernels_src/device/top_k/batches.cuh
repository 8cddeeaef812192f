// How a warp reads a source, a batch at a time, and sifts it by a bracket. A mask has a bit for each
// of a lane's candidates.
#pragma once

#include <jitprim/arch/carry.cuh>
#include <jitprim/device/top_k/candidates.cuh>
#include <jitprim/warp/reduce.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail::top_k {

// Indices are cheap to work out and too many to keep in registers, so none may be hoisted.
JP_DEVICE Position opaque_index(Position i) {
    return move_words(i, [](uint32_t word) { return opaque_value(word); });
}

// The mask of those of at(0) to at(Count - 1) that go after a bound.
template <int Count, class At>
JP_DEVICE unsigned mask_after(const At &at, const Candidate &bound) {
    unsigned mask = 0;
    JP_UNROLL
    for (int j = Count - 1; j >= 0; j--)
        mask = sizeof(Candidate) == 8 ? shift_in_greater(mask, at(j).number(), bound.number())
                                      : 2 * mask + (bound < at(j));
    return mask;
}

// A lane's share of a batch of keys, which is some packs.
struct KeyBatch {
    static constexpr int size = JPI_LANE_BATCH_BYTES / sizeof(Candidate), warp_size = 32 * size;
    static_assert(size % pack == 0);

    Position start;
    Bits bits[size];
    unsigned present = (1u << size) - 1;

    // `start` has wrapped round below 0 in the first batch of a segment that begins inside a pack.
    JP_DEVICE KeyBatch(const Source &source, Position start) : start(start) {
        if (start < source.count && source.count - start >= warp_size)
            load_packs(source.query);
        else
            load_edge(source);
    }

    // Gives at(j).
    JP_DEVICE auto items() const {
        return [this, first = lane_start()](int j) {
            return Candidate{first + offset(j), bits[j]};
        };
    }

    // Unless the bound's index lies in the batch, any one of the batch's settles all ties.
    JP_DEVICE unsigned after(const Candidate &bound) const {
        if (__any_sync(all_lanes, bound.index - start < warp_size || start > Position(-pack)))
            return mask_after<size>(items(), bound);
        return mask_after<size>([&](int j) { return Candidate{start, bits[j]}; }, bound);
    }

  private:
    JP_DEVICE Position lane_start() const { return opaque_index(start + lane_index() * pack); }
    JP_DEVICE static int offset(int j) { return j / pack * pack * 32 + j % pack; }

    JP_DEVICE void load_packs(const Query &query) {
        int64_t first = query.keys.begin + lane_start();
        JP_UNROLL
        for (int p = 0; p < size; p += pack) {
            auto keys = query.args.keys.load<pack>(first + offset(p), query.segment);
            JP_UNROLL
            for (int j = 0; j < pack; j++)
                bits[p + j] = KeyOrder{query.args}.bits(keys[j]);
        }
    }

    JP_DEVICE void load_edge(const Source &source) {
        Position first = lane_start();
        JP_UNROLL
        for (int j = 0; j < size; j++) {
            Position i = first + offset(j);
            bits[j] = source.key(lesser(i, source.count - 1)).bits;
            present &= i < source.count ? ~0u : ~(1u << j);
        }
    }
};

// The same of a list.
struct ListBatch {
    static constexpr int size = KeyBatch::size / 2, warp_size = 32 * size;

    Candidate listed[size];
    unsigned present = 0;

    JP_DEVICE ListBatch(const Source &source, Position start) {
        Position first = opaque_index(start + lane_index());
        JP_UNROLL
        for (int j = 0; j < size; j++) {
            Position i = first + 32 * j;
            listed[j] = in_global(source.list)[lesser(i, source.count - 1)];
            present |= i < source.count ? 1u << j : 0;
        }
    }

    JP_DEVICE auto items() const {
        return [this](int j) { return listed[j]; };
    }

    JP_DEVICE unsigned after(const Candidate &bound) const {
        return mask_after<size>(items(), bound);
    }
};

// A lane starts the batch of keys at `start` on its way to L2, if it is a whole one.
JP_DEVICE void prefetch_batch(const Query &query, int64_t start) {
    int64_t begin = query.keys.begin + start;
    if (begin + KeyBatch::warp_size <= query.keys.end)
        prefetch(query.args.keys, {begin, begin + KeyBatch::warp_size});
}

// Calls use(batch) for the share of a source that falls to number `warp` of `warps`.
template <class Use>
JP_DEVICE void for_batches(const Source &source, Position warp, Position warps, int ahead,
                           const Use &use) {
    if (source.list) {
        JP_NO_UNROLL
        for (Position at = warp * ListBatch::warp_size; at < source.count;
             at += warps * ListBatch::warp_size)
            use(ListBatch(source, at));
        return;
    }
    Position skew = Position(source.query.keys.begin) % pack, step = warps * KeyBatch::warp_size;
    JP_NO_UNROLL
    for (Position at = warp * KeyBatch::warp_size; at < source.count + skew; at += step) {
        if (ahead && lane_index() == 0)
            prefetch_batch(source.query, at + int64_t(step) * ahead);
        use(KeyBatch(source, at - skew));
    }
}

// The masks of the candidates that go before a bracket, and of those inside it.
struct Sifted {
    unsigned before = 0, inside;

    template <class Batch>
    JP_DEVICE Sifted(const Batch &batch, const Bracket &bracket) {
        if constexpr (Bracket::has_low) {
            Candidate low = bracket.low, previous = {low.index - 1, low.bits - !low.index};
            before = ~batch.after(previous) & (low.index || low.bits ? batch.present : 0);
        }
        inside = batch.present & ~before & ~batch.after(bracket.high);
    }
};

// How many candidates the lanes before this one have chosen, and how many all have.
struct Share {
    int before, total;

    JP_DEVICE explicit Share(unsigned chosen) {
        int through = warp_inclusive_scan(__popc(chosen), Sum{});
        before = through - __popc(chosen);
        total = shuffle(through, 31);
    }
};

// For shared memory: a lane writes its chosen candidates in a row.
template <class Batch>
JP_DEVICE void store_chosen(const Batch &batch, unsigned chosen, Candidate *to) {
    auto at = batch.items();
    JP_UNROLL
    for (int j = 0; j < Batch::size; j++)
        if (chosen >> j & 1)
            *to++ = at(j);
}

// For global memory: all lanes call this, and neighbours write neighbouring slots.
template <class Batch>
JP_DEVICE void add_coalesced(const Batch &batch, unsigned chosen, const Outlet &outlet) {
    int total = warp_all_reduce(__popc(chosen), Sum{});
    Maybe<Counter> slot = total ? outlet.reserve(total) : Maybe<Counter>{};
    if (!slot.present)
        return;
    Candidate *to = in_global(outlet.items) + slot.value;
    auto at = batch.items();
    JP_UNROLL
    for (int j = 0; j < Batch::size; j++) {
        unsigned lanes = __ballot_sync(all_lanes, chosen >> j & 1);
        if (chosen >> j & 1)
            to[__popc(lanes & ((1u << lane_index()) - 1))] = at(j);
        to += __popc(lanes);
    }
}

} // namespace jp::detail::top_k
