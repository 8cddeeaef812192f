// Sorts records that fit shared memory, and writes them to the outputs.
//
// Interpolation spreads the keys over more bins than there are keys, so what disorder is left lies
// within bins. A merge sort removes it, and stops as soon as its runs are longer than any bin. For keys
// that lie smoothly, that is before its first merge.
#pragma once

#include <jitprim/device/sort/sample/keys.cuh>
#include <jitprim/device/sort/sample/sums.cuh>

namespace jp::detail::sort {

// What moves within a leaf: a key's bits and, unless it is bare, its origin, which also breaks ties.
struct BareEntry {
    Bits bits;

    JP_DEVICE static BareEntry of(Bits bits, int) { return {bits}; }
    JP_DEVICE int origin() const { return 0; }
    JP_DEVICE Bits key() const { return bits; }
    JP_DEVICE bool operator<(const BareEntry &other) const { return bits < other.bits; }
};

struct alignas(sizeof(Bits) == 4 ? 8 : 4) StableEntry {
    uint32_t index;
    Words<Bits> words;

    JP_DEVICE static StableEntry of(Bits bits, int origin) {
        return {uint32_t(origin), Words<Bits>::of(bits)};
    }
    JP_DEVICE int origin() const { return int(index); }
    JP_DEVICE Bits key() const { return words.item(); }

    JP_DEVICE bool operator<(const StableEntry &other) const {
        if constexpr (sizeof(Bits) == 16)
            return key() < other.key() || (key() == other.key() && index < other.index);
        else
            return joined() < other.joined();
    }

  private:
    using Joined = Unsigned<2 * sizeof(Bits)>;

    JP_DEVICE Joined joined() const { return Joined(key()) << 32 | index; }
};

using Entry = Conditional<is_bare, BareEntry, StableEntry>;

// All threads call `sort`. A warp has `32 * items` consecutive slots, and rests if all are past the
// last record. Otherwise it fills them up with entries that go last.
class Leaf {
    static constexpr int words_each = JPI_LEAF_BINS_EACH / 2, bins = JPI_LEAF_BINS_EACH * threads;
    static constexpr int items = leaf_items, warp_items = 32 * items;

  public:
    struct Storage {
        alignas(16) uint32_t counters[bins / 2 + 32]; // two bins a word, and a spare word a lane
        union {
            alignas(16) Uninitialized<Entry, leaf_capacity> entries;
            Uninitialized<RecordKey, leaf_capacity> keys; // read again, where bits do not tell them
        };
        alignas(16) Uninitialized<Payload, has_payload ? leaf_capacity : 1> payloads;
    };

  private:
    Storage &storage = *reinterpret_cast<Storage *>(dynamic_shared());
    const WholeRoute &route;
    int64_t first;
    int count;
    int thread = thread_index();
    int start = thread / 32u * warp_items + thread % 32u; // of its keys, 32 apart
    int slots = divide_up(count, warp_items) * warp_items;
    bool is_active = uniform(warp_index()) * warp_items < count;

    JP_DEVICE Extent<Bits> load(Bits (&bits)[items]) const {
        ThreadKeys<items, 32> mine(route, first, count, start);
        route.read_payloads(
            [&](const auto &view) { start_tile_load(storage.payloads, view, first, count); });
        store_pack<true>(storage.counters + words_each * thread, Pack<uint32_t, words_each>{});
        JP_NO_UNROLL
        for (int slot = count + thread; slot < slots; slot += threads)
            storage.entries[slot] = Entry::of(Bits(-1), slot);
        Extent<Bits> extent;
        JP_UNROLL
        for (int k = 0; k < items; k++)
            extent.add(bits[k] = bits_of(route.args, mine.keys[k]));
        return block_extent(extent);
    }

    // Turns each bin's count into its first slot, and gives the greatest count. It ends with a barrier.
    JP_DEVICE int place_bins() const {
        uint32_t *mine = storage.counters + words_each * thread;
        auto counts = load_pack<words_each, true>(mine);
        uint32_t sums = 0, most = 0;
        JP_UNROLL
        for (int k = 0; k < words_each; k++) {
            sums += counts[k];
            most = greater(most, greater(counts[k], counts[k] << 16));
        }
        uint32_t slot = block_sums(sums * 0x10001 >> 16).before;
        JP_UNROLL
        for (int k = 0; k < words_each; k++) {
            uint32_t both = counts[k];
            counts.set(k, slot * 0x10001 + (both << 16));
            slot += both * 0x10001 >> 16;
        }
        store_pack<true>(mine, counts);
        return int(warp_all_reduce(gather_warps(warp_all_reduce(most, Max{})), Max{}) >> 16);
    }

