// A stable sort across a logical warp. less(a, b) says whether a goes strictly before b.
//
// Lane l holds items l * Items to l * Items + Items - 1, before and after. An odd `Items` is
// fastest. If `less` is no strict weak order, the result is unspecified but made of the given
// items.
#pragma once

#include <jitprim/thread/merge.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp {

// Declare one __shared__ for each logical warp. It can be used again after a __syncwarp().
template <class Key, int Items, int Width = 32, class Value = NoValue>
struct WarpMergeSortStorage {
    detail::PairRoom<Key, Value, Width * Items> room;
};

namespace detail {

// Sorts across a team of `Threads`, among which this is number `thread`. `shared` has room for all
// their items. meet(span) is a barrier for at least each aligned group of `span` threads.
template <int Threads, class Key, class Value, int Items, class Less, class Meet>
JP_DEVICE void sort_as_team(Pairs<Key, Value> shared, int thread, Key (&keys)[Items],
                            Value (&values)[Items], const Less &less, int valid, const Meet &meet) {
    int first = thread * Items;
    thread_sort(keys, values, less, valid - first);
    JP_NO_UNROLL
    for (int span = 1; span < Threads && span * Items < valid; span *= 2) {
        if (span > 1)
            meet(span);
        if (first < valid)
            shared.put(first, keys, values);
        meet(2 * span);
        if (first < valid) {
            int begin = (thread & -(2 * span)) * Items;
            int middle = lesser(begin + span * Items, valid);
            TwoRuns runs = {begin, middle, middle, lesser(middle + span * Items, valid)};
            runs = skip_merged<Items>(shared.keys, runs, first - begin, span, less);
            take_merged(shared, runs, keys, values, less);
        }
    }
}

} // namespace detail

// Sorts the logical warp's first `valid` keys, and their values with them. The others are never
// compared, and are unspecified afterwards. All its lanes give the same `valid`.
template <class Key, int Items, int Width, class Value, class Less>
JP_DEVICE void warp_merge_sort(WarpMergeSortStorage<Key, Items, Width, Value> &storage,
                               Key (&keys)[Items], Value (&values)[Items], const Less &less,
                               int valid = Width * Items) {
    unsigned lanes = detail::lanes_of_group<Width>();
    detail::sort_as_team<Width>(storage.room.pairs(), detail::lane_index() % Width, keys, values,
                                less, detail::lesser(valid, Width * Items),
                                [=](int) { __syncwarp(lanes); });
}

template <class Key, int Items, int Width, class Less>
JP_DEVICE void warp_merge_sort(WarpMergeSortStorage<Key, Items, Width> &storage, Key (&keys)[Items],
                               const Less &less, int valid = Width * Items) {
    NoValue none[Items];
    warp_merge_sort(storage, keys, none, less, valid);
}

} // namespace jp
