// The twin of cuda.cuh for the cpu back end. The files that it includes stand in for what NVRTC has
// built in. Every kernel compiles all of this, so it uses no system header and few function bodies.
#pragma once

#include <jitprim/arch/host_language.cuh>

#include <jitprim/arch/host_faults.cuh>
#include <jitprim/arch/host_integer.cuh>
#include <jitprim/arch/host_math.cuh>
#include <jitprim/arch/host_threads.cuh>

#define JP_DEVICE inline
#define JP_OUTLINED inline
#define JP_UNROLL
#define JP_UNROLL_BY(times)
#define JP_NO_UNROLL

namespace jp::detail {

JP_DEVICE unsigned char *dynamic_shared() {
    return jpi_host.dynamic_shared;
}

template <class T>
JP_DEVICE const T &opaque_ref(const T &object) {
    return object;
}

JP_DEVICE uint32_t opaque_value(uint32_t word) {
    return word;
}

template <class T>
JP_DEVICE T *in_global(T *pointer) {
    return pointer;
}

JP_DEVICE uint32_t load_relaxed(const uint32_t *from) {
    return host::poll(from);
}

JP_DEVICE uint64_t load_relaxed(const uint64_t *from) {
    return host::poll(from);
}

JP_DEVICE void store_relaxed(uint32_t *to, uint32_t word) {
    host::replace(to, word);
}

JP_DEVICE void store_relaxed(uint64_t *to, uint64_t word) {
    host::replace(to, word);
}

JP_DEVICE void fence_acquire_release() {
    __threadfence();
}

JP_DEVICE void prefetch_to_l2(const void *) {}

// Launches never overlap on the host.
JP_DEVICE void wait_for_previous_grid() {}
JP_DEVICE void let_next_grid_start() {}

template <class Word>
JP_DEVICE Word dot_of_bytes(Word a, Word b, Word sum) {
    return __dp4a(a, b, sum);
}

JP_DEVICE uint32_t canonical_bits(float value) {
    uint32_t bits = __float_as_uint(value), magnitude = bits & 0x7FFFFFFF;
    return magnitude > 0x7F800000 ? 0x7FFFFFFF : magnitude ? bits : 0;
}

JP_DEVICE uint32_t random_seed() {
    return 0;
}

JP_DEVICE float f16_to_float(uint16_t bits) {
    uint32_t sign = uint32_t(bits & 0x8000) << 16;
    uint32_t magnitude = bits & 0x7FFF;
    if (magnitude > 0x7C00)
        return __uint_as_float(0x7FFFFFFF); // the GPU's one NaN
    if (magnitude == 0x7C00)
        return __uint_as_float(sign | 0x7F800000);
    // The product moves the exponent's bias from 15 to 127, and normalises a denormal.
    return __uint_as_float(sign | magnitude << 13) * 0x1p112f;
}

JP_DEVICE uint16_t float_to_f16(float value) {
    uint32_t sign = __float_as_uint(value) >> 16 & 0x8000;
    float magnitude = fabsf(value);
    if (value != value)
        return 0x7FFF;
    if (magnitude >= 65520.0f)
        return uint16_t(sign | 0x7C00);
    if (magnitude < 0x1p-14f)
        return uint16_t(sign | uint32_t(rintf(magnitude * 0x1p24f)));
    uint32_t bits = __float_as_uint(magnitude) - ((127 - 15) << 23);
    return uint16_t(sign | (bits + 0xFFF + (bits >> 13 & 1)) >> 13);
}

} // namespace jp::detail
