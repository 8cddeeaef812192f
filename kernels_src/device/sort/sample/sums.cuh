// The folds across a block that the sample sort needs. All threads call, and each call is a barrier.
#pragma once

#include <jitprim/device/sort/sample/keys.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail::sort {

// Lane w gets the item of warp w, and the lanes past the last warp a default one.
template <class T>
JP_DEVICE T gather_warps(const T &of_warp) {
    __shared__ Uninitialized<T, threads / 32> all;
    if (lane_index() == 0)
        all[warp_index()] = of_warp;
    __syncthreads();
    T found = lane_index() < threads / 32 ? all[lane_index()] : T{};
    __syncthreads();
    return found;
}

template <class T>
struct Sums {
    T before, total;
};

template <class T>
JP_DEVICE Sums<T> block_sums(T mine) {
    T through = warp_inclusive_scan(mine, Sum{}), of_warp = gather_warps(shuffle(through, 31));
    T earlier = warp_all_reduce(lane_index() < warp_index() ? of_warp : T(0), Sum{});
    return {earlier + through - mine, warp_all_reduce(of_warp, Sum{})};
}

JP_DEVICE Extent<Bits> block_extent(const Extent<Bits> &mine) {
    return gather_warps(mine.across_warp()).across_warp();
}

} // namespace jp::detail::sort
