// What the kernels of the merge sort share. Beside what merge_items.cuh needs, the prelude gives
// the Args of jp_sort, `ways`, and `work_aligned`, which says that all workspace starts at a
// multiple of 16 bytes.
#pragma once

#include <jitprim/device/merge_items.cuh>
#include <jitprim/device/merge_tile.cuh>

namespace jp::detail {

template <class T>
using Work = Array<T, work_aligned>;

// Copies of the inputs that are fetched by position, made by the first kernel. Null where the input
// is memory that no output overwrites.
struct Stash {
    Key *keys;
    ValueItem *values;
};

template <class T, class View>
JP_DEVICE Strided<T> stashed_or(T *copy, const View &view) {
    if constexpr (in_memory<View>)
        if (!copy) {
            auto *first = reinterpret_cast<unsigned char *>(address_of(view, 0));
            return {first, reinterpret_cast<unsigned char *>(address_of(view, 1)) - first};
        }
    return {reinterpret_cast<unsigned char *>(copy), sizeof(T)};
}

// Writes a sorted tile to the workspace `to`, or to the outputs if that is null.
template <class C>
JP_DEVICE void store_sorted(const Args &args, const CarriedTile &tile, Pairs<Proxy, C> to,
                            Stash stash) {
    if (!to.keys)
        return tile.deliver(args, stashed_or(stash.keys, args.keys),
                            stashed_or(stash.values, args.values));
    CarriedTile::store(tile.proxies(), Work<Proxy>{to.keys});
    if constexpr (has_values<C>)
        CarriedTile::store(tile.cargo(), Work<C>{to.values});
}

// A pass merges each group of 2^levels consecutive runs into one. A run is whole tiles.
struct Pass {
    uint32_t tile_items, run_tiles, levels;
};

// The runs that are merged with a tile's own. Those that the count or `levels` leaves out are
// empty.
struct Group {
    int64_t run_items, begin, end;

    JP_DEVICE Group(Pass pass, uint32_t tile, int64_t n)
        : run_items(int64_t(pass.run_tiles) * pass.tile_items),
          begin((tile / pass.run_tiles & ~0u << pass.levels) * run_items),
          end(lesser(n, begin + (run_items << pass.levels))) {}

    JP_DEVICE Stretch run(int w) const {
        int64_t first = begin + w * run_items;
        return {lesser(first, end), lesser(first + run_items, end)};
    }
};

} // namespace jp::detail
