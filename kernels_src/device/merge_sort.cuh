// What the kernels of the merge sort share. Beside what merge_items.cuh needs, the prelude gives
// the Args of jp_sort, `ways`, and `work_aligned`, which says that all workspace starts at a
// multiple of 16 bytes.
#pragma once

#include <jitprim/device/merge_items.cuh>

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
    tile.proxies().store(Work<Proxy>{to.keys});
    if constexpr (has_values<C>)
        tile.cargo().store(Work<C>{to.values});
}

// A pass merges each group of 2^levels consecutive runs into one. A run is whole tiles.
struct Pass {
    uint32_t tile_items, run_tiles, levels;

    JP_DEVICE int64_t run_items() const { return int64_t(run_tiles) * tile_items; }
};

// The runs of the group that a tile lies in. Those that the count or `levels` leaves out are empty.
struct Group {
    int64_t begins[ways], ends[ways];

    JP_DEVICE Group(Pass pass, uint32_t tile, int64_t n) {
        int64_t first = int64_t(tile / pass.run_tiles & ~0u << pass.levels) * pass.run_items();
        int64_t last = lesser(n, first + (pass.run_items() << pass.levels));
        JP_UNROLL
        for (int w = 0; w < ways; w++) {
            begins[w] = lesser(last, first + w * pass.run_items());
            ends[w] = lesser(last, begins[w] + pass.run_items());
        }
    }
};

} // namespace jp::detail
