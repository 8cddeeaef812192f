// Comparisons through the adder's carry, which ptxas does not think of.
#pragma once

#include <jitprim/arch/base.cuh>

namespace jp::detail {

// 2 * mask + (a > b). It takes little more than half the time of a comparison and a selection.
template <class T>
JP_DEVICE uint32_t shift_in_greater(uint32_t mask, T a, T b) {
#ifndef JP_HOST
    if constexpr (same<T, uint64_t>) {
        asm("{ .reg .u64 sum; add.cc.u64 sum, %1, %2; addc.u32 %0, %0, %0; }"
            : "+r"(mask)
            : "l"(a), "l"(~b));
        return mask;
    }
#endif
    return 2 * mask + (a > b);
}

} // namespace jp::detail
