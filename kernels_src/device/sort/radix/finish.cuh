// The last step for keys that are sorted by their top bytes: sorts each run of keys that tie there,
// in shared memory.
//
// Windows of a tile's size overlap by more than a run should have, and each writes the runs that
// start before the next window does. Long runs are first spread over many bins by their value. What
// disorder is left is local, and an odd-even transposition sort removes it. A window with a run that is
// too long or too uneven lists its records for repair.cuh.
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

// Cuts a range of at least 2^16 numbers into even bins. Each has a 16-bit counter in the room of
// the ranks' counters.
class EvenBins {
    static constexpr int words_each = radix_bins / 32, bins = 2 * words_each * threads;

    TileStorage &storage;
    Bits least;
    int shift = 0;
    uint32_t scale;

    JP_DEVICE uint32_t *words() const { return &storage.rank.counters[0][0]; }

  public:
    // The counters must be clear.
    JP_DEVICE EvenBins(TileStorage &storage, BitsRange range)
        : storage(storage), least(range.least) {
        Bits span = range.greatest - least;
        while (span >> shift > ~0u)
            shift += 8;
        scale = uint32_t(0x1p32f * (bins - 1) / float(uint32_t(span >> shift)));
    }

    // Adds one to the counter of a number's bin, and gives what it held.
    JP_DEVICE uint32_t rank(Bits bits) const {
        uint32_t bin = __umulhi(uint32_t((bits - least) >> shift), scale), half = bin % 2 * 16;
        return uint16_t(atomicAdd(words() + bin / 2, 1u << half) >> half);
    }

    // Each counter becomes the sum of those before it. It needs a barrier before and after.
    JP_DEVICE void scan() const {
        uint32_t *mine = words() + words_each * threadIdx.x;
        auto counts = load_pack<words_each, true>(mine);
        uint32_t sum = 0;
        JP_UNROLL
        for (int k = 0; k < words_each; k++)
            sum += counts[k];
        sum = (sum >> 16) + uint16_t(sum);
        uint32_t before = warp_inclusive_scan(sum, Sum{}) - sum;
        if (lane_index() == 31)
            storage.shifts[warp_index()] = before + sum;
        __syncthreads();
        uint32_t of_warp = lane_index() < warp_index() ? uint32_t(storage.shifts[lane_index()]) : 0;
        before += shuffle(warp_inclusive_scan(of_warp, Sum{}), 31);
        JP_UNROLL
        for (int k = 0; k < words_each; k++) {
            uint32_t both = counts[k];
            counts.set(k, before * 0x10001 + (both << 16));
            before += (both >> 16) + uint16_t(both);
        }
        store_pack<true>(mine, counts);
    }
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

// A few consecutive records of the storage, in one thread's registers.
class Strip {
    static constexpr bool holds_keys = !bits_tell_key;
    static constexpr int entry_words =
        sizeof(Bits) / 4 + shows_ties + holds_keys * divide_up<int>(sizeof(RecordKey), 4);

    struct Entry {
        Bits bits;
        uint32_t origin;
        RecordKey key;
    };

  public:
    static constexpr int size = strip_within(lesser(greater(items, 7), 28 / entry_words));

  private:
    Entry entries[size];

    JP_DEVICE static bool goes_before(const Entry &a, const Entry &b) {
        if constexpr (shows_ties && sizeof(Bits) == 4)
            return (uint64_t(a.bits) << 32 | a.origin) < (uint64_t(b.bits) << 32 | b.origin);
        else
            return a.bits < b.bits || (shows_ties && a.bits == b.bits && a.origin < b.origin);
    }

    JP_DEVICE void exchange_from(int first) {
        JP_UNROLL
        for (int k = first; k + 1 < size; k += 2) {
            Entry a = entries[k], b = entries[k + 1];
            bool swaps = goes_before(b, a);
            entries[k] = swaps ? b : a;
            entries[k + 1] = swaps ? a : b;
            if (!shows_ties) { // the same, in a form that becomes a minimum and a maximum
                entries[k].bits = lesser(a.bits, b.bits);
                entries[k + 1].bits = greater(b.bits, a.bits);
            }
        }
    }

    JP_DEVICE bool is_sorted() const {
        bool is_wrong = false;
        JP_UNROLL
        for (int k = 1; k < size; k++)
            is_wrong |= goes_before(entries[k], entries[k - 1]);
        return !is_wrong;
    }

    // Whether all are on one side of the range. The first mostly tells that they are not.
    JP_DEVICE bool lies_beside(BitsRange range) const {
        if (range.has(entries[0].bits))
            return false;
        bool is_below = true, is_above = true;
        JP_UNROLL
        for (const Entry &entry : entries) {
            is_below &= entry.bits < range.least;
            is_above &= entry.bits > range.greatest;
        }
        return is_below || is_above;
    }

  public:
    // Sorts the records from `first`, unless they lie beside `owned`. Says whether any moved.
    JP_DEVICE bool sort_locally(TileStorage &storage, const WholeRoute &route, BitsRange owned,
                                int first) {
        JP_UNROLL
        for (int k = 0; k < size; k++) {
            RecordKey key = storage.keys[first + k];
            entries[k] = {bits_of(route.args, key), shows_ties ? storage.origins[first + k] : 0u,
                          key};
        }
        if (lies_beside(owned) || is_sorted())
            return false;
        JP_NO_UNROLL
        do {
            exchange_from(0);
            exchange_from(1);
        } while (!is_sorted());
        JP_UNROLL
        for (int k = 0; k < size; k++)
            storage.put(first + k, holds_keys ? entries[k].key : key_from_bits(entries[k].bits),
                        int(entries[k].origin));
        return true;
    }
};

// All threads call `run`, with the storage free. There are at least tile_items keys.
class Window {
    static constexpr int farthest = 256; // that `sort_locally` moves a key

