// A block's radix sort of all that it has to sort, which skips the bytes in which no keys differ.
#pragma once

#include <jitprim/block/radix_sort.cuh>

namespace jp::detail {

// A bit for each of the first `Places` bytes in which some of the block's `differences` is not 0.
template <int Places, int Threads, class Bits>
JP_DEVICE uint32_t varying_places(Bits differences) {
    __shared__ uint32_t of_warp[Threads / 32];
    uint32_t places = 0;
    JP_UNROLL
    for (int place = 0; place < Places; place++)
        places |= uint32_t(__any_sync(all_lanes, digit_of(differences, place))) << place;
    if (lane_index() == 0)
        of_warp[warp_index()] = places;
    __syncthreads();
    JP_UNROLL
    for (int warp = 0; warp < Threads / 32; warp++)
        places |= of_warp[warp];
    return places;
}

// Sorts the first `n` of the sorter's bits, which have `Places` bytes. Those past them repeat some
// of these, and so does `any`, which is the same in all threads.
template <int Places, bool Stable, int Threads, int Items, class Storage, class Bits>
JP_DEVICE void sort_by_varying_bytes(BitsSorter<Stable, Threads, Items, Storage, Bits> &sorter,
                                     Bits any, int n) {
    Bits differences = 0;
    JP_UNROLL
    for (int k = 0; k < Items; k++)
        differences |= sorter.bits[k] ^ any;
    uint32_t places = greater(varying_places<Places, Threads>(differences), 1u);

    Bits greatest = any;
    JP_UNROLL
    for (int place = 0; place < Places; place++)
        greatest |= Bits(places >> place & 1 ? radix_bins - 1 : 0) << 8 * place;
    JP_UNROLL
    for (int k = 0; k < Items; k++)
        if (position_in_rows<Items>(k) >= n)
            sorter.bits[k] = greatest;
    sorter.sort(places, n);
}

} // namespace jp::detail