    // Puts the entries in shared memory by bin, and gives the size of the largest. A barrier must follow.
    JP_DEVICE int spread() const {
        Bits bits[items];
        uint32_t spots[items] = {}; // a key's bin, above its rank there
        auto line = Interpolation<Bits>::over(load(bits), bins);
        if (is_active) {
            JP_UNROLL
            for (int k = 0; k < items; k++) {
                uint32_t bin = 32 * k < count - start ? line.part_of(bits[k])
                                                      : bins + 2 * lane_index(),
                         half = bin % 2 * 16;
                spots[k] = __byte_perm(atomicAdd(storage.counters + bin / 2, 1u << half) >> half,
                                       bin, 0x5410);
            }
        }
        __syncthreads();
        int largest = place_bins();
        if (is_active)
            in_batches<items, 4>(
                [&](int k) {
                    return reinterpret_cast<const uint16_t *>(storage.counters)[spots[k] >> 16];
                },
                [&](int k, int first_slot) {
                    if (spots[k] < bins << 16)
                        storage.entries[first_slot + uint16_t(spots[k])] =
                            Entry::of(bits[k], start + 32 * k);
                });
        return largest;
    }

    // An odd-even transposition sort of this thread's strip. A bin of m entries takes m exchanges.
    JP_DEVICE void sort_strip(int begin, int exchanges) const {
        Entry strip[items];
        JP_UNROLL
        for (int k = 0; k < items; k++)
            strip[k] = storage.entries[begin + k];
        JP_NO_UNROLL
        for (; exchanges > 0; exchanges -= 2) {
            JP_UNROLL
            for (int pair = 0; pair + 1 < items; pair++) {
                int k = pair < items / 2 ? 2 * pair : 2 * (pair - items / 2) + 1;
                Entry a = strip[k], b = strip[k + 1];
                bool swaps = b < a;
                strip[k] = swaps ? b : a;
                strip[k + 1] = swaps ? a : b;
            }
        }
        JP_UNROLL
        for (int k = 0; k < items; k++)
            storage.entries[begin + k] = strip[k];
    }

    // Merges pairs of runs of `width` strips. The pairs start `shift` strips before the first slot. It
    // ends with a barrier. A strip that the other run does not reach into stays as it is.
    JP_DEVICE void merge_runs(int width, int shift) const {
        int begin = thread * items;
        int middle = (((thread + shift) & -2 * width) - shift + width) * items;
        TwoRuns runs = {greater(middle - width * items, 0), middle, middle,
                        lesser(middle + width * items, slots)};
        auto &entries = storage.entries;
        bool moves = begin < slots && middle > 0 && middle < slots &&
                     entries[greater(begin, middle)] < entries[lesser(begin + items, middle) - 1];
        Entry strip[items] = {}; // or it would hold registers from the kernel's start
        NoValue none[items];
        Pairs<Entry, NoValue> all = {&entries[0]};
        if (moves)
            take_share(all, runs, begin - runs.a, width, strip, none, Less{});
        __syncthreads();
        if (moves)
            all.put(begin, strip, none);
        __syncthreads();
    }

    // Once sorted runs are twice as long as any bin, what is left is to merge the halves that meet at
    // their ends. For single strips, that is to sort strips that straddle them. It ends with a barrier.
    JP_DEVICE void sort_bins(int largest) const {
        bool are_small = largest <= items / 2 + 1;
        JP_NO_UNROLL
        for (int round = 0; round <= are_small; round++) {
            if (int begin = thread * items + round * (items / 2); begin + items <= slots)
                sort_strip(begin, lesser(largest, items));
            __syncthreads();
        }
        JP_NO_UNROLL
        for (int width = 1; !are_small && width * items < count; width *= 2) {
            JP_FALLBACK("sample_sort_leaf_merged");
            bool is_last = largest <= width / 2 * items + 1;
            merge_runs(is_last ? width / 2 : width, is_last ? width / 2 : 0);
            if (is_last)
                break;
        }
    }

    JP_DEVICE void store() const {
        Records views = {};
        WholeRoute outputs = {route.args, route.ends, views, views};
        constexpr bool reads_again = carries_keys && !bits_tell_key;
        int origins[items];
        if (reads_again) {
            JP_UNROLL
            for (int k = 0; k < items; k++)
                origins[k] = storage.entries[thread + k * threads].origin();
            __syncthreads();
            route.read_keys(
                [&](const auto &view) { start_tile_load(storage.keys, view, first, count); });
            await_copies();
            __syncthreads();
        }
        JP_UNROLL
        for (int k = 0, slot = thread; k < items; k++, slot += threads) {
            if (slot >= count)
                break;
            Entry entry = storage.entries[reads_again ? 0 : slot];
            int origin = reads_again ? origins[k] : entry.origin();
            outputs.write_keys([&](const auto &out) {
                out.put(first + slot,
                        reads_again ? storage.keys[origin] : key_from_bits(entry.key()));
            });
            outputs.write_payloads(
                [&](const auto &out) { out.put(first + slot, storage.payloads[origin]); });
        }
    }

  public:
    JP_DEVICE Leaf(const WholeRoute &route, int64_t first, int count)
        : route(route), first(first), count(count) {
        static_assert(items % 2 == 1 && items > 1 && leaf_capacity < 1 << 16);
    }

    template <class OnceLoaded>
    JP_DEVICE void sort(const OnceLoaded &once_loaded) const {
        int largest = spread();
        once_loaded();
        if (has_payload)
            await_copies();
        __syncthreads();
        sort_bins(largest);
        store();
    }
};

} // namespace jp::detail::sort
