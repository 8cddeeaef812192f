// Running folds across a block of `Threads` threads, a multiple of 32, in thread order. All threads
// call.
#pragma once

#include <jitprim/block/tile.cuh>
#include <jitprim/thread/reduce.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp {

// Declare it __shared__. It can be used again after a barrier.
template <class T, int Threads>
struct BlockScanStorage {
    static_assert(detail::is_block_size<Threads>);
    // Each warp's total, which block_scan_after replaces with all that precedes the warp.
    alignas(16) alignas(T) detail::Room<T, Threads / 32> of_warp;
    bool has_prefix;
};

// Each of the first `valid` threads, at least one, gets the fold of a prefix and the items before
// its own. All lanes of warp 0 call `Maybe<T> get_prefix(const T &aggregate)`, once, with the fold
// of the block's items, and must all give the same answer.
template <class T, int Threads, class Op, class GetPrefix>
JP_DEVICE Maybe<T> block_scan_after(BlockScanStorage<T, Threads> &storage, const T &item,
                                    const Op &op, int valid, const GetPrefix &get_prefix) {
    int lane = detail::lane_index(), warp = detail::warp_index();
    int valid_lanes = detail::lesser(32, valid - 32 * warp);
    T inclusive = warp_inclusive_scan(item, op, valid_lanes);
    if (lane == valid_lanes - 1)
        storage.of_warp[warp] = inclusive;
    T before_in_warp = shuffle_up(inclusive, 1);
    __syncthreads();

    if (warp == 0) {
        int valid_warps = detail::divide_up(valid, 32);
        T total = storage.of_warp[detail::lesser(lane, valid_warps - 1)];
        total = warp_inclusive_scan(total, op, valid_warps);
        Maybe<T> before = get_prefix(shuffle(total, valid_warps - 1));
        if (lane == 0)
            storage.has_prefix = before.present;
        total = shuffle_up(total, 1);
        __syncwarp();
        if (lane > 0 && lane < valid_warps)
            before.append(total, op);
        if (lane < valid_warps && before.present)
            storage.of_warp[lane] = before.value;
    }
    __syncthreads();

    Maybe<T> before;
    if (lane < valid_lanes && (warp > 0 || storage.has_prefix))
        before = storage.of_warp[warp];
    if (lane < valid_lanes && lane > 0)
        before.append(before_in_warp, op);
    return before;
}

template <class T>
struct Scanned {
    T value; // this thread's result
    T total; // the fold of the prefix and all valid items, for every thread
};

namespace detail {

// Folds the totals of the warps before this one into `before`, and gives that and all the totals.
// Every warp does this for itself, which saves a barrier.
template <class T, int Threads, class Op>
JP_DEVICE T fold_earlier_warps(BlockScanStorage<T, Threads> &storage, Maybe<T> &before,
                               const Op &op, int valid_warps) {
    Maybe<T> total = before;
    if constexpr (Threads <= max_threads_for_serial_warps) {
        for_items<T, Threads / 32>(valid_warps, [&](int warp) {
            if (warp > 0 && warp == warp_index())
                before.value = total.value;
            total.append(storage.of_warp[warp], op);
        });
    } else {
        T of_lane = storage.of_warp[lesser(lane_index(), Threads / 32 - 1)];
        of_lane = warp_inclusive_scan(of_lane, op, valid_warps);
        T earlier = shuffle(of_lane, warp_index() - 1), all = shuffle(of_lane, valid_warps - 1);
        if (warp_index() > 0 && warp_index() < valid_warps)
            before.append(earlier, op);
        if (valid_warps > 0)
            total.append(all, op);
    }
    before.present |= warp_index() > 0;
    return total.value;
}

// Folds the items of the threads before this one into `before`, and gives the total.
template <class T, int Threads, class Op>
JP_DEVICE T fold_earlier_threads(BlockScanStorage<T, Threads> &storage, Maybe<T> &before,
                                 const T &item, const Op &op, int valid) {
    int lane = lane_index(), valid_lanes = valid_in_warp<Threads>(valid);
    T inclusive = warp_inclusive_scan(item, op, valid_lanes);
    if (lane == valid_lanes - 1)
        storage.of_warp[warp_index()] = inclusive;
    T before_in_warp = shuffle_up(inclusive, 1);
    __syncthreads();
    T total = fold_earlier_warps(storage, before, op, divide_up(valid, 32));
    if (lane > 0 && lane < valid_lanes)
        before.append(before_in_warp, op);
    return total;
}

} // namespace detail

// These replace each of the first `valid` items of a blocked tile with the fold of the prefix and
// the items up to it: with it, or without it. Every thread gives the same prefix and gets the
// total, which is the next tile's prefix. With no prefix and no items the total has no meaning.
template <class T, int Threads, int Items, class Op>
JP_DEVICE T block_inclusive_scan(BlockScanStorage<T, Threads> &storage, T (&items)[Items],
                                 const Op &op, int valid = Threads * Items,
                                 detail::Exactly<Maybe<T>> prefix = {}) {
    int mine = detail::valid_in_thread<Threads, Items>(valid);
    T total = detail::fold_earlier_threads(storage, prefix, thread_reduce(items, op, mine), op,
                                           detail::threads_with_items<Threads, Items>(valid));
    thread_inclusive_scan(items, op, mine, prefix);
    return total;
}

template <class T, int Threads, int Items, class Op>
JP_DEVICE T block_exclusive_scan(BlockScanStorage<T, Threads> &storage, T (&items)[Items],
                                 const Op &op, const detail::Exactly<T> &prefix,
                                 int valid = Threads * Items) {
    int mine = detail::valid_in_thread<Threads, Items>(valid);
    Maybe<T> before = prefix;
    T total = detail::fold_earlier_threads(storage, before, thread_reduce(items, op, mine), op,
                                           detail::threads_with_items<Threads, Items>(valid));
    thread_exclusive_scan(items, op, before.value, mine);
    return total;
}

// The same for one item a thread.
template <class T, int Threads, class Op>
JP_DEVICE Scanned<T> block_inclusive_scan(BlockScanStorage<T, Threads> &storage, const T &item,
                                          const Op &op, int valid = Threads,
                                          const detail::Exactly<Maybe<T>> &prefix = {}) {
    T items[] = {item};
    T total = block_inclusive_scan(storage, items, op, valid, prefix);
    return {items[0], total};
}

template <class T, int Threads, class Op>
JP_DEVICE Scanned<T> block_exclusive_scan(BlockScanStorage<T, Threads> &storage, const T &item,
                                          const Op &op, const detail::Exactly<T> &prefix,
                                          int valid = Threads) {
    T items[] = {item};
    T total = block_exclusive_scan(storage, items, op, prefix, valid);
    return {items[0], total};
}

} // namespace jp
