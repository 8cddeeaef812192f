// The hash of a key's radix bits, which are the same for keys that tie.
#pragma once

#include <jitprim/device/common/order.cuh>

namespace jp::detail::group {

using Bits = KeyOrder::Bits;

// No two values have the same hash, so it can stand for the key. Its top bits are the best.
template <class B>
JP_DEVICE B hash_of(B bits) {
    constexpr int half = 4 * sizeof(B);
    if constexpr (sizeof(B) > 8) {
        uint64_t high = hash_of(uint64_t(bits >> half));
        return B(hash_of(uint64_t(bits) ^ high)) << half | high;
    } else {
        constexpr B factor = B(0xD6E8FEB86659FD93);
        bits *= factor;
        return (bits ^ bits >> half) * factor;
    }
}

// The top 32 or 64 bits of a hash.
template <class Word, class B>
JP_DEVICE Word top_of(B hash) {
    if constexpr (sizeof(B) >= sizeof(Word))
        return Word(hash >> 8 * (sizeof(B) - sizeof(Word)));
    else
        return Word(hash) << 32;
}

} // namespace jp::detail::group
