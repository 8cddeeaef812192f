// Counts the first `valid` items of a blocked tile of bin numbers, which are integers of any type.
// Numbers outside [0, Bins) are dropped. `counts` is your own __shared__ array of int or unsigned.
#pragma once

#include <jitprim/block/tile.cuh>

namespace jp {

// Adds to the counts. It holds no barrier: they are whole after the next one.
template <int Threads, class Count, int Bins, class Bin, int Items>
JP_DEVICE void block_histogram_add(Count (&counts)[Bins], const Bin (&bins)[Items],
                                   int valid = Threads * Items) {
    using Wide = detail::Unsigned<(sizeof(Bin) > 4 ? sizeof(Bin) : 4)>;
    detail::for_items<Bin, Items>(detail::valid_in_thread<Threads, Items>(valid), [&](int k) {
        if (Wide(bins[k]) < Bins)
            atomicAdd(&counts[int(bins[k])], Count(1));
    });
}

// Replaces the counts, which every thread can read on return. They can be replaced or added to
// again after a barrier.
template <int Threads, class Count, int Bins, class Bin, int Items>
JP_DEVICE void block_histogram(Count (&counts)[Bins], const Bin (&bins)[Items],
                               int valid = Threads * Items) {
    static_assert(detail::is_block_size<Threads>);
    for (int bin = int(threadIdx.x); bin < Bins; bin += Threads)
        counts[bin] = 0;
    __syncthreads();
    block_histogram_add<Threads>(counts, bins, valid);
    __syncthreads();
}

} // namespace jp
