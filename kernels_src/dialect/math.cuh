// C's mathematics takes any numbers as doubles, where CUDA's overloads would be ambiguous.
//
// Provides: sqrt cbrt rsqrt fabs floor ceil trunc round rint nearbyint lrint llrint lround llround
// Provides: exp exp2 exp10 expm1 log log2 log10 log1p logb ilogb erf erfc lgamma tgamma
// Provides: sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
// Provides: isnan isinf isfinite signbit ldexp scalbn frexp modf fma
// Provides: pow atan2 hypot fdim fmod remainder fmin fmax copysign nextafter min max
#pragma once

#include <jitprim/arch/numbers.cuh>

namespace jp::detail {

template <class T>
using IfInteger = typename Only<is_integer<T>>::Type;
template <class A, class B>
using IfMixed = typename Only<is_real<A> && is_real<B> && !is_half<A> && !is_half<B> &&
                              !(same<A, B> && is_float<A>)>::Type;

// A 16-bit float counts as a float, as it does in arithmetic.
template <class A, class B>
using IfHalf = typename Only<is_real<A> && is_real<B> && (is_half<A> || is_half<B>)>::Type;
template <class A, class B>
using Widened = Conditional<same<A, double> || same<B, double>, double, float>;

template <class T>
constexpr bool counts_as_float = is_half<T> || same<T, float>;

} // namespace jp::detail

#define JP_OF_HALF(name)                                                                           \
    template <class A, class B, jp::detail::IfHalf<A, B> = 0>                                      \
    JP_DEVICE auto name(A a, B b) {                                                                \
        return name(jp::detail::Widened<A, B>(a), jp::detail::Widened<A, B>(b));                   \
    }
#define JP_OF_INTEGER(name)                                                                        \
    template <class T, jp::detail::IfInteger<T> = 0, class... Rest>                                \
    JP_DEVICE auto name(T x, Rest... rest) {                                                       \
        return name(double(x), rest...);                                                           \
    }
#define JP_OF_MIXED(name)                                                                          \
    template <class A, class B, jp::detail::IfMixed<A, B> = 0>                                     \
    JP_DEVICE double name(A a, B b) {                                                              \
        return name(double(a), double(b));                                                         \
    }                                                                                              \
    JP_OF_HALF(name)

// clang-format off
JP_OF_INTEGER(sqrt) JP_OF_INTEGER(cbrt) JP_OF_INTEGER(rsqrt) JP_OF_INTEGER(fabs)
JP_OF_INTEGER(floor) JP_OF_INTEGER(ceil) JP_OF_INTEGER(trunc) JP_OF_INTEGER(round)
JP_OF_INTEGER(rint) JP_OF_INTEGER(nearbyint) JP_OF_INTEGER(lrint) JP_OF_INTEGER(llrint)
JP_OF_INTEGER(lround) JP_OF_INTEGER(llround)
JP_OF_INTEGER(exp) JP_OF_INTEGER(exp2) JP_OF_INTEGER(exp10) JP_OF_INTEGER(expm1)
JP_OF_INTEGER(log) JP_OF_INTEGER(log2) JP_OF_INTEGER(log10) JP_OF_INTEGER(log1p)
JP_OF_INTEGER(logb) JP_OF_INTEGER(ilogb)
JP_OF_INTEGER(erf) JP_OF_INTEGER(erfc) JP_OF_INTEGER(lgamma) JP_OF_INTEGER(tgamma)
JP_OF_INTEGER(sin) JP_OF_INTEGER(cos) JP_OF_INTEGER(tan)
JP_OF_INTEGER(asin) JP_OF_INTEGER(acos) JP_OF_INTEGER(atan)
JP_OF_INTEGER(sinh) JP_OF_INTEGER(cosh) JP_OF_INTEGER(tanh)
JP_OF_INTEGER(asinh) JP_OF_INTEGER(acosh) JP_OF_INTEGER(atanh)
JP_OF_INTEGER(isnan) JP_OF_INTEGER(isinf) JP_OF_INTEGER(isfinite) JP_OF_INTEGER(signbit)
JP_OF_INTEGER(ldexp) JP_OF_INTEGER(scalbn) JP_OF_INTEGER(frexp) JP_OF_INTEGER(modf)
JP_OF_MIXED(pow) JP_OF_MIXED(atan2) JP_OF_MIXED(hypot) JP_OF_MIXED(fdim) JP_OF_MIXED(fmod)
JP_OF_MIXED(remainder) JP_OF_MIXED(fmin) JP_OF_MIXED(fmax) JP_OF_MIXED(copysign)
JP_OF_MIXED(nextafter)
JP_OF_HALF(min) JP_OF_HALF(max)

#undef JP_OF_HALF
#undef JP_OF_INTEGER
#undef JP_OF_MIXED

template <class A, class B, class C>
    requires(jp::detail::is_real<A> && jp::detail::is_real<B> && jp::detail::is_real<C>)
JP_DEVICE auto fma(A a, B b, C c) {
    using namespace jp::detail;
    using Real = Conditional<counts_as_float<A> && counts_as_float<B> && counts_as_float<C>,
                             float, double>;
    return fma(Real(a), Real(b), Real(c));
}
// clang-format on

// Likewise min and max take any two types, as the operands of a comparison do.
template <class A, class B, jp::detail::IfMixed<A, B> = 0>
JP_DEVICE auto min(A a, B b) {
    return jp::detail::lesser<decltype(a + b)>(a, b);
}

template <class A, class B, jp::detail::IfMixed<A, B> = 0>
JP_DEVICE auto max(A a, B b) {
    return jp::detail::greater<decltype(a + b)>(a, b);
}
