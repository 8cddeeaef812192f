// CUDA's integer intrinsics, on the host.
#pragma once

// clang-format off
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F));
}
inline unsigned long long __brevll(unsigned long long x) {
    return uint64_t(__brev(unsigned(x))) << 32 | __brev(unsigned(x >> 32));
}

// The place of the set bit that is number `offset` from `base`, counting down if it is negative.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0)
        return mask >> base & 1 ? base : ~0u;
    for (int step = offset < 0 ? -1 : 1; base < 32; base += step)
        if (mask >> base & 1 && (offset -= step) == 0)
            return base;
    return ~0u;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift >= 32 ? low : unsigned((uint64_t(high) << 32 | low) << shift >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift >= 32 ? high : unsigned((uint64_t(high) << 32 | low) >> shift);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    uint64_t bytes = uint64_t(high) << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (selectors >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}

inline int __mulhi(int a, int b) { return int(int64_t(a) * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t(a) * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return int64_t(__int128(a) * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return uint64_t((unsigned __int128)a * b >> 64);
}
inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
inline int __hadd(int a, int b) { return int((int64_t(a) + b) >> 1); }
inline int __rhadd(int a, int b) { return int((int64_t(a) + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return unsigned((uint64_t(a) + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return unsigned((uint64_t(a) + b + 1) >> 1); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (a < b ? b - a : a - b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + (a < b ? b - a : a - b);
}
// clang-format on

namespace jp::detail::host {

template <class Part>
inline unsigned dot(unsigned a, unsigned b) {
    unsigned sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += Part(a >> shift) * Part(b >> shift);
    return sum;
}

enum class Packed { add, sub, add_sat, sub_sat, min, max, distance, eq, ne, lt, le, gt, ge };

// A comparison gives all ones or zero.
template <class Part>
inline int on_part(Packed operation, int a, int b) {
    constexpr int lowest = Part(-1) < 0 ? -(1 << (8 * sizeof(Part) - 1)) : 0;
    constexpr int highest = Part(~lowest);
    switch (operation) {
        // clang-format off
    case Packed::add: return a + b;
    case Packed::sub: return a - b;
    case Packed::add_sat: return a + b < lowest ? lowest : a + b > highest ? highest : a + b;
    case Packed::sub_sat: return on_part<Part>(Packed::add_sat, a, -b);
    case Packed::min: return a < b ? a : b;
    case Packed::max: return a < b ? b : a;
    case Packed::distance: return a < b ? b - a : a - b;
    case Packed::eq: return -(a == b);
    case Packed::ne: return -(a != b);
    case Packed::lt: return -(a < b);
    case Packed::le: return -(a <= b);
    case Packed::gt: return -(a > b);
    default: return -(a >= b);
        // clang-format on
    }
}

// The intrinsics are objects of this type, which cost less to compile than a hundred functions.
template <class Part>
struct OnParts {
    Packed operation;
    unsigned kept = (1 << 8 * sizeof(Part)) - 1;

    unsigned operator()(unsigned a, unsigned b) const {
        unsigned result = 0;
        for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part))
            result |= (on_part<Part>(operation, Part(a >> shift), Part(b >> shift)) & kept)
                      << shift;
        return result;
    }
};

} // namespace jp::detail::host

// clang-format off
inline int __dp4a(int a, int b, int sum) { return sum + int(jp::detail::host::dot<int8_t>(a, b)); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    return sum + jp::detail::host::dot<uint8_t>(a, b);
}

#define JP_HOST_PACKED(name, sign, ...)                                                            \
    constexpr jp::detail::host::OnParts<sign char> name##4{jp::detail::host::Packed::__VA_ARGS__}; \
    constexpr jp::detail::host::OnParts<sign short> name##2{jp::detail::host::Packed::__VA_ARGS__};
#define JP_HOST_PACKED_BOTH(name, ...)                                                             \
    JP_HOST_PACKED(name##s, signed, __VA_ARGS__) JP_HOST_PACKED(name##u, unsigned, __VA_ARGS__)
#define JP_HOST_PACKED_ORDER(test)                                                                 \
    JP_HOST_PACKED_BOTH(__vcmp##test, test) JP_HOST_PACKED_BOTH(__vset##test, test, 1)

JP_HOST_PACKED(__vadd, unsigned, add)
JP_HOST_PACKED(__vsub, unsigned, sub)
JP_HOST_PACKED(__vaddss, signed, add_sat)
JP_HOST_PACKED(__vaddus, unsigned, add_sat)
JP_HOST_PACKED(__vsubss, signed, sub_sat)
JP_HOST_PACKED(__vsubus, unsigned, sub_sat)
JP_HOST_PACKED(__vcmpeq, unsigned, eq)
JP_HOST_PACKED(__vcmpne, unsigned, ne)
JP_HOST_PACKED(__vseteq, unsigned, eq, 1)
JP_HOST_PACKED(__vsetne, unsigned, ne, 1)
JP_HOST_PACKED_BOTH(__vmin, min)
JP_HOST_PACKED_BOTH(__vmax, max)
JP_HOST_PACKED_BOTH(__vabsdiff, distance)
JP_HOST_PACKED_ORDER(lt)
JP_HOST_PACKED_ORDER(le)
JP_HOST_PACKED_ORDER(gt)
JP_HOST_PACKED_ORDER(ge)

inline unsigned __vneg4(unsigned x) { return __vsub4(0, x); }
inline unsigned __vneg2(unsigned x) { return __vsub2(0, x); }
inline unsigned __vabs4(unsigned x) { return __vabsdiffs4(x, 0); }
inline unsigned __vabs2(unsigned x) { return __vabsdiffs2(x, 0); }
inline unsigned __vsadu4(unsigned a, unsigned b) {
    return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u);
}
// clang-format on
