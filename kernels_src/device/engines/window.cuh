// A warp's items, staged in shared memory, and the boundaries among them at which folds restart.
//
// A window starts at a multiple of `grain`, so that packs are aligned, and holds items only from
// slot `low` to below `high`. Each lane owns `packs` consecutive packs: an odd number, so that
// there are no bank conflicts.
#pragma once

#include <jitprim/device/common/big_items.cuh>
#include <jitprim/device/common/carry.cuh>
#include <jitprim/device/common/segments.cuh>
#include <jitprim/device/common/warp_span.cuh>
#include <jitprim/device/engines/fold_with.cuh>
#include <jitprim/device/engines/window.h>

namespace jp::detail {

constexpr int warps = threads / 32, lane_items = pack * packs, window_items = lanes * lane_items;
static_assert(lane_items <= JPI_MAX_LANE_ITEMS && grain % pack == 0 && grain <= window_items);
static_assert(threads % 32 == 0 && lanes >= 1 && lanes <= 32);
static_assert((grain & (grain - 1)) == 0);

// How many blocks should fit on a multiprocessor. That of sm_75 has shared memory for just one.
constexpr int resident_blocks = JP_ARCH == 750 ? 1 : residents;

// All lanes of a warp call each function, unless it says otherwise. A boundary has the slot of the
// item after it.
template <class T>
class Window : WarpSpan<T, pack, packs, lanes, true> {
    using Span = WarpSpan<T, pack, packs, lanes, true>;
    using Whole = typename Span::Whole;
    using Span::items;
    using Mask = Conditional<(lane_items < 32), uint32_t, uint64_t>;
    static constexpr int mask_words = sizeof(Mask) / 4;

    static_assert(sizeof(Carry<T>) <= jpi_carry_bytes(sizeof(T)));

    Mask boundaries = 0; // bit k: one lies just before this lane's item k

    JP_DEVICE static Mask *marks_of(int lane) {
        __shared__ Mask marks[threads];
        return marks + warp_index() * 32 + lane;
    }

    template <int N, class Fold>
    JP_DEVICE Maybe<typename Fold::Partial> fold_packs(const Fold &fold, Slot from, Slot to) const {
        typename Fold::template Running<N> running = {};
        JP_NO_UNROLL
        for (Slot k = from; k < to; k += N)
            running.add(fold, load_pack<N, true>(items + k), first + k);
        return running.result(fold);
    }

    template <int N, class Change>
    JP_DEVICE void replace_packs(Slot from, Slot to, const Change &change) const {
        Mask rest = boundaries >> (from - lane_index() * lane_items) % (8 * sizeof(Mask));
        JP_NO_UNROLL
        for (Slot k = from; k < to; k += N, rest >>= N) {
            Pack<T, N> held = load_pack<N, true>(items + k);
            JP_UNROLL
            for (int j = 0; j < N; j++)
                held.set(j, change(held[j], bool(uint32_t(rest) >> j & 1)));
            store_pack<true>(items + k, held);
        }
    }

    JP_DEVICE Slot my_end() const { return lesser<Slot>(high, (lane_index() + 1) * lane_items); }

  public:
    using Span::first, Span::low, Span::high;

    // It takes as many of the first of `wanted` as fit.
    JP_DEVICE explicit Window(Range wanted) {
        items = reinterpret_cast<T *>(dynamic_shared()) + warp_index() * window_items;
        first = wanted.begin & -int64_t(grain);
        low = Slot(wanted.begin - first);
        high = Slot(lesser<int64_t>(wanted.end - first, window_items));
        __syncwarp();
        *marks_of(lane_index()) = 0;
        __syncwarp();
    }

    JP_DEVICE T &operator[](Slot k) const { return items[k]; }

    // The lane that a boundary at slot k belongs to, and the first slot in use of a lane.
    JP_DEVICE static int owner(Slot k) { return int(lesser<Slot>(k / lane_items, lanes - 1)); }
    JP_DEVICE Slot start_of(int lane) const { return greater<Slot>(low, lane * lane_items); }

    // Other work, such as marking, can go between this and await_load.
    template <class View>
    JP_DEVICE void start_load(const View &view) const {
        if constexpr (is_big<T> && !Span::template copies<View>)
            for (Slot k = low + lane_index(); k < high; k += 32)
                load_big(items[k], view, first + k);
        else
            Span::start_load(view);
    }

