// How a warp reads a source, a batch at a time, and sifts it by a bracket. A mask has a bit for each
// of a lane's candidates.
#pragma once

#include <jitprim/arch/carry.cuh>
#include <jitprim/device/top_k/candidates.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::top_k {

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

// items[j], by a tree of selections, since registers cannot be indexed.
template <int Count, class T>
JP_DEVICE T register_at(const T *items, int j) {
    if constexpr (Count == 1) {
        return items[0];
    } else {
        T low = register_at<Count / 2>(items, j),
          high = register_at<Count / 2>(items + Count / 2, j);
        return j & Count / 2 ? high : low;
    }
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
        if (start < source.count && source.count - start >= warp_size) {
            const auto &[args, segment, keys, number] = source.query;
            JP_UNROLL
            for (int p = 0; p < size; p += pack) {
                auto loaded = args.keys.load<pack>(keys.begin + index(0) + 32 * p, segment);
                JP_UNROLL
                for (int j = 0; j < pack; j++)
                    bits[p + j] = opaque(KeyOrder{args}.bits(loaded[j]));
            }
        } else {
            JP_UNROLL
            for (int j = 0; j < size; j++) {
                bits[j] = source.key(lesser(index(j), source.count - 1)).bits;
                present &= index(j) < source.count ? ~0u : ~(1u << j);
            }
        }
    }

    // All lanes call use(is_chosen, item) together. Few keys are chosen as a rule, so they take a
    // step for each that a lane has chosen, not for each that it holds.
    template <class Use>
    JP_DEVICE void for_chosen(unsigned chosen, const Use &use) const {
        JP_NO_UNROLL
        for (; __any_sync(all_lanes, chosen); chosen &= chosen - 1) {
            int j = __ffs(int(chosen)) - 1;
            use(chosen != 0, {index(j), register_at<size>(bits, j)});
        }
    }

    // Unless the bound's index lies in the batch, any one of the batch's settles all ties.
    JP_DEVICE unsigned after(const Candidate &bound) const {
        if (__any_sync(all_lanes, bound.index - start < warp_size || start > Position(-pack)))
            return mask_after<size>([&](int j) { return Candidate{index(j), bits[j]}; }, bound);
        return mask_after<size>([&](int j) { return Candidate{start, bits[j]}; }, bound);
    }

  private:
    // Or the last step of a descending order would be shared with the other branch, and not fused.
    JP_DEVICE static Bits opaque(Bits bits) {
        return move_words(bits, [](uint32_t word) { return opaque_value(word); });
    }

    // The lane is opaque, or all of these would be hoisted into registers.
    JP_DEVICE Position index(unsigned j) const {
        return start + opaque_value(lane_index()) * pack + (j / pack * pack * 32 + j % pack);
    }
};

// The same of a list.
struct ListBatch {
    static constexpr int size = KeyBatch::size / 2, warp_size = 32 * size;

    Candidate items[size];
    unsigned present = 0;

    JP_DEVICE ListBatch(const Source &source, Position start) {
        JP_UNROLL
        for (int j = 0; j < size; j++) {
            Position i = start + 32 * j + lane_index();
            items[j] = in_global(source.list)[lesser(i, source.count - 1)];
            present |= i < source.count ? 1u << j : 0;
        }
    }

    template <class Use>
    JP_DEVICE void for_chosen(unsigned chosen, const Use &use) const {
        JP_UNROLL
        for (int j = 0; j < size; j++)
            use(chosen >> j & 1, items[j]);
    }

    JP_DEVICE unsigned after(const Candidate &bound) const {
        return mask_after<size>([&](int j) { return items[j]; }, bound);
    }
};

// Calls use(batch) for the share of a source that falls to number `warp` of `warps`.
template <class Batch, class Use>
JP_DEVICE void for_batches_of(const Source &source, Position skew, Position warp, Position warps,
                              const Use &use) {
    JP_NO_UNROLL
    for (Position at = warp * Batch::warp_size; at < source.count + skew;
         at += warps * Batch::warp_size)
        use(Batch(source, at - skew));
}

template <class Use>
JP_DEVICE void for_batches(const Source &source, Position warp, Position warps, const Use &use) {
    if (source.list)
        for_batches_of<ListBatch>(source, 0, warp, warps, use);
    else
        for_batches_of<KeyBatch>(source, Position(source.query.keys.begin) % pack, warp, warps,
                                 use);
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

// All lanes call these.
JP_DEVICE int count_chosen(unsigned chosen) {
    return warp_all_reduce(__popc(chosen), Sum{});
}

template <class Batch>
JP_DEVICE void store_chosen(const Batch &batch, unsigned chosen, Candidate *to) {
    unsigned stored = 0;
    batch.for_chosen(chosen, [&](bool is_chosen, const Candidate &item) {
        unsigned lanes = __ballot_sync(all_lanes, is_chosen);
        if (is_chosen)
            to[stored + __popc(lanes & ((1u << lane_index()) - 1))] = item;
        stored += __popc(lanes);
    });
}

template <class Batch>
JP_DEVICE void add_chosen(const Batch &batch, unsigned chosen, const Outlet &outlet) {
    if (int count = count_chosen(chosen))
        if (Maybe<Counter> slot = outlet.reserve(count); slot.present)
            store_chosen(batch, chosen, outlet.items + slot.value);
}

} // namespace jp::detail::top_k
