// Folds across a block of `Threads` threads, a multiple of 32, in thread order. All threads call.
#pragma once

#include <jitprim/block/tile.cuh>
#include <jitprim/thread/reduce.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp {

// Declare it __shared__. It can be used again after a barrier.
template <class T, int Threads>
struct BlockReduceStorage {
    static_assert(detail::is_block_size<Threads>);
    alignas(16) alignas(T) detail::Room<T, Threads / 32> warp_totals;
};

namespace detail {

// The width of the narrowest logical warp that has a lane for each warp of the block.
template <int Threads>
constexpr int lanes_for_warps =
    Threads <= 32 ? 1 : 2 * lanes_for_warps<(Threads / 32 + 1) / 2 * 32>;

// Folds the items of lane 0 of the first `valid_warps` warps, into thread 0.
template <class T, int Threads, class Op>
JP_DEVICE T reduce_warp_totals(BlockReduceStorage<T, Threads> &storage, T total, const Op &op,
                               int valid_warps) {
    if constexpr (Threads > 32) {
        if (lane_index() == 0 && warp_index() < valid_warps)
            storage.warp_totals[warp_index()] = total;
        __syncthreads();
        if (int(threadIdx.x) < valid_warps)
            total = storage.warp_totals[threadIdx.x];
        constexpr int width = Threads > 128 ? 32 : lanes_for_warps<Threads>;
        if (threadIdx.x < width)
            total = warp_reduce<width>(total, op, lesser(valid_warps, Threads / 32));
    }
    return total;
}

} // namespace detail

// Folds the items of the first `valid` threads. The result lands in thread 0.
template <class T, int Threads, class Op>
JP_DEVICE T block_reduce(BlockReduceStorage<T, Threads> &storage, const T &item, const Op &op,
                         int valid = Threads) {
    T total = warp_reduce(item, op, detail::valid_in_warp<Threads>(valid));
    return detail::reduce_warp_totals(storage, total, op, detail::warps_with_items<Threads>(valid));
}

// Folds the first `valid` items of a blocked tile. The result lands in thread 0.
template <class T, int Threads, int Items, class Op>
JP_DEVICE T block_reduce(BlockReduceStorage<T, Threads> &storage, const T (&items)[Items],
                         const Op &op, int valid = Threads * Items) {
    T mine = thread_reduce(items, op, detail::valid_in_thread<Threads, Items>(valid));
    return block_reduce(storage, mine, op, detail::threads_with_items<Threads, Items>(valid));
}

// The same two, with the result in every thread.
template <class T, int Threads, class Op>
JP_DEVICE T block_all_reduce(BlockReduceStorage<T, Threads> &storage, const T &item, const Op &op,
                             int valid = Threads) {
    T total = warp_reduce(item, op, detail::valid_in_warp<Threads>(valid));
    if (detail::lane_index() == 0)
        storage.warp_totals[detail::warp_index()] = total;
    __syncthreads();
    int valid_warps = detail::warps_with_items<Threads>(valid);
    if constexpr (Threads <= detail::max_threads_for_serial_warps) {
        total = storage.warp_totals[0];
        detail::for_items<T, Threads / 32 - 1>(
            valid_warps - 1, [&](int k) { total = op(total, storage.warp_totals[k + 1]); });
        return total;
    } else {
        total = storage.warp_totals[detail::lesser(detail::lane_index(), Threads / 32 - 1)];
        return warp_all_reduce(total, op, valid_warps);
    }
}

template <class T, int Threads, int Items, class Op>
JP_DEVICE T block_all_reduce(BlockReduceStorage<T, Threads> &storage, const T (&items)[Items],
                             const Op &op, int valid = Threads * Items) {
    T mine = thread_reduce(items, op, detail::valid_in_thread<Threads, Items>(valid));
    return block_all_reduce(storage, mine, op, detail::threads_with_items<Threads, Items>(valid));
}

} // namespace jp
