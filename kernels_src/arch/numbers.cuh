// The built-in item types that C++ lacks, and what the kernels know about each number type.
#pragma once

#include <jitprim/arch/base.cuh>

using jp_i128 = __int128;
using jp_u128 = unsigned __int128;

namespace jp::detail {

template <class T, class... Those>
constexpr bool is_one_of = (same<T, Those> || ...);

template <class T>
constexpr bool is_signed_integer = is_one_of<T, signed char, short, int, long, long long, jp_i128>;
template <class T>
constexpr bool is_unsigned_integer = is_one_of<T, unsigned char, unsigned short, unsigned,
                                               unsigned long, unsigned long long, jp_u128>;
template <class T>
constexpr bool is_integer = is_signed_integer<T> || is_unsigned_integer<T> || same<T, char>;

template <bool Brain>
struct Half;

template <class T>
constexpr bool is_half = is_one_of<T, Half<false>, Half<true>>;
template <class T>
constexpr bool is_float = is_half<T> || is_one_of<T, float, double>;
template <class T>
constexpr bool is_real = is_integer<T> || is_float<T> || same<T, bool>;

// Whether T is the toolkit's type for the same 16-bit float; see dialect/half.cuh.
template <class T, bool Brain>
constexpr bool is_toolkit_half = false;

template <bool>
struct Only;
template <>
struct Only<true> {
    using Type = int;
};
template <class T>
using IfReal = typename Only<is_real<T>>::Type;

// An inexact result gets an odd last bit, so that rounding it again to fewer bits is still right.
JP_DEVICE float round_to_odd(double wide) {
    float narrow = float(wide);
    uint32_t bits = bits_as<uint32_t>(narrow);
    if (double(narrow) != wide && wide == wide && !(bits & 1))
        bits += (double(narrow) < wide) == (wide > 0) ? 1 : -1;
    return bits_as<float>(bits);
}

// A 16-bit float: IEEE half precision, or the top half of a float.
template <bool Brain>
struct Half {
    uint16_t bits;

    Half() = default;

    template <class T, IfReal<T> = 0>
    JP_DEVICE Half(T number) {
        float value =
            same<T, float> || sizeof(T) <= 2 ? float(number) : round_to_odd(double(number));
        if constexpr (Brain) {
            uint32_t word = bits_as<uint32_t>(value);
            bits = uint16_t((value != value ? word | 0x400000 : word + 0x7FFF + (word >> 16 & 1)) >>
                            16);
        } else {
            bits = float_to_f16(value);
        }
    }

    JP_DEVICE operator float() const {
        return Brain ? bits_as<float>(uint32_t(bits) << 16) : f16_to_float(bits);
    }

    template <class T, typename Only<is_toolkit_half<T, Brain>>::Type = 0>
    JP_DEVICE Half(T other) : bits(bits_as<uint16_t>(other)) {}
    template <class T, typename Only<is_toolkit_half<T, Brain>>::Type = 0>
    JP_DEVICE operator T() const {
        return bits_as<T>(bits);
    }

    JP_DEVICE Half &operator+=(float other) { return *this = *this + other; }
    JP_DEVICE Half &operator-=(float other) { return *this = *this - other; }
    JP_DEVICE Half &operator*=(float other) { return *this = *this * other; }
    JP_DEVICE Half &operator/=(float other) { return *this = *this / other; }
};

template <class Real>
struct Complex {
    Real re, im;

    Complex() = default;
    JP_DEVICE Complex(Real re, Real im) : re(re), im(im) {}

    template <class T, IfReal<T> = 0>
    JP_DEVICE Complex(T number) : re(Real(number)), im(0) {}

    // Widening is implicit and narrowing is not, so that mixed arithmetic is done in double.
    template <class Other, typename Only<sizeof(Other) < sizeof(Real)>::Type = 0>
    JP_DEVICE Complex(Complex<Other> other) : re(other.re), im(other.im) {}
    template <class Other, typename Only<(sizeof(Other) > sizeof(Real))>::Type = 0>
    JP_DEVICE explicit Complex(Complex<Other> other) : re(Real(other.re)), im(Real(other.im)) {}

    template <class T, IfReal<T> = 0>
    JP_DEVICE explicit operator T() const {
        if constexpr (same<T, bool>)
            return re != 0 || im != 0;
        else
            return T(re);
    }

    friend JP_DEVICE Complex operator-(Complex a) { return {-a.re, -a.im}; }
    friend JP_DEVICE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    friend JP_DEVICE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
    friend JP_DEVICE Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    // Scaled by the divisor's larger part, so that no square overflows.
    friend JP_DEVICE Complex operator/(Complex a, Complex b) {
        if (greater(b.re, -b.re) < greater(b.im, -b.im)) {
            a = {a.im, -a.re};
            b = {b.im, -b.re};
        }
        Real ratio = b.im == 0 ? 0 : b.im / b.re, scale = b.re + b.im * ratio;
        return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
    }
    friend JP_DEVICE bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
    friend JP_DEVICE bool operator!=(Complex a, Complex b) { return !(a == b); }

    JP_DEVICE Complex &operator+=(Complex other) { return *this = *this + other; }
    JP_DEVICE Complex &operator-=(Complex other) { return *this = *this - other; }
    JP_DEVICE Complex &operator*=(Complex other) { return *this = *this * other; }
    JP_DEVICE Complex &operator/=(Complex other) { return *this = *this / other; }
};

// The ends of the order of a real type: infinities for floats.
template <class T>
JP_DEVICE T highest() {
    if constexpr (is_float<T>)
        return T(bits_as<float>(0x7F800000u));
    else
        return T(Unsigned<sizeof(T)>(-1) >> int(is_signed_integer<T>));
}

template <class T>
JP_DEVICE T lowest() {
    if constexpr (is_float<T>)
        return T(bits_as<float>(0xFF800000u));
    else if constexpr (is_signed_integer<T>)
        return T(~highest<T>());
    else
        return T(0);
}

// As C converts; an item of the right type already is passed on untouched.
template <class To, class From>
JP_DEVICE decltype(auto) convert(const From &from) {
    if constexpr (same<To, From>)
        return (from);
    else
        return static_cast<To>(from);
}

} // namespace jp::detail

namespace jp {
using f16 = detail::Half<false>;
using bf16 = detail::Half<true>;
using c64 = detail::Complex<float>;
using c128 = detail::Complex<double>;
} // namespace jp

// Under nvcc these names are the host twins of <jitprim/types.h>.
#if defined(__CUDACC_RTC__) || defined(JP_HOST)
using jp_f16 = jp::f16;
using jp_bf16 = jp::bf16;
using jp_c64 = jp::c64;
using jp_c128 = jp::c128;
#endif
