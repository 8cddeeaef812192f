// Atomics on every 64-bit integer type. CUDA has them only for some, and int64_t is none of those.
//
// Provides: atomicAdd* atomicSub* atomicExch* atomicCAS* atomicMin* atomicMax*
// Provides: atomicAnd* atomicOr* atomicXor*
#pragma once

#include <jitprim/arch/numbers.cuh>

namespace jp::detail {

template <class T>
concept Long = is_one_of<T, long, unsigned long>;
template <class T>
concept LongOrSigned = Long<T> || same<T, long long>;
template <class T>
concept AnyLong = LongOrSigned<T> || same<T, unsigned long long>;

} // namespace jp::detail

// CUDA's own take the first of these where only the bits matter, and the second where the sign does.
#define JP_BITS unsigned long long
#define JP_NUMBER jp::detail::Conditional<jp::detail::is_signed_integer<T>, long long, JP_BITS>
#define JP_ATOMIC(name, Lacking, As, built_in, sign)                                               \
    template <jp::detail::Lacking T>                                                               \
    JP_DEVICE T name(T *at, decltype(T()) value) {                                                 \
        using Word = As;                                                                           \
        return T(built_in(reinterpret_cast<Word *>(at), sign Word(value)));                        \
    }
#define JP_ATOMICS(scope)                                                                          \
    JP_ATOMIC(atomicAdd##scope, LongOrSigned, JP_BITS, atomicAdd##scope, +)                        \
    JP_ATOMIC(atomicSub##scope, AnyLong, JP_BITS, atomicAdd##scope, -)                             \
    JP_ATOMIC(atomicExch##scope, LongOrSigned, JP_BITS, atomicExch##scope, +)                      \
    JP_ATOMIC(atomicMin##scope, Long, JP_NUMBER, atomicMin##scope, +)                              \
    JP_ATOMIC(atomicMax##scope, Long, JP_NUMBER, atomicMax##scope, +)                              \
    JP_ATOMIC(atomicAnd##scope, Long, JP_BITS, atomicAnd##scope, +)                                \
    JP_ATOMIC(atomicOr##scope, Long, JP_BITS, atomicOr##scope, +)                                  \
    JP_ATOMIC(atomicXor##scope, Long, JP_BITS, atomicXor##scope, +)                                \
    template <jp::detail::LongOrSigned T>                                                          \
    JP_DEVICE T atomicCAS##scope(T *at, decltype(T()) expected, decltype(T()) value) {             \
        using Word = JP_BITS;                                                                      \
        return T(atomicCAS##scope(reinterpret_cast<Word *>(at), Word(expected), Word(value)));     \
    }
JP_ATOMICS()
JP_ATOMICS(_block)
JP_ATOMICS(_system)
#undef JP_ATOMICS
#undef JP_ATOMIC
#undef JP_NUMBER
#undef JP_BITS