    struct Survey {
        BitsRange all;   // of the runs that the window touches
        BitsRange owned; // of those that it writes
        bool owns_none, is_cut;
    };

    JP_DEVICE static Survey &survey() {
        __shared__ Survey shared;
        return shared;
    }

    TileStorage &storage;
    const WholeRoute &route;
    Bits upper;
    int64_t first;
    int thread =
        int(opaque_value(threadIdx.x)); // or the compiler would keep every position for good

    // The bits that all keys share in the run of key `i`.
    JP_DEVICE Bits run_at(int64_t i) const {
        Bits bits;
        route.read_keys([&](const auto &keys) { bits = bits_of(route.args, keys.at(i)); });
        return bits & upper;
    }

    JP_DEVICE void make_survey(int64_t begin, int64_t end, int64_t n) const {
        int64_t past = first + tile_items;
        Bits before = run_at(begin - (begin > 0)), last = run_at(end - 1);
        Bits after = run_at(lesser(past, n - 1));
        survey() = {{run_at(first), run_at(past - 1) | ~upper},
                    {begin > 0 ? before + ~upper + 1 : 0, last | ~upper},
                    begin > 0 && before == last,
                    past < n && after == last};
    }

    JP_DEVICE void spread_out(RecordKey (&keys)[items]) const {
        JP_FALLBACK("radix_finish_spread");
        EvenBins bins(storage, survey().all);
        JP_UNROLL
        for (int k = 0; k < items; k++)
            bins.rank(bits_of(route.args, keys[k]));
        __syncthreads();
        bins.scan();
        __syncthreads();
        make_opaque(keys);
        in_batches<items, TileStorage::batch>(
            [&](int k) { return bins.rank(bits_of(route.args, keys[k])); },
            [&](int k, uint32_t slot) { storage.put(slot, keys[k], thread + k * threads); });
    }

    // It ends with a barrier.
    JP_DEVICE void load(bool spreads) const {
        RecordKey keys[items];
        route.read_keys([&](const auto &view) {
            load_strided<threads>(keys, view, first + thread, tile_items);
        });
        route.read_payloads(
            [&](const auto &view) { start_tile_load(storage.payloads, view, first, tile_items); });
        if (may_spread && spreads) {
            spread_out(keys);
        } else {
            JP_UNROLL
            for (int k = 0; k < items; k++)
                storage.put(thread + k * threads, keys[k], thread + k * threads);
        }
        if (has_payload)
            await_copies();
        __syncthreads();
    }

    // Threads sort strips that overlap those of the round before, until nothing moves. It gives
    // up on keys that have far to go.
    JP_DEVICE bool sort_locally() const {
        constexpr int size = Strip::size;
        for (int round = 0; round * size < 2 * farthest; round++) {
            bool moved = round == 0;
            JP_NO_UNROLL
            for (int at = thread * size + round % 2 * odd_start(size); at + size <= tile_items;
                 at += threads * size)
                moved |= Strip().sort_locally(storage, route, survey().owned, at);
            if (!__syncthreads_or(moved))
                return true;
        }
        JP_FALLBACK("radix_finish_gave_up");
        return false;
    }

    // Thread 0 finds where the owned runs begin, and thread 1 where they end.
    JP_DEVICE void list_for_repair(int64_t n, const jpi_radix_memory &memory) const {
        if (thread >= 32)
            return;
        BitsRange owned = survey().owned;
        int64_t edge = first_failing(first, thread < 2 ? n : first, [&](int64_t i) {
            return thread ? run_at(i) <= owned.greatest : run_at(i) < owned.least;
        });
        if (Stretch found = {edge, shuffle(edge, 1)}; thread == 0)
            reinterpret_cast<Stretch *>(
                memory.tile_words)[atomicAdd(&schedule_in(memory).stretches, 1u)] = found;
    }

  public:
    JP_DEVICE Window(TileStorage &storage, const WholeRoute &route, const Step &step, int64_t first)
        : storage(storage), route(route), upper(step.upper_bits()), first(first) {}

    // Writes or lists the runs that start in [begin, end), of `n` keys. `n` is a reference so that it
    // takes no registers.
    JP_DEVICE void run(int64_t begin, int64_t end, const int64_t &n, bool spreads,
                       const jpi_radix_memory &memory) const {
        WarpCounters(storage.rank).clear();
        if (thread == 0)
            make_survey(begin, end, n);
        __syncthreads();
        if (survey().owns_none)
            return;
        if (survey().is_cut)
            JP_FALLBACK("radix_finish_run_too_long");
        else
            load(spreads);
        if (survey().is_cut || !sort_locally())
            return list_for_repair(n, memory);
        BitsRange owned = survey().owned;
        storage.write(route, tile_items, [&](const RecordKey &key, int at) {
            return Maybe<Count>{Count(first + at), owned.has(bits_of(route.args, key))};
        });
    }
};

} // namespace jp::detail::sort
