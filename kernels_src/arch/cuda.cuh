// Instructions that CUDA C++ has no name for. host.cuh is the twin of this file.
#pragma once

#define JP_DEVICE __device__ __forceinline__
#define JP_OUTLINED __device__ __noinline__ inline
#define JP_UNROLL _Pragma("unroll")
#define JP_UNROLL_BY(times) JP_PRAGMA_(unroll(times))
#define JP_PRAGMA_(text) _Pragma(#text)
#define JP_NO_UNROLL _Pragma("unroll 1")

namespace jp::detail {

// The block's dynamic shared memory, aligned to 128 bytes.
JP_DEVICE unsigned char *dynamic_shared() {
    extern __shared__ __align__(128) unsigned char jp_dynamic_shared[];
    return jp_dynamic_shared;
}

// The same object, at an address that the compiler cannot follow.
template <class T>
JP_DEVICE const T &opaque_ref(const T &object) {
    const T *address = &object;
    asm volatile("" : "+l"(address));
    return *address;
}

// Before CUDA 13.4, ptxas can get a clamp to [0, x] wrong once it has fused it into a VIMNMX.RELU.
// It cannot see the zero in this form.
JP_DEVICE int unfused_max(int a, int b) {
    uint32_t biased;
    asm("max.u32 %0, %1, %2;" : "=r"(biased) : "r"(a ^ 0x80000000u), "r"(b ^ 0x80000000u));
    return int(biased ^ 0x80000000u);
}

// The same word, which the compiler must work out by here and then knows nothing of.
JP_DEVICE uint32_t opaque_value(uint32_t word) {
    asm volatile("" : "+r"(word));
    return word;
}

// A pointer that is known to be to global memory, so that accesses through it can pass those to
// shared memory.
template <class T>
JP_DEVICE T *in_global(T *pointer) {
    size_t address;
    asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(pointer));
    return static_cast<T *>(__cvta_global_to_generic(address));
}

// Accesses to global memory that other blocks see whole and soon, and that order nothing else.
JP_DEVICE uint32_t load_relaxed(const uint32_t *from) {
    uint32_t word;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(from) : "memory");
    return word;
}

JP_DEVICE uint64_t load_relaxed(const uint64_t *from) {
    uint64_t word;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
    return word;
}

JP_DEVICE void store_relaxed(uint32_t *to, uint32_t word) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(to), "r"(word) : "memory");
}

JP_DEVICE void store_relaxed(uint64_t *to, uint64_t word) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(to), "l"(word) : "memory");
}

// Between a thread's accesses and its relaxed store, this releases them to the GPU. Between its
// relaxed load and later accesses, it acquires.
JP_DEVICE void fence_acquire_release() {
    asm volatile("fence.acq_rel.gpu;" : : : "memory");
}

JP_DEVICE void prefetch_to_l2(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

// In a kernel that may start early: returns once all that the launch before it wrote can be seen.
JP_DEVICE void wait_for_previous_grid() {
#if JP_ARCH >= 900
    asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

// Lets such a kernel start once every block of this one has come here or ended.
JP_DEVICE void let_next_grid_start() {
#if JP_ARCH >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// `sum` plus the products of four pairs of bytes.
template <class Word>
JP_DEVICE Word dot_of_bytes(Word a, Word b, Word sum) {
    return __dp4a(a, b, sum);
}

// The bits of a float, with those of +0 for -0 and 0x7FFFFFFF for any NaN, as the adder leaves them.
JP_DEVICE uint32_t canonical_bits(float value) {
    asm("add.rn.f32 %0, %0, 0f00000000;" : "+f"(value));
    return __float_as_uint(value);
}

// A number that no input can foresee. On the host it is 0, so that a run there can be repeated.
JP_DEVICE uint32_t random_seed() {
    uint32_t cycles;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles));
    return cycles;
}

// Conversions of IEEE half precision, rounded to nearest even.
JP_DEVICE float f16_to_float(uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

JP_DEVICE uint16_t float_to_f16(float value) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

} // namespace jp::detail
