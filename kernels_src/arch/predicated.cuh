// Instructions under a predicate, where the compiler would rather select between two results. A
// select takes the pipe that comparisons also need, which is the busiest in a merge.
#pragma once

#include <jitprim/arch/base.cuh>

namespace jp::detail {

JP_DEVICE void add_if(bool wanted, int &sum, int step) {
#if JP_ARCH
    asm("{ .reg .pred p;\n"
        "setp.ne.u32 p, %1, 0;\n"
        "@p add.s32 %0, %0, %2; }"
        : "+r"(sum)
        : "r"(int(wanted)), "r"(step));
#else
    sum += wanted ? step : 0;
#endif
}

} // namespace jp::detail
