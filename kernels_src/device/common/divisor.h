// Division by a number that the host knows, as a multiplication by its rounded-up reciprocal.
#pragma once

#ifdef __cplusplus
#include <jitprim/arch/base.cuh>
#else
#include <stdint.h>
#endif

typedef struct jpi_divisor {
    uint64_t reciprocal, shift;
} jpi_divisor;

// For numbers whose product with the divisor is below 2^31.
typedef struct jpi_small_divisor {
    uint32_t reciprocal;
} jpi_small_divisor;

#ifdef __cplusplus
JP_DEVICE int operator/(int number, jpi_small_divisor divisor) {
    return int(__umulhi(2 * uint32_t(number), divisor.reciprocal));
}

// `number` is not negative.
JP_DEVICE int64_t operator/(int64_t number, const jpi_divisor &divisor) {
    return int64_t(__umul64hi(2 * uint64_t(number), divisor.reciprocal) >> uint32_t(divisor.shift));
}
#else
static inline jpi_small_divisor jpi_small_divisor_of(int number) {
    return (jpi_small_divisor){(UINT32_C(1) << 31) / (uint32_t)number + 1};
}

// `number` is positive.
static inline jpi_divisor jpi_divisor_of(int64_t number) {
    uint64_t shift = number > 1 ? 64 - (uint64_t)__builtin_clzll((uint64_t)number - 1) : 0;
    unsigned __int128 scale = (unsigned __int128)1 << (63 + shift);
    return (jpi_divisor){(uint64_t)(scale / (uint64_t)number) + 1, shift};
}
#endif
