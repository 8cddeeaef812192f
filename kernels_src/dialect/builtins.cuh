// The built-in functions of GCC and Clang that C code often has, which NVRTC lacks.
//
// Provides: __builtin_popcount* __builtin_parity* __builtin_clz* __builtin_ctz* __builtin_ffs*
// Provides: __builtin_bswap* __builtin_add_overflow __builtin_sub_overflow __builtin_mul_overflow
// Provides: __builtin_memcpy __builtin_memset __builtin_trap
#pragma once

#include <jitprim/arch/numbers.cuh>

// NOLINTBEGIN(bugprone-reserved-identifier)
#ifdef JP_HOST
#define __builtin_trap() __trap()
#else
namespace jp::detail {

JP_DEVICE uint64_t swap_bytes(uint64_t word) {
    return uint64_t(__byte_perm(uint32_t(word), 0, 0x0123)) << 32 |
           __byte_perm(uint32_t(word >> 32), 0, 0x0123);
}

// Stores the low bits of the exact result, and tells whether they differ from it.
template <class T>
JP_DEVICE bool overflows(jp_i128 exact, T *result) {
    static_assert(sizeof(T) <= 8, "the checked arithmetic is for integers of up to 64 bits");
    *result = T(exact);
    return jp_i128(*result) != exact;
}

} // namespace jp::detail

#define __builtin_popcount(x) __popc(unsigned(x))
#define __builtin_popcountll(x) __popcll(uint64_t(x))
#define __builtin_popcountl(x) __builtin_popcountll(x)
#define __builtin_parity(x) (__builtin_popcount(x) & 1)
#define __builtin_parityll(x) (__builtin_popcountll(x) & 1)
#define __builtin_parityl(x) __builtin_parityll(x)
#define __builtin_clz(x) __clz(int(x))
#define __builtin_clzll(x) __clzll(int64_t(x))
#define __builtin_clzl(x) __builtin_clzll(x)
#define __builtin_ctz(x) __clz(int(__brev(unsigned(x))))
#define __builtin_ctzll(x) __clzll(int64_t(__brevll(uint64_t(x))))
#define __builtin_ctzl(x) __builtin_ctzll(x)
#define __builtin_ffs(x) __ffs(int(x))
#define __builtin_ffsll(x) __ffsll(int64_t(x))
#define __builtin_ffsl(x) __builtin_ffsll(x)
#define __builtin_bswap16(x) uint16_t(__byte_perm(uint16_t(x), 0, 0x4401))
#define __builtin_bswap32(x) __byte_perm(uint32_t(x), 0, 0x0123)
#define __builtin_bswap64(x) ::jp::detail::swap_bytes(x)
#define __builtin_add_overflow(a, b, sum) ::jp::detail::overflows(jp_i128(a) + (b), sum)
#define __builtin_sub_overflow(a, b, rest) ::jp::detail::overflows(jp_i128(a) - (b), rest)
  // A product past 2^127 wraps to below -2^64, which no result can hold either.
#define __builtin_mul_overflow(a, b, product)                                                      \
    ::jp::detail::overflows(jp_i128(jp_u128(a) * jp_u128(b)), product)
#define __builtin_memcpy(...) memcpy(__VA_ARGS__)
#define __builtin_memset(...) memset(__VA_ARGS__)
#define __builtin_trap() __trap()
#endif
// NOLINTEND(bugprone-reserved-identifier)
