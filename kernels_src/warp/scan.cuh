// Running folds across a logical warp, in lane order. They need no shared memory.
#pragma once

#include <jitprim/warp/shuffle.cuh>

namespace jp {

// Each of the first `valid` lanes gets the fold of the items up to and with its own.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_inclusive_scan(T item, const Op &op, int valid = Width) {
    int lane = detail::lane_index() % Width;
    JP_UNROLL_BY(sizeof(T) <= 64 ? 5 : 1)
    for (int distance = 1; distance < Width; distance *= 2) {
        T below = shuffle_up<Width>(item, distance);
        if (lane >= distance && lane < valid)
            item = op(below, item);
    }
    return item;
}

} // namespace jp
