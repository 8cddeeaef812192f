// What CUDA's threads do together, on the host: barriers, warp operations, atomics and fences.
//
// Threads take turns and change only inside these functions, so an atomic is a plain access
// followed by a turn for the others. A loop that polls a volatile must hold a fence or a
// __nanosleep.
#pragma once

#include <jitprim/arch/host_language.cuh>

namespace jp::detail::host {

inline void yield(bool progress) {
    jpi_host.yield(jpi_host.grid, progress);
}

template <class T>
inline T poll(const T *from) {
    T value = *from;
    yield(false);
    return value;
}

// Gives the old value. Writing it again is how locks are polled, so that is no progress.
template <class T>
inline T replace(T *at, T value) {
    T old = *at;
    *at = value;
    yield(old != value);
    return old;
}

// The same for a minimum or maximum, which most often changes nothing and is no way to poll.
template <class T>
inline T replace_if(bool better, T *at, T value) {
    T old = *at;
    if (better)
        *at = value;
    yield(true);
    return old;
}

inline long meet(jpi_warp_operation operation, unsigned mask, long value) {
    return jpi_host.meet(jpi_host.grid, operation, mask, value, 0);
}

inline int lane() {
    return int((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32);
}

template <class T>
union Word {
    static_assert(sizeof(T) <= 8, "warp operations take values of 32 or 64 bits");
    long bits;
    T value;
};

template <class T>
inline long to_word(T value) {
    Word<T> word{0};
    word.value = value;
    return word.bits;
}

template <class T>
inline T shuffle(unsigned mask, T value, int source) {
    return Word<T>{jpi_host.meet(jpi_host.grid, JPI_WARP_SHUFFLE, mask, to_word(value), source)}
        .value;
}

} // namespace jp::detail::host

// clang-format off
inline void __syncthreads() { jpi_host.barrier(jpi_host.grid, false); }
inline int __syncthreads_count(int vote) { return jpi_host.barrier(jpi_host.grid, vote != 0); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline void __threadfence() { jp::detail::host::yield(false); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { __threadfence(); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return unsigned(jp::detail::host::meet(JPI_WARP_BALLOT, mask, vote));
}
inline void __syncwarp(unsigned mask = 0xFFFFFFFF) { __ballot_sync(mask, 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline int __uni_sync(unsigned mask, int vote) {
    return __any_sync(mask, vote) == __all_sync(mask, vote);
}
// clang-format on

// The lanes that reach this line before the rest of the warp has to wait for something.
inline unsigned __activemask(int line = __builtin_LINE()) {
    return unsigned(jp::detail::host::meet(JPI_WARP_CONVERGE, 0, line));
}

// Here and below, unary plus promotes narrow integers and refuses structs, as CUDA's overloads do.
template <class T>
inline unsigned __match_any_sync(unsigned mask, T value) {
    namespace host = jp::detail::host;
    return unsigned(host::meet(JPI_WARP_MATCH, mask, host::to_word(+value)));
}

template <class T>
inline unsigned __match_all_sync(unsigned mask, T value, int *all_same) {
    unsigned present = __ballot_sync(mask, 1);
    *all_same = __match_any_sync(mask, value) == present;
    return *all_same ? mask : 0;
}

template <class T>
inline auto __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    int first = width == 32 ? 0 : jp::detail::host::lane() & -width;
    return jp::detail::host::shuffle(mask, +value, first | (source & (width - 1)));
}

template <class T>
inline auto __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = 32) {
    int lane = jp::detail::host::lane();
    int source = lane - int(distance % 32);
    return jp::detail::host::shuffle(mask, +value, source < (lane & -width) ? lane : source);
}

template <class T>
inline auto __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = 32) {
    int lane = jp::detail::host::lane();
    int source = lane + int(distance % 32);
    return jp::detail::host::shuffle(mask, +value, source > (lane | (width - 1)) ? lane : source);
}

template <class T>
inline auto __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
    int lane = jp::detail::host::lane();
    int source = lane ^ (flipped & 31);
    return jp::detail::host::shuffle(mask, +value, source > (lane | (width - 1)) ? lane : source);
}

// clang-format off
#define JP_HOST_REDUCE(T, name, operation)                                                         \
    inline T __reduce_##name##_sync(unsigned mask, T value) {                                      \
        return T(jp::detail::host::meet(operation, mask, value));                                  \
    }