    // Any one lane marks a boundary at k + j for each bit j of `bits`, which stay within a pack.
    JP_DEVICE void mark(Slot k, uint32_t bits = 1) const {
        int lane = owner(k);
        Slot bit = k - lane * lane_items;
        atomicOr(reinterpret_cast<uint32_t *>(marks_of(lane)) + bit / 32 % mask_words,
                 bits << bit % 32);
    }

    // Waits for the items and the marks.
    JP_DEVICE void await_load() {
        await_copies();
        __syncwarp();
        boundaries = *marks_of(lane_index());
    }

    // Any one lane folds the slots from `from` to below `to`, with a Fold as in fold.cuh.
    template <class Fold>
    JP_DEVICE Maybe<typename Fold::Partial> fold(const Fold &how, Slot from, Slot to) const {
        if constexpr (pack == 1) {
            return fold_packs<1>(how, from, to);
        } else {
            Whole whole(from, to);
            auto result = fold_packs<1>(how, from, whole.begin);
            result.append(fold_packs<pack>(how, whole.begin, whole.end), how);
            if (whole.end < to)
                result.append(fold_packs<1>(how, whole.end, to), how);
            return result;
        }
    }

    // The carry out of this lane's items.
    template <class Fold>
    JP_DEVICE Carry<typename Fold::Partial> carry(const Fold &how) const {
        Slot last = lane_index() * lane_items + 63 - __clzll((long long)(boundaries | 1));
        return Carry<typename Fold::Partial>::of(fold(how, greater(low, last), my_end()),
                                                 boundaries != 0);
    }

    // Where a lane has one slot: the flags of that carry, and what is at the slot.
    JP_DEVICE uint32_t carry_flags() const {
        return (has_item() && boundaries < 2 ? Carry<T>::present_bit : 0) |
               (boundaries ? Carry<T>::closed_bit : 0);
    }
    JP_DEVICE bool has_item() const { return start_of(lane_index()) < my_end(); }
    JP_DEVICE bool item_restarts() const { return boundaries & 1; }

    // As `carry`, but it also replaces each item with the fold of this lane's items up to it, back
    // to the last boundary. So a fold that ends at a boundary is then just read.
    template <class Fold>
    JP_DEVICE Carry<T> accumulate(const Fold &how) const {
        Slot start = lane_index() * lane_items;
        Slot from = lesser<Slot>(start_of(lane_index()) - start, lane_items);
        Slot to = greater(my_end(), start) - start;
        Mask continues = ~boundaries & Mask(-2) << from & ~(Mask(-1) << to);
        T running;
        JP_UNROLL
        for (int k = 0; k < lane_items; k += pack) {
            Pack<T, pack> held = load_pack<pack, true>(items + start + k);
            JP_UNROLL
            for (int j = 0; j < pack; j++) {
                T item = held[j];
                if (k + j > 0 && (continues >> (k + j) & 1))
                    item = how(running, item);
                held.set(j, running = item);
            }
            store_pack<true>(items + start + k, held);
        }
        __syncwarp();
        return Carry<T>::of({items[start + greater(to, 1U) - 1], from < to && !(boundaries >> to)},
                            boundaries != 0);
    }

    // Replaces each of this lane's items, in order, with change(item, follows_a_boundary).
    template <class Change>
    JP_DEVICE void replace(const Change &change) const {
        Slot from = start_of(lane_index()), to = my_end();
        Whole whole(from, to);
        __syncwarp();
        if constexpr (pack > 1)
            replace_packs<1>(from, whole.begin, change);
        replace_packs<pack>(whole.begin, whole.end, change);
        if constexpr (pack > 1)
            replace_packs<1>(whole.end, to, change);
        __syncwarp();
    }

    template <class View>
    JP_DEVICE void store(const View &view) const {
        if constexpr (is_big<T>)
            for (Slot k = low + lane_index(); k < high; k += 32)
                store_big(view, first + k, items[k]);
        else
            Span::store(view);
    }
};

// For the preconditions of a kernel whose warps each hold a Window<T>.
template <class T>
JP_DEVICE void require_windows() {
    JP_REQUIRE(dynamic_shared_bytes() >= warps * window_items * sizeof(T));
}

} // namespace jp::detail
