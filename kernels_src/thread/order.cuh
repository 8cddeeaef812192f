// The order of bool, integers and real floats, as comparators and as unsigned numbers. Among floats
// -0 ties with +0, and all NaNs tie as the greatest.
#pragma once

#include <jitprim/arch/numbers.cuh>

namespace jp {

// Other types are compared with their own `<`.
struct Less {
    template <class T>
    JP_DEVICE bool operator()(const T &a, const T &b) const {
        if constexpr (detail::is_float<T>)
            return a == a && !(a >= b);
        else
            return a < b;
    }
};

struct Greater {
    template <class T>
    JP_DEVICE bool operator()(const T &a, const T &b) const {
        return Less{}(b, a);
    }
};

namespace detail {

// Whether a comparator is known to be a strict weak order on `Key`, so that no sort need check.
template <class Comparator, class Key>
constexpr bool is_consistent = is_one_of<Comparator, Less, Greater> &&is_real<Key>;

} // namespace detail

// An unsigned number of the key's size that is less where the key is, and equal where keys tie.
template <class T>
JP_DEVICE detail::Unsigned<sizeof(T)> ordered_bits(const T &key) {
    static_assert(detail::is_real<T>, "only bool, integers and real floats have an order built in");
    using Bits = detail::Unsigned<sizeof(T)>;
    constexpr int top = 8 * sizeof(T) - 1;
    constexpr Bits sign = Bits(1) << top;
    if constexpr (detail::is_one_of<T, float, bf16>) {
        uint32_t bits = detail::canonical_bits(float(key));
        return Bits((bits ^ (uint32_t(int32_t(bits) >> 31) | 0x80000000)) >> (31 - top));
    } else if constexpr (detail::is_float<T>) {
        constexpr int fraction = sizeof(T) == 8 ? 52 : 10;
        constexpr Bits infinity = (sign - 1) >> fraction << fraction;
        Bits bits = detail::bits_as<Bits>(key), magnitude = Bits(bits & (sign - 1));
        return magnitude > infinity ? Bits(-1) : bits > sign ? Bits(~bits) : Bits(bits | sign);
    } else {
        return Bits(Bits(key) ^ (T(-1) < T(0) ? sign : 0));
    }
}

} // namespace jp