JP_HOST_REDUCE(int, add, JPI_WARP_ADD)
JP_HOST_REDUCE(int, min, JPI_WARP_MIN)
JP_HOST_REDUCE(int, max, JPI_WARP_MAX)
JP_HOST_REDUCE(unsigned, add, JPI_WARP_ADD)
JP_HOST_REDUCE(unsigned, min, JPI_WARP_MIN)
JP_HOST_REDUCE(unsigned, max, JPI_WARP_MAX)
JP_HOST_REDUCE(unsigned, and, JPI_WARP_AND)
JP_HOST_REDUCE(unsigned, or, JPI_WARP_OR)
JP_HOST_REDUCE(unsigned, xor, JPI_WARP_XOR)

// Each atomic takes the types that CUDA's does and no others, so uint64_t needs a cast here too.
namespace jp::detail::host {
template <class T, class... Allowed>
concept OneOf = (__is_same(T, Allowed) || ...);
template <class T, class... More>
concept Atomic = OneOf<T, int, unsigned, unsigned long long, More...>;
} // namespace jp::detail::host

#define JP_HOST_SCOPES(name)                                                                       \
    template <class... A> inline auto name##_block(A... all) -> decltype(name(all...)) {           \
        return name(all...);                                                                       \
    }                                                                                              \
    template <class... A> inline auto name##_system(A... all) -> decltype(name(all...)) {          \
        return name(all...);                                                                       \
    }
#define JP_HOST_ATOMIC(name, result, ...)                                                          \
    template <jp::detail::host::__VA_ARGS__ T>                                                     \
    inline T name(T *at, decltype(T()) value) { return jp::detail::host::result; }                 \
    JP_HOST_SCOPES(name)

JP_HOST_ATOMIC(atomicAdd, replace(at, *at + value), Atomic<float, double>)
JP_HOST_ATOMIC(atomicSub, replace(at, *at - value), OneOf<int, unsigned>)
JP_HOST_ATOMIC(atomicExch, replace(at, value), Atomic<float>)
JP_HOST_ATOMIC(atomicMin, replace_if(value < *at, at, value), Atomic<long long>)
JP_HOST_ATOMIC(atomicMax, replace_if(value > *at, at, value), Atomic<long long>)
JP_HOST_ATOMIC(atomicAnd, replace(at, *at & value), Atomic<long long>)
JP_HOST_ATOMIC(atomicOr, replace(at, *at | value), Atomic<long long>)
JP_HOST_ATOMIC(atomicXor, replace(at, *at ^ value), Atomic<long long>)
JP_HOST_ATOMIC(atomicInc, replace(at, *at >= value ? 0 : *at + 1), OneOf<unsigned>)
JP_HOST_ATOMIC(atomicDec, replace(at, *at == 0 || *at > value ? value : *at - 1), OneOf<unsigned>)

template <jp::detail::host::Atomic<unsigned short> T>
inline T atomicCAS(T *at, decltype(T()) expected, decltype(T()) value) {
    return jp::detail::host::replace(at, *at == expected ? value : *at);
}
JP_HOST_SCOPES(atomicCAS)

// Cache hints mean nothing here, except that __ldcv is a way to poll.
template <class T> inline T __ldg(const T *from) { return *from; }
template <class T> inline T __ldca(const T *from) { return *from; }
template <class T> inline T __ldcg(const T *from) { return *from; }
template <class T> inline T __ldcs(const T *from) { return *from; }
template <class T> inline T __ldlu(const T *from) { return *from; }
template <class T> inline T __ldcv(const T *from) { return jp::detail::host::poll(from); }
template <class T> inline void __stwb(T *to, decltype(T()) value) { *to = value; }
template <class T> inline void __stcg(T *to, decltype(T()) value) { *to = value; }
template <class T> inline void __stcs(T *to, decltype(T()) value) { *to = value; }
template <class T> inline void __stwt(T *to, decltype(T()) value) { *to = value; }
// clang-format on
