// How a warp moves consecutive items between a view and shared memory.
#pragma once

#include <jitprim/arch/async_copy.cuh>
#include <jitprim/device/common/views.cuh>

namespace jp::detail {

// An item's index in a span.
using Slot = unsigned;

// It has room for `Packs` packs of N items for each of `Lanes` lanes, and holds those from slot `low`
// to below `high`. Unless `HasLead`, `low` is 0. All lanes call each function.
template <class T, int N, int Packs, int Lanes, bool HasLead>
struct WarpSpan {
    static constexpr int tail_lane =
        HasLead ? 16 : 0; // the first that takes an item past the packs
    static_assert(N >= 1 && N <= 32 - tail_lane && (N & (N - 1)) == 0 && Packs >= 1);

    static constexpr int pack_width = Chunks<N * sizeof(T), 16>::width;
    static constexpr int item_width = Chunks<sizeof(T), alignof(T)>::width;

    // Arrays are copied with no register between, and await_copies waits for them.
    template <class View>
    static constexpr bool copies_packs = is_aligned_array<View, T> &&pack_width >= 4;
    template <class View>
    static constexpr bool copies_items = same<View, Array<T>> &&item_width >= 4;
    template <class View>
    static constexpr bool copies = copies_packs<View> || copies_items<View>;

    T *items;
    int64_t first; // the position of slot 0, a multiple of N
    Slot low, high;

    // The slots of the whole packs among those from `from` to below `to`.
    struct Whole {
        Slot begin, end;

        JP_DEVICE Whole(Slot from, Slot to)
            : begin(lesser(to, (from + N - 1) & -N)), end(greater(begin, to & -N)) {}
    };

    template <class View>
    JP_DEVICE void start_load(const View &view) const {
        if constexpr (copies_items<View>) {
            start_copies<item_width>(view.data, low, high);
        } else {
            Whole whole(low, high);
            if constexpr (copies_packs<View>)
                start_copies<pack_width>(view.data, whole.begin, whole.end);
            else
                load_packs(view, whole);
            for_loose_items(whole, [&](Slot k) {
                if constexpr (copies_packs<View> && item_width == sizeof(T) && item_width >= 4)
                    start_copy<item_width>(items + k, view.data + first + k);
                else
                    items[k] = convert<T>(view.at(first + k));
            });
        }
    }

    template <int Unrolled = Packs, class View>
    JP_DEVICE void store(const View &view) const {
        Whole whole(low, high);
        Slot mine = lane_index() * N;
        JP_UNROLL_BY(Unrolled)
        for (int k = 0; k < Packs * 32 * N; k += 32 * N)
            if (mine + k - whole.begin < whole.end - whole.begin)
                view.store(first + mine + k, load_pack<N, true>(items + mine + k));
        for_loose_items(whole, [&](Slot k) { view.put(first + k, items[k]); });
    }

  private:
    // Copies the slots from `from` to below `to`, in chunks of `Bytes`.
    template <int Bytes>
    JP_DEVICE void start_copies(const T *source, Slot from, Slot to) const {
        constexpr unsigned size = sizeof(T),
                           rows = divide_up<int>(Lanes * Packs * N * size, 32 * Bytes);
        unsigned start = from * size + lane_index() * Bytes;
        int left = int(to * size - start);
        auto *there = reinterpret_cast<const unsigned char *>(source + first) + start;
        auto *here = reinterpret_cast<unsigned char *>(items) + start;
        JP_UNROLL_BY(rows <= 48 ? rows : 8)
        for (int k = 0; k < int(rows) * 32 * Bytes; k += 32 * Bytes)
            if (k < left)
                start_copy<Bytes>(here + k, there + k);
    }

    // All packs are loaded, then converted, then stored. One that is not needed repeats the
    // warp's first, so that no branch keeps them from being in flight together, and a gather from
    // it has one address.
    template <class View>
    JP_DEVICE void load_packs(const View &view, Whole whole) const {
        Slot mine = whole.begin + lane_index() * N;
        if (mine >= whole.end)
            return;
        auto needed = [&](int j) { return mine + j * 32 * N < whole.end; };
        decltype(view.template load<N>(0)) loaded[Packs];
        Pack<T, N> converted[Packs];
        JP_UNROLL
        for (int j = 0; j < Packs; j++)
            loaded[j] =
                view.template load<N>(first + (needed(j) ? mine + j * 32 * N : whole.begin));
        JP_UNROLL
        for (int j = 0; j < Packs; j++)
            converted[j] = convert_pack<T>(loaded[j]);
        JP_UNROLL
        for (int j = 0; j < Packs; j++)
            if (needed(j))
                store_pack<true>(items + mine + j * 32 * N, converted[j]);
    }

    // Calls use(k) in one lane for each slot that is in no whole pack.
    template <class Use>
    JP_DEVICE void for_loose_items(Whole whole, const Use &use) const {
        Slot lane = lane_index();
        bool leads = HasLead && lane < tail_lane;
        if (Slot k = leads ? low + lane : whole.end + lane - tail_lane;
            N > 1 && k < (leads ? whole.begin : high))
            use(k);
    }
};

} // namespace jp::detail
