// Moves a tile between memory and the threads of a block. Only its first `valid` items are touched,
// in memory and in the threads. Values convert as in C.
#pragma once

#include <jitprim/block/exchange.cuh>
#include <jitprim/warp/load_store.cuh>

namespace jp {

// These need no shared memory, and no thread waits for another.
template <int Threads, Access How = Access::direct, class Stored, class T, int Items>
JP_DEVICE void block_load(const Stored *from, T (&items)[Items], int valid = Threads * Items) {
    detail::load_tile<detail::BlockTeam<Threads>, How>(from, items, valid);
}

template <int Threads, Access How = Access::direct, class Stored, class T, int Items>
JP_DEVICE void block_store(Stored *to, const T (&items)[Items], int valid = Threads * Items) {
    detail::store_tile<detail::BlockTeam<Threads>, How>(to, items, valid);
}

// Transposed: a blocked tile whose accesses coalesce. Each warp transposes its own part, so these
// hold no barrier.
template <class Stored, class T, int Threads, int Items>
JP_DEVICE void block_load(BlockExchangeStorage<T, Threads, Items> &storage, const Stored *from,
                          T (&items)[Items], int valid = Threads * Items) {
    detail::load_transposed<32>(storage, detail::warp_index() * 32 * Items, from, items,
                                detail::valid_in_warp<Threads, Items>(valid));
}

template <class Stored, class T, int Threads, int Items>
JP_DEVICE void block_store(BlockExchangeStorage<T, Threads, Items> &storage, Stored *to,
                           const T (&items)[Items], int valid = Threads * Items) {
    detail::store_transposed<32>(storage, detail::warp_index() * 32 * Items, to, items,
                                 detail::valid_in_warp<Threads, Items>(valid));
}

} // namespace jp
