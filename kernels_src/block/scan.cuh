// Running folds across a block of `Threads` threads, a multiple of 32, in thread order. All threads
// call.
#pragma once

#include <jitprim/warp/scan.cuh>

namespace jp {

// Declare it __shared__. It can be used again after a barrier.
template <class T, int Threads>
struct BlockScanStorage {
    static_assert(Threads % 32 == 0 && Threads >= 32 && Threads <= 1024);
    detail::Room<T, Threads / 32> of_warp; // first each warp's total, then all that precedes it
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

} // namespace jp
