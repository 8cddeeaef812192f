// Folds across a block of `Threads` threads, a multiple of 32, in thread order. All threads call.
#pragma once

#include <jitprim/warp/reduce.cuh>

namespace jp {

// Declare it __shared__. It can be used again after a barrier.
template <class T, int Threads>
struct BlockReduceStorage {
    static_assert(Threads % 32 == 0 && Threads >= 32 && Threads <= 1024);
    detail::Room<T, Threads / 32> warp_totals;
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
        if (threadIdx.x < lanes_for_warps<Threads>)
            total = warp_reduce<lanes_for_warps<Threads>>(total, op, valid_warps);
    }
    return total;
}

} // namespace detail

// Folds the items of the first `valid` threads. The result lands in thread 0.
template <class T, int Threads, class Op>
JP_DEVICE T block_reduce(BlockReduceStorage<T, Threads> &storage, const T &item, const Op &op,
                         int valid = Threads) {
    T total = warp_reduce(item, op, detail::lesser(32, valid - 32 * detail::warp_index()));
    return detail::reduce_warp_totals(storage, total, op, detail::divide_up(valid, 32));
}

} // namespace jp
