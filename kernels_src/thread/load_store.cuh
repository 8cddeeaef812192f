// One item of any trivially copyable type, to or from global memory, with a hint for the caches.
// It moves in the widest accesses that its alignment allows. Hints order nothing.
#pragma once

#include <jitprim/thread/items.cuh>
#include <jitprim/thread/pack.cuh>

namespace jp {

enum class Cache {
    normal,
    read_only, // loads alone: nothing writes the item while the kernel runs
    l2,        // it skips the multiprocessor's own cache
    streaming, // it is used once, and so is the first to be evicted
    none       // a load fetches it anew, and a store writes through
};

namespace detail {

template <Cache Hint, class Chunk>
JP_DEVICE Chunk load_chunk(const Chunk *from) {
    if constexpr (Hint == Cache::read_only)
        return __ldg(from);
    else if constexpr (Hint == Cache::l2)
        return __ldcg(from);
    else if constexpr (Hint == Cache::streaming)
        return __ldcs(from);
    else if constexpr (Hint == Cache::none)
        return __ldcv(from);
    else
        return *from;
}

template <Cache Hint, class Chunk>
JP_DEVICE void store_chunk(Chunk *to, Chunk chunk) {
    static_assert(Hint != Cache::read_only, "a store cannot be read_only");
    if constexpr (Hint == Cache::l2)
        __stcg(to, chunk);
    else if constexpr (Hint == Cache::streaming)
        __stcs(to, chunk);
    else if constexpr (Hint == Cache::none)
        __stwt(to, chunk);
    else
        *to = chunk;
}

} // namespace detail

template <Cache Hint, class T>
JP_DEVICE T thread_load(const T *from) {
    using Chunks = detail::Chunks<sizeof(T), alignof(T)>;
    Chunks chunks;
    detail::for_items<T, Chunks::count>(Chunks::count, [&](int k) {
        chunks.chunk[k] =
            detail::load_chunk<Hint>(reinterpret_cast<const typename Chunks::Chunk *>(from) + k);
    });
    return detail::bits_as<T>(chunks);
}

template <Cache Hint, class T>
JP_DEVICE void thread_store(T *to, const detail::Exactly<T> &item) {
    using Chunks = detail::Chunks<sizeof(T), alignof(T)>;
    Chunks chunks = detail::bits_as<Chunks>(item);
    detail::for_items<T, Chunks::count>(Chunks::count, [&](int k) {
        detail::store_chunk<Hint>(reinterpret_cast<typename Chunks::Chunk *>(to) + k,
                                  chunks.chunk[k]);
    });
}

} // namespace jp
