// An odd-even transposition sort of the bare keys of a tile, for those that have not far to go.
// Threads sort strips that overlap those of the round before, until nothing moves.
#pragma once

#include <jitprim/device/engines/onesweep.cuh>
#include <jitprim/device/sort/radix/schedule.cuh>

namespace jp::detail::sort {

using TileStorage = OnesweepStorage<items, Count>;
constexpr int tile_items = TileStorage::size;

struct BitsRange {
    Bits least, greatest;

    JP_DEVICE bool has(Bits bits) const { return bits - least <= greatest - least; }
};

// Strips of `size` start at 0 in even rounds, and here in odd ones, in which they reach the end.
JP_DEVICE constexpr int odd_start(int size) {
    return tile_items % size ? tile_items % size : size / 2;
}

// The longest, up to `size`, that overlaps well. It is odd, so that threads do not meet in a bank.
JP_DEVICE constexpr int strip_within(int size) {
    for (size = greater(size - 1, 2) | 1;
         3 * lesser(odd_start(size), size - odd_start(size)) < size;)
        size -= 2;
    return size;
}

// The bits of a few consecutive keys of the storage, in one thread's registers.
class Strip {
  public:
    static constexpr int size = strip_within(lesser<int>(greater(items, 7), 112 / sizeof(Bits)));

  private:
    Bits entries[size];

    JP_DEVICE void exchange_from(int first) {
        JP_UNROLL
        for (int k = first; k + 1 < size; k += 2) {
            Bits a = entries[k], b = entries[k + 1];
            entries[k] = lesser(a, b);
            entries[k + 1] = greater(b, a);
        }
    }

    JP_DEVICE bool is_sorted() const {
        bool is_wrong = false;
        JP_UNROLL
        for (int k = 1; k < size; k++)
            is_wrong |= entries[k] < entries[k - 1];
        return !is_wrong;
    }

    // Whether all are on one side of the range. The first mostly tells that they are not.
    JP_DEVICE bool lies_beside(BitsRange range) const {
        if (range.has(entries[0]))
            return false;
        bool is_below = true, is_above = true;
        JP_UNROLL
        for (Bits entry : entries) {
            is_below &= entry < range.least;
            is_above &= entry > range.greatest;
        }
        return is_below || is_above;
    }

  public:
    // Sorts the keys from `first`, unless they lie beside `owned`. Says whether any moved.
    JP_DEVICE bool sort(TileStorage &storage, const Args &args, BitsRange owned, int first) {
        JP_UNROLL
        for (int k = 0; k < size; k++)
            entries[k] = bits_of(args, storage.keys[first + k]);
        if (lies_beside(owned) || is_sorted())
            return false;
        JP_NO_UNROLL
        do {
            exchange_from(0);
            exchange_from(1);
        } while (!is_sorted());
        JP_UNROLL
        for (int k = 0; k < size; k++)
            storage.keys[first + k] = key_from_bits(entries[k]);
        return true;
    }
};

// All threads call. It gives up, with false, on keys that have farther to go than `farthest`.
JP_DEVICE bool sort_in_strips(TileStorage &storage, const Args &args, const BitsRange &owned,
                              int thread, int farthest) {
    constexpr int size = Strip::size;
    for (int round = 0; round * size < 2 * farthest; round++) {
        bool moved = round == 0;
        JP_NO_UNROLL
        for (int at = thread * size + round % 2 * odd_start(size); at + size <= tile_items;
             at += threads * size)
            moved |= Strip().sort(storage, args, owned, at);
        if (!__syncthreads_or(moved))
            return true;
    }
    return false;
}

} // namespace jp::detail::sort
