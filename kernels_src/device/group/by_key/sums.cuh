// A sum of a few thousand terms, which a warp can do without the help of another launch.
#pragma once

#include <jitprim/warp/reduce.cuh>

namespace jp::detail::group {

// All lanes call, and get the sum of term(k) for k below `count`.
template <class Term>
JP_DEVICE auto sum_as_warp(uint32_t count, const Term &term) {
    decltype(+term(0)) sum = 0;
    JP_UNROLL_BY(8)
    for (uint32_t k = lane_index(); k < count; k += 32)
        sum += term(k);
    return warp_all_reduce(sum, Sum{});
}

} // namespace jp::detail::group
