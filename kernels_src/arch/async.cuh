// Copies of 16 aligned bytes from global to shared memory. From sm_80 on they take no registers,
// and the thread goes on meanwhile.
#pragma once

#include <jitprim/arch/base.cuh>

namespace jp::detail {

JP_DEVICE void start_vector_copy(uint4 *to, const uint4 *from) {
#if JP_ARCH >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(uint32_t(__cvta_generic_to_shared(to))), "l"(from)
                 : "memory");
#else
    *to = *from;
#endif
}

// Returns once this thread's copies are done. Other threads can read them after a barrier.
JP_DEVICE void await_vector_copies() {
#if JP_ARCH >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}

} // namespace jp::detail
