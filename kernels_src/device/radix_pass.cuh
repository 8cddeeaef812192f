// One tile of a pass: sorts it by one digit in shared memory, learns from the tiles before it where
// each digit's keys go, and writes them there. The prelude gives what radix_plan.cuh needs, items,
// look_ahead, scrambles, and at least 256 threads.
#pragma once

#include <jitprim/device/radix_plan.cuh>

namespace jp::detail {

constexpr int tile_items = threads * items;

// src/primitives/radix_sort.c knows its size.
struct TileStorage {
    BlockRadixRankStorage<threads> rank;
    Count shifts[radix_bins]; // from a position in the sorted tile to one in the output
    union alignas(16) {
        Room<Carried, tile_items> keys;
        Room<Payload, has_payload ? tile_items : 1> payloads;
    };
    alignas(16) uint16_t origins[needs_stability ? tile_items : 8];
};

// For each tile and digit, a count under a tag of two bits: first that of the tile's own keys, then
// the output position past them. A pass leaves every word with its second tag, and the next pass
// uses the two after that, so the words are cleared only once.
class DigitChain {
    static constexpr int tag_shift = 8 * sizeof(Count) - 2;
    static constexpr Count tag_step = Count(1) << tag_shift;

    Count *word;
    Count own_tag;
    uint32_t tile;

  public:
    JP_DEVICE DigitChain(Count *words, const Step &step, uint32_t tile, int digit)
        : word(words + int64_t(tile) * radix_bins + digit),
          own_tag(Count(2 * step.passes + 1) << tag_shift), tile(tile) {}

    JP_DEVICE void publish_own(uint32_t count) const {
        if (tile > 0)
            store_relaxed(word, own_tag + count);
    }

    JP_DEVICE void publish_end(Count end) const { store_relaxed(word, own_tag + tag_step + end); }

    // Where the keys of a tile other than the first start. Tiles follow each other much faster than
    // a load returns, so it asks for several at once.
    JP_DEVICE Count find_start() const {
        Count start = 0;
        for (uint32_t back = 1;;) {
            const Count *nearest = word - int64_t(back) * radix_bins;
            Count seen[look_ahead];
            JP_UNROLL
            for (int k = 0; k < look_ahead; k++)
                seen[k] = back + k <= tile ? load_relaxed(nearest - k * radix_bins) : 0;
            JP_UNROLL
            for (int k = 0; k < look_ahead; k++) {
                Count count = seen[k] - own_tag;
                if (count >= 2 * tag_step)
                    break;
                start += count % tag_step;
                if (count >= tag_step)
                    return start;
                back++;
            }
        }
    }
};

// Whether `is_wrong(before, item, position)` holds for any of `count` items and the one before it.
// `Team` threads call, each for its own stretch of an odd number of packs.
template <int Team, class T, class IsWrong>
JP_DEVICE bool any_neighbours(const T *all, int count, int member, const IsWrong &is_wrong) {
    constexpr int at_once = 16 / sizeof(T),
                  each = (divide_up(tile_items, at_once * Team) | 1) * at_once;
    int first = member * each, end = lesser(first + each, count);
    if (first >= end)
        return false;
    bool found = false;
    T before = all[greater(first - 1, 0)];
    JP_UNROLL_BY(2)
    for (; first + at_once <= end; first += at_once) {
        auto pack = load_pack<at_once, true>(all + first);
        JP_UNROLL
        for (int k = 0; k < at_once; k++) {
            found |= is_wrong(before, pack[k], first + k);
            before = pack[k];
        }
    }
    JP_NO_UNROLL
    for (; first < end; before = all[first++])
        found |= is_wrong(before, all[first], first);
    return found;
}

// All threads call each of the public functions, in their order.
class TilePass {
    TileStorage &storage;
    const Route &route;
    const Step &step;
    int64_t first;
    int count;

    JP_DEVICE uint32_t digit(const Carried &key) const {
        return digit_of(route.bits(key), step.place);
    }

    JP_DEVICE void place(const Carried &key, int k, uint32_t rank) const {
        storage.keys[int(rank)] = key;
        if (needs_stability)
            storage.origins[rank] = uint16_t(position_in_rows<items>(k));
    }

    // Claims go in batches, so that a warp does not wait for each.
    JP_DEVICE void place_full_rows(const Carried (&keys)[items]) const {
        WarpCounters counters(storage.rank);
        JP_UNROLL
        for (int row = 0; row < items; row += batch) {
            uint32_t ranks[batch];
            JP_UNROLL
            for (int k = row; k < lesser(row + batch, items); k++)
                ranks[k - row] = counters.claim(digit(keys[k]));
            JP_UNROLL
            for (int k = row; k < lesser(row + batch, items); k++)
                place(keys[k], k, ranks[k - row]);
        }
    }

    // `scrambles` is for tests: it stands in for a GPU that serves odd lanes first.
    JP_DEVICE void place_by_runs(const Carried (&keys)[items], int left) const {
        WarpCounters counters(storage.rank);
        JP_UNROLL
        for (int k = 0; k < items; k++) {
            JP_UNROLL
            for (int turn = scrambles; turn >= 0; turn--) {
                bool claims = 32 * k < left && (!scrambles || lane_index() % 2 == turn);
                uint32_t rank = counters.claim_by_runs(claims ? digit(keys[k]) : counters.no_digit);
                if (claims)
                    place(keys[k], k, rank);
            }
        }
    }

