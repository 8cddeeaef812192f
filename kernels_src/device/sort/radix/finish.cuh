// The last step for keys that are sorted by their top bytes: sorts each run of keys that tie there,
// in shared memory.
//
// Windows of a tile's size overlap by more than a run should have, and each writes the runs that
// start before the next window does. Long runs are first spread over many bins by their value. What
// disorder is left is local. Bare keys lose it in an odd-even transposition sort (strip.cuh). Other
// records are costly to move, and their ties must be ordered too, so each counts the neighbours that
// go before it. A window with a run that is too long or too uneven lists its records for repair.cuh.
#pragma once

#include <jitprim/device/sort/radix/strip.cuh>

namespace jp::detail::sort {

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
    JP_DEVICE EvenBins(TileStorage &storage, BitsRange range)
        : storage(storage), least(range.least) {
        Bits span = range.greatest - least;
        while (span >> shift > ~0u)
            shift += 8;
        scale = uint32_t(0x1p32f * (bins - 1) / float(uint32_t(span >> shift)));
    }

    JP_DEVICE uint32_t bin_of(Bits bits) const {
        return __umulhi(uint32_t((bits - least) >> shift), scale);
    }

    // Adds one to the counter of a number's bin, and gives what it held.
    JP_DEVICE uint32_t rank(Bits bits) const {
        uint32_t bin = bin_of(bits), half = bin % 2 * 16;
        return uint16_t(atomicAdd(words() + bin / 2, 1u << half) >> half);
    }

    // Once all keys are in their bins: the slot at which one ends.
    JP_DEVICE int end_of(uint32_t bin) const {
        return reinterpret_cast<const uint16_t *>(words())[bin];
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

// All threads call `run`, with the storage free. There are at least tile_items keys.
class Window {
    static constexpr int farthest = 256; // that a key moves within its bin or run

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
    int run_shift; // the bits below those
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
        if (spreads) {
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

    JP_DEVICE Bits bits_in(int slot) const { return bits_of(route.args, storage.keys[slot]); }

    // Where keys are not spread, the counters' room has a flag for each run, which a few share.
    JP_DEVICE uint8_t &is_unsorted(Bits bits) const {
        constexpr uint32_t flags = 32 * radix_bins;
        static_assert(flags <= sizeof storage.rank.counters);
        return reinterpret_cast<uint8_t *>(
            storage.rank.counters)[uint32_t(bits >> run_shift) % flags];
    }

    // It ends with a barrier.
    JP_DEVICE void flag_unsorted_runs() const {
        JP_UNROLL_BY(4)
        for (int slot = thread + 1; slot < tile_items; slot += threads)
            if (Bits bits = bits_in(slot); bits < bits_in(slot - 1))
                is_unsorted(bits) = true;
        __syncthreads();
    }

    // Whether some bin, or some unsorted run that it owns, is too long to count in. It is a barrier.
    JP_DEVICE bool is_crowded(bool spreads) const {
        EvenBins bins(storage, survey().all);
        bool found = false;
        JP_NO_UNROLL
        for (int at = thread * farthest / 2; at + farthest < tile_items;
             at += threads * farthest / 2) {
            Bits near = bits_in(at), far = bits_in(at + farthest);
            found |= spreads
                         ? bins.bin_of(near) == bins.bin_of(far)
                         : !((near ^ far) & upper) && survey().owned.has(near) && is_unsorted(near);
        }
        return __syncthreads_or(found);
    }

    // These two give the slot that a record has in the sorted window.
    JP_DEVICE int rank_in_bin(const EvenBins &bins, Bits bits, int slot) const {
        uint32_t bin = bins.bin_of(bits), origin = storage.origins[slot];
        int rank = bin ? bins.end_of(bin - 1) : 0, end = bins.end_of(bin);
        JP_UNROLL_BY(2)
        for (int other = rank; other < end; other++) {
            Bits its = bits_in(other);
            rank += (its < bits) | ((its == bits) & (storage.origins[other] < origin));
        }
        return rank;
    }

    JP_DEVICE int rank_in_run(Bits bits, int slot) const {
        if (!is_unsorted(bits))
            return slot;
        int rank = slot;
        Bits its;
        JP_NO_UNROLL
        for (int other = slot - 1; other >= 0 && (its = bits_in(other)) >= (bits & upper); other--)
            rank -= its > bits;
        JP_NO_UNROLL
        for (int other = slot + 1; other < tile_items && (its = bits_in(other)) <= (bits | ~upper);
             other++)
            rank += its < bits;
        return rank;
    }

    // Says whether the window can be written.
    JP_DEVICE bool settle(bool spreads) const {
        if (shows_ties && !spreads)
            flag_unsorted_runs();
        bool is_settled =
            shows_ties ? !is_crowded(spreads)
                       : sort_in_strips(storage, route.args, survey().owned, thread, farthest);
        if (!is_settled)
            JP_FALLBACK("radix_finish_gave_up");
        return is_settled;
    }

    JP_DEVICE void write(bool spreads) const {
        BitsRange owned = survey().owned;
        EvenBins bins(storage, survey().all);
        storage.write(route, tile_items, [&](const RecordKey &key, int slot) {
            Bits bits = bits_of(route.args, key);
            if (shows_ties && owned.has(bits))
                slot = spreads ? rank_in_bin(bins, bits, slot) : rank_in_run(bits, slot);
            return Maybe<Count>{Count(first + slot), owned.has(bits)};
        });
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
        : storage(storage), route(route), upper(step.upper_bits()), run_shift(8 * step.lowest),
          first(first) {}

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
        if (survey().is_cut || !settle(spreads))
            return list_for_repair(n, memory);
        write(spreads);
    }
};

} // namespace jp::detail::sort
