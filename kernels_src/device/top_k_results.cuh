// How the kernels of jp_top_k set down what they find. The prelude gives Args {keys, keys_out,
// values, values_out, indices}.
#pragma once

#include <jitprim/device/views.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail {

// All lanes call this, and each gets the first of `count` places. One atomic serves them all, since
// those at one address take turns.
template <class Counter>
JP_DEVICE Counter reserve_places(Counter *taken, int count) {
    int through = warp_inclusive_scan(count, Sum{});
    Counter first = lane_index() == 31 ? atomicAdd(taken, Counter(through)) : 0;
    return shuffle(first, 31) + Counter(through - count);
}

// Writes at `to` the item with this index in the segment that starts at `begin`.
template <class A>
JP_DEVICE void write_result(const A &args, int64_t segment, int64_t begin, int64_t index,
                            int64_t to) {
    if constexpr (given<decltype(A::keys_out)>)
        args.keys_out.put(to, args.keys.at(begin + index, segment));
    if constexpr (given<decltype(A::values)>)
        args.values_out.put(to, args.values.at(begin + index, segment));
    args.indices.put(to, index);
}

} // namespace jp::detail
