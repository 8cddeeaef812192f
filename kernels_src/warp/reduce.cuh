// Folds across a logical warp, in lane order. They need no shared memory.
#pragma once

#include <jitprim/warp/shuffle.cuh>

namespace jp {

// Folds the items of the first `valid` lanes. The result lands in lane 0.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_reduce(T item, const Op &op, int valid = Width) {
    int lane = detail::lane_index() % Width;
    JP_UNROLL_BY(sizeof(T) <= 64 ? 5 : 1)
    for (int distance = 1; distance < Width; distance *= 2) {
        T above = shuffle_down<Width>(item, distance);
        if (lane + distance < valid)
            item = op(item, above);
    }
    return item;
}

} // namespace jp