    // Calls visit(key, k, digit) for each row, with a key only where there is a digit.
    template <class Visit>
    JP_DEVICE void reload_rows(const Visit &visit) const {
        JP_NO_UNROLL
        for (int k = 0; k < items; k++) {
            Carried key = {};
            int position = position_in_rows<items>(k);
            if (position < count)
                route.read_keys([&](const auto &keys) { key = keys.at(first + position); });
            visit(key, k, position < count ? digit(key) : WarpCounters::no_digit);
        }
    }

  public:
    JP_DEVICE TilePass(TileStorage &storage, const Route &route, const Step &step, int64_t first,
                       int count)
        : storage(storage), route(route), step(step), first(first), count(count) {}

    // Leaves the keys in shared memory, sorted by digit. Thread d publishes and gets the count of
    // digit d.
    JP_DEVICE uint32_t sort(const DigitChain &chain) const {
        Carried keys[items];
        int left = count - position_in_rows<items>(0);
        bool is_full = (warp_index() + 1) * 32 * items <= count;
        route.read_keys([&](const auto &view) {
            if (is_full)
                load_strided<32>(keys, view, first + position_in_rows<items>(0), 32 * items);
            else
                load_strided<32>(keys, view, first + position_in_rows<items>(0), left);
        });
        WarpCounters counters(storage.rank);
        counters.clear();
        JP_UNROLL
        for (int k = 0; k < items; k++)
            if (is_full)
                atomicAdd(counters.of_digit + digit(keys[k]), 1u);
        JP_UNROLL
        for (int k = 0; k < items; k++)
            if (!is_full && 32 * k < left)
                atomicAdd(counters.of_digit + digit(keys[k]), 1u);
        bool is_plain = is_full && !scrambles && !counters.has_runs(digit(keys[items / 2]));
        __syncthreads();

        uint32_t total = 0;
        counts_to_ranks(storage.rank,
                        [&](int, uint32_t found) { chain.publish_own(total = found); });
        __syncthreads();
        if (is_plain)
            place_full_rows(keys);
        else
            place_by_runs(keys, left);
        __syncthreads();
        return total;
    }

    // Whether this thread sees keys that left their order. Rows are claimed one after another, so
    // only those of one row can have. Where stability cannot be seen, it is enough that the places
    // of earlier passes are still sorted. Threads that have no digit to look back for do this.
    JP_DEVICE bool sees_disorder() const {
        constexpr int team = threads >= radix_bins + 128 ? threads - radix_bins : threads;
        int member = int(threadIdx.x) - (threads - team);
        if (member < 0)
            return false;
        if constexpr (needs_stability) {
            return any_neighbours<team>(storage.origins, count, member, [&](int a, int b, int at) {
                return uint32_t(a - b - 1) < 31 &&
                       digit(storage.keys[at - 1]) == digit(storage.keys[at]);
            });
        } else {
            Bits sorted = step.upper_bits() & ~(Bits(-1) << 8 * step.place << 8);
            return step.place != step.lowest &&
                   any_neighbours<team>(&storage.keys[0], count, member, [&](auto a, auto b, int) {
                       return (route.bits(a) & sorted) > (route.bits(b) & sorted);
                   });
        }
    }

    // Only if some thread saw disorder: takes back all claims, and makes them again in order.
    JP_DEVICE void sort_again() const {
        WarpCounters counters(storage.rank);
        reload_rows([&](const Carried &, int, uint32_t digit) {
            if (digit != counters.no_digit)
                atomicSub(counters.of_digit + digit, 1u);
        });
        __syncwarp();
        reload_rows([&](const Carried &key, int k, uint32_t digit) {
            uint32_t rank = counters.claim_in_order(digit);
            if (digit != counters.no_digit)
                place(key, k, rank);
        });
        __syncthreads();
    }

    // Payloads take the keys' room once those have left, in the order in which they came.
    template <bool Full>
    JP_DEVICE void write() const {
        int thread = int(threadIdx.x), left = Full ? tile_items : count - thread;
        Payload payloads[items];
        route.read_payloads(
            [&](const auto &view) { load_strided<threads>(payloads, view, first + thread, left); });
        Pack<uint8_t, divide_up(items, 4) * 4> digits;
        route.write_keys([&](const auto &out) {
            JP_UNROLL
            for (int k = 0; k < items; k++)
                if (int at = thread + k * threads; k * threads < left) {
                    Carried key = storage.keys[at];
                    digits.set(k, uint8_t(digit(key)));
                    out.put(int64_t(Count(storage.shifts[digit(key)] + at)), key);
                }
        });
        route.write_payloads([&](const auto &out) {
            __syncthreads();
            JP_UNROLL
            for (int k = 0; k < items; k++)
                storage.payloads[thread + k * threads] = payloads[k];
            __syncthreads();
            JP_UNROLL
            for (int k = 0; k < items; k++)
                if (int at = thread + k * threads; k * threads < left)
                    out.put(int64_t(Count(storage.shifts[digits[k]] + at)),
                            storage.payloads[storage.origins[at]]);
        });
    }
};

} // namespace jp::detail
