// How the sample sort reads keys, and estimates from a key's bits where in a range it belongs.
#pragma once

#include <jitprim/device/engines/onesweep.cuh>
#include <jitprim/device/sort/sample/sample_sort.h>
#include <jitprim/device/sort/whole_route.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::sort {

constexpr bool is_bare = !shows_ties; // see sort/turns.h
constexpr int tile_items = threads * items, leaf_capacity = threads * leaf_items;

// threadIdx.x, hidden so that addresses made from it are not hoisted out of the loop over jobs, where
// they would take registers from the keys.
JP_DEVICE int thread_index() {
    return int(opaque_value(threadIdx.x));
}

// A thread's keys of a tile, `Stride` apart. Those past the tile's end repeat its last.
template <int Items, int Stride>
struct ThreadKeys {
    RecordKey keys[Items];
    int left;

    JP_DEVICE ThreadKeys(const WholeRoute &route, int64_t first, int count, int start)
        : left(count - start) {
        route.read_keys([&](const auto &view) {
            JP_UNROLL
            for (int k = 0; k < Items; k++)
                keys[k] = item_after(view, first + start, lesser(k * Stride, left - 1));
        });
    }

    JP_DEVICE bool has(int k) const { return k * Stride < left; }

    // A key that is not there gets a number past the buckets, which differs from lane to lane.
    // Counting it costs less than a branch.
    JP_DEVICE uint32_t counter_for(int k, uint32_t bucket) const {
        return has(k) ? bucket : JPI_RADIX_BINS + lane_index();
    }

  private:
    template <class View>
    JP_DEVICE static RecordKey item_after(const View &view, int64_t first, int offset) {
        if constexpr (is_array_of<View, RecordKey>)
            return load_item(in_global(view.data + first) + offset);
        else
            return view.at(first + offset);
    }
};

using TileKeys = ThreadKeys<items, threads>;

template <class Word>
JP_DEVICE int leading_zeros(Word word) {
    if constexpr (sizeof(Word) == 4)
        return __clz(int(word));
    else if constexpr (sizeof(Word) == 8)
        return __clzll(int64_t(word));
    else
        return word >> 64 ? __clzll(int64_t(word >> 64)) : 64 + __clzll(int64_t(word));
}

// By halves, since one instruction finds the least of 32-bit words.
template <class Word>
JP_DEVICE Word least_in_warp(Word word) {
    if constexpr (sizeof(Word) == 4) {
        return warp_all_reduce(word, Min{});
    } else {
        using Half = Unsigned<sizeof(Word) / 2>;
        constexpr int half = 4 * sizeof(Word);
        Half high = least_in_warp(Half(word >> half));
        return Word(high) << half |
               least_in_warp(Half(word >> half) == high ? Half(word) : Half(-1));
    }
}

// The least and the greatest of some numbers.
template <class Word>
struct Extent {
    Word least = Word(-1), greatest = 0;

    JP_DEVICE void add(Word word) {
        least = lesser(least, word);
        greatest = greater(greatest, word);
    }

    JP_DEVICE Extent across_warp() const {
        return {least_in_warp(least), Word(~least_in_warp(Word(~greatest)))};
    }
};

template <class Word>
JP_DEVICE uint32_t top_word(Word word) {
    return uint32_t(word >> (8 * sizeof(Word) - 32));
}

// Cuts an extent into even parts. Its ends fall in different ones, if there are at least four.
template <class Word>
struct Interpolation {
    Word least;
    int shift;
    uint32_t scale;

    JP_DEVICE static Interpolation over(Extent<Word> extent, uint32_t parts) {
        Word span = (extent.greatest - extent.least) | 1;
        int shift = leading_zeros(span);
        float top = float(top_word(span << shift));
        return {extent.least, shift, uint32_t(__fdividef(0x1.ffffp31f * float(parts), top))};
    }

    JP_DEVICE uint32_t part_at(Word offset) const {
        return __umulhi(top_word(offset << shift), scale);
    }

    JP_DEVICE uint32_t part_of(Word word) const { return part_at(word - least); }
};

} // namespace jp::detail::sort
