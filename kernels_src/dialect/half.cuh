// Lets jp_f16 and jp_bf16 pass as the toolkit's 16-bit floats, and those as them. On the host it also
// stands in for the scalar part of the two headers.
//
// Provides: <cuda_fp16.h> <cuda_bf16.h>
#pragma once

#include <jitprim/arch/numbers.cuh>

// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __nv_bfloat16;

namespace jp::detail {

template <>
constexpr bool is_toolkit_half<__half, false> = true;
template <>
constexpr bool is_toolkit_half<__nv_bfloat16, true> = true;

// Ours still compute as float, where the toolkit's operators would be an equal match.
// clang-format off
#define JP_AS_FLOAT(op)                                                                            \
    template <bool Brain>                                                                          \
    JP_DEVICE auto operator op(Half<Brain> a, Half<Brain> b) { return float(a) op float(b); }
JP_AS_FLOAT(+) JP_AS_FLOAT(-) JP_AS_FLOAT(*) JP_AS_FLOAT(/)
JP_AS_FLOAT(==) JP_AS_FLOAT(!=) JP_AS_FLOAT(<) JP_AS_FLOAT(<=) JP_AS_FLOAT(>) JP_AS_FLOAT(>=)
#undef JP_AS_FLOAT
template <bool Brain> JP_DEVICE float operator+(Half<Brain> x) { return float(x); }
template <bool Brain> JP_DEVICE float operator-(Half<Brain> x) { return -float(x); }

} // namespace jp::detail

#ifdef JP_HOST
// Each result is worked out in double, and so is rounded once.
#define JP_HOST_HALF_ARITHMETIC(H, op, name)                                                       \
    inline H operator op(H a, H b) { return double(a) op double(b); }                              \
    inline H &operator op##=(H &a, H b) { return a = a op b; }                                     \
    inline H name(H a, H b) { return a op b; }
#define JP_HOST_HALF_MATH(H, name) inline H h##name(H x) { return name(double(x)); }
#define JP_HOST_HALF(H, Ours, name)                                                                \
    struct H {                                                                                     \
        Ours value;                                                                                \
        H() = default;                                                                             \
        template <class T, jp::detail::IfReal<T> = 0> requires(!jp::detail::is_half<T>)            \
        H(T number) : value(number) {}                                                             \
        operator float() const { return value; }                                                   \
    };                                                                                             \
    inline float __##name##2float(H x) { return x; }                                               \
    inline H __float2##name(float x) { return x; }                                                 \
    inline H __float2##name##_rn(float x) { return x; }                                            \
    inline H __double2##name(double x) { return x; }                                               \
    inline H __int2##name##_rn(int x) { return x; }                                                \
    inline int __##name##2int_rn(H x) { return __float2int_rn(x); }                                \
    inline int __##name##2int_rz(H x) { return __float2int_rz(x); }                                \
    inline unsigned short __##name##_as_ushort(H x) { return x.value.bits; }                       \
    inline H __ushort_as_##name(unsigned short bits) { return __builtin_bit_cast(H, bits); }       \
    JP_HOST_HALF_ARITHMETIC(H, +, __hadd) JP_HOST_HALF_ARITHMETIC(H, -, __hsub)                    \
    JP_HOST_HALF_ARITHMETIC(H, *, __hmul) JP_HOST_HALF_ARITHMETIC(H, /, __hdiv)                    \
    inline H operator-(H x) { return -float(x); }                                                  \
    inline H __hneg(H x) { return -x; }                                                            \
    inline H __habs(H x) { return fabsf(x); }                                                      \
    inline H __hmin(H a, H b) { return fminf(a, b); }                                              \
    inline H __hmax(H a, H b) { return fmaxf(a, b); }                                              \
    inline H __hfma(H a, H b, H c) { return double(a) * double(b) + double(c); }                   \
    inline bool __hisnan(H x) { return isnan(float(x)); }                                          \
    inline bool __heq(H a, H b) { return float(a) == float(b); }                                   \
    inline bool __hlt(H a, H b) { return float(a) < float(b); }                                    \
    inline bool __hle(H a, H b) { return float(a) <= float(b); }                                   \
    inline bool __hgt(H a, H b) { return __hlt(b, a); }                                            \
    inline bool __hge(H a, H b) { return __hle(b, a); }                                            \
    inline bool __hne(H a, H b) { return __hlt(a, b) || __hlt(b, a); }                             \
    JP_HOST_HALF_MATH(H, sqrt) JP_HOST_HALF_MATH(H, rsqrt) JP_HOST_HALF_MATH(H, exp)               \
    JP_HOST_HALF_MATH(H, log) JP_HOST_HALF_MATH(H, sin) JP_HOST_HALF_MATH(H, cos)                  \
    JP_HOST_HALF_MATH(H, floor) JP_HOST_HALF_MATH(H, ceil)

JP_HOST_HALF(__half, jp_f16, half)
JP_HOST_HALF(__nv_bfloat16, jp_bf16, bfloat16)
using half = __half;
using nv_bfloat16 = __nv_bfloat16;
#endif
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)
