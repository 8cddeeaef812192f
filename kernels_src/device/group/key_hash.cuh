// The hash of a key's radix bits, which are the same for keys that tie. Its top bits are the best.
#pragma once

#include <jitprim/device/common/order.cuh>

namespace jp::detail::group {

using Bits = KeyOrder::Bits;

template <class B>
JP_DEVICE uint64_t hash_of(B bits) {
    uint64_t word = uint64_t(bits);
    if constexpr (sizeof(B) > 8)
        word ^= hash_of(uint64_t(bits >> 64));
    word *= 0xD6E8FEB86659FD93;
    return (word ^ word >> 32) * 0xD6E8FEB86659FD93;
}

} // namespace jp::detail::group
