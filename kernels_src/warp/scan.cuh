// Running folds across a logical warp, in lane order. They need no shared memory.
#pragma once

#include <jitprim/arch/predicated.cuh>
#include <jitprim/thread/scan.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp {

// Each of the first `valid` lanes gets the fold of the items up to and with its own.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_inclusive_scan(T item, const Op &op, int valid = Width) {
    int lane = detail::lane_index() % Width;
    JP_UNROLL_BY(sizeof(T) <= 64 ? 5 : 1)
    for (int distance = 1; distance < Width; distance *= 2) {
        T below = shuffle_up<Width>(item, distance);
        bool folds = lane >= distance && lane < valid;
        if constexpr (detail::same<Op, Sum> && detail::is_one_of<T, int, unsigned>)
            detail::add_if(folds, reinterpret_cast<int &>(item), int(below));
        else if (folds)
            item = op(below, item);
    }
    return item;
}

// Each of the first `valid` lanes gets the fold of `init` and the items before its own.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_exclusive_scan(const T &item, const Op &op, const detail::Exactly<T> &init,
                                int valid = Width) {
    int lane = logical_lane<Width>();
    T before = shuffle_up<Width>(warp_inclusive_scan<Width>(item, op, valid), 1);
    if (lane > 0 && lane < valid)
        return op(init, before);
    return init;
}

} // namespace jp
