// Moves a tile between memory and the threads of a logical warp. Only its first `valid` items are
// touched, in memory and in the threads. Values convert as in C.
#pragma once

#include <jitprim/thread/pack.cuh>
#include <jitprim/warp/exchange.cuh>

namespace jp {

enum class Access {
    direct,  // a blocked tile, item by item
    vector,  // the same in accesses of up to 16 bytes, where the tile's address is a multiple of 16
    striped, // a striped tile, whose accesses coalesce
};

namespace detail {

// How many of its items a member has among the first `valid` of the tile; it may be out of range.
template <class Team, int Items, Access How>
JP_DEVICE int valid_of_member(int valid) {
    if (valid >= Team::size * Items)
        return Items;
    if (How == Access::striped)
        return divide_up(valid - Team::member(), Team::size);
    return valid - Team::member() * Items;
}

template <class Team, int Items, Access How>
JP_DEVICE int number_of(int k) {
    return How == Access::striped ? striped_number<Team>(k) : blocked_number<Team, Items>(k);
}

template <Access How, int Items, class Stored>
constexpr bool moves_packs = How == Access::vector &&Items * sizeof(Stored) <= max_chunked_bytes;

template <class Team, Access How, class Stored, class T, int Items>
JP_DEVICE void load_tile(const Stored *from, T (&items)[Items], int valid) {
    int mine = valid_of_member<Team, Items, How>(valid);
    from += number_of<Team, Items, How>(0);
    if constexpr (moves_packs<How, Items, Stored>)
        if (mine >= Items && uintptr_t(from) % Chunks<Items * sizeof(Stored), 16>::width == 0) {
            Pack<Stored, Items> pack = load_pack<Items, true>(from);
            for_items<T, Items>(Items, [&](int k) { items[k] = convert<T>(pack[k]); });
            return;
        }
    constexpr int step = How == Access::striped ? Team::size : 1;
    for_items<T, Items>(mine, [&](int k) { items[k] = convert<T>(from[k * step]); });
}

template <class Team, Access How, class Stored, class T, int Items>
JP_DEVICE void store_tile(Stored *to, const T (&items)[Items], int valid) {
    int mine = valid_of_member<Team, Items, How>(valid);
    to += number_of<Team, Items, How>(0);
    if constexpr (moves_packs<How, Items, Stored>)
        if (mine >= Items && uintptr_t(to) % Chunks<Items * sizeof(Stored), 16>::width == 0) {
            Pack<Stored, Items> pack;
            for_items<T, Items>(Items, [&](int k) { pack.set(k, convert<Stored>(items[k])); });
            store_pack<true>(to, pack);
            return;
        }
    constexpr int step = How == Access::striped ? Team::size : 1;
    for_items<T, Items>(mine, [&](int k) { to[k * step] = convert<Stored>(items[k]); });
}

// A logical warp moves the items from number `first` on, striped in memory and blocked in its
// lanes.
template <int Width, class Storage, class Stored, class T, int Items>
JP_DEVICE void load_transposed(Storage &storage, int first, const Stored *from, T (&items)[Items],
                               int valid) {
    using Team = WarpTeam<Width>;
    T striped[Items];
    load_tile<Team, Access::striped>(from + first, striped, valid);
    for_items<T, Items>(valid_of_member<Team, Items, Access::striped>(valid),
                        [&](int k) { storage[first + striped_number<Team>(k)] = striped[k]; });
    Team::meet();
    for_items<T, Items>(valid_of_member<Team, Items, Access::direct>(valid),
                        [&](int k) { items[k] = storage[first + blocked_number<Team, Items>(k)]; });
}

template <int Width, class Storage, class Stored, class T, int Items>
JP_DEVICE void store_transposed(Storage &storage, int first, Stored *to, const T (&items)[Items],
                                int valid) {
    using Team = WarpTeam<Width>;
    for_items<T, Items>(Items,
                        [&](int k) { storage[first + blocked_number<Team, Items>(k)] = items[k]; });
    Team::meet();
    T striped[Items];
    for_items<T, Items>(Items,
                        [&](int k) { striped[k] = storage[first + striped_number<Team>(k)]; });
    store_tile<Team, Access::striped>(to + first, striped, valid);
}

} // namespace detail

// These need no shared memory, and no lane waits for another.
template <int Width = 32, Access How = Access::direct, class Stored, class T, int Items>
JP_DEVICE void warp_load(const Stored *from, T (&items)[Items], int valid = Width * Items) {
    detail::load_tile<detail::WarpTeam<Width>, How>(from, items, valid);
}

template <int Width = 32, Access How = Access::direct, class Stored, class T, int Items>
JP_DEVICE void warp_store(Stored *to, const T (&items)[Items], int valid = Width * Items) {
    detail::store_tile<detail::WarpTeam<Width>, How>(to, items, valid);
}

// Transposed: a blocked tile whose accesses coalesce.
template <class Stored, class T, int Items, int Width>
JP_DEVICE void warp_load(WarpExchangeStorage<T, Items, Width> &storage, const Stored *from,
                         T (&items)[Items], int valid = Width * Items) {
    detail::load_transposed<Width>(storage, 0, from, items, valid);
}

template <class Stored, class T, int Items, int Width>
JP_DEVICE void warp_store(WarpExchangeStorage<T, Items, Width> &storage, Stored *to,
                          const T (&items)[Items], int valid = Width * Items) {
    detail::store_transposed<Width>(storage, 0, to, items, valid);
}

} // namespace jp
