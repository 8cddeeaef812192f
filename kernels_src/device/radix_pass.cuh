// One tile of a pass: sorts it by one digit in shared memory, learns from the tiles before it where
// each digit's keys go, and writes them there. The prelude gives what radix_plan.cuh needs, items,
// look_ahead, scrambles, and at least 256 threads.
#pragma once

#include <jitprim/arch/async.cuh>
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

// Calls use(k, fetch(k)) for each of a thread's items. It fetches a few before it uses any, so that
// it does not wait for shared memory each time.
template <class Fetch, class Use>
JP_DEVICE void in_batches(const Fetch &fetch, const Use &use) {
    JP_UNROLL
    for (int first = 0; first < items; first += batch) {
        decltype(fetch(0)) fetched[batch];
        JP_UNROLL
        for (int k = first; k < lesser(first + batch, items); k++)
            fetched[k - first] = fetch(k);
        JP_UNROLL
        for (int k = first; k < lesser(first + batch, items); k++)
            use(k, fetched[k - first]);
    }
}

// All threads call each of the public functions, in their order.
class TilePass {
    TileStorage &storage;
    const Route &route;
    const Step &step;
    int64_t first;
    int count, digit_place;

    JP_DEVICE uint32_t digit(const Carried &key) const {
        return digit_of(route.bits(key), digit_place);
    }

    // Between two uses of the same keys, or the compiler would keep each digit in a register too.
    JP_DEVICE void forget_digits() { digit_place = int(settled(uint32_t(digit_place))); }

    JP_DEVICE void place(const Carried &key, int k, uint32_t rank) const {
        storage.keys[int(rank)] = key;
        if (needs_stability)
            storage.origins[rank] = uint16_t(position_in_rows<items>(k));
    }

    JP_DEVICE void place_full_rows(const Carried (&keys)[items]) const {
        in_batches([&](int k) { return WarpCounters(storage.rank).claim(digit(keys[k])); },
                   [&](int k, uint32_t rank) { place(keys[k], k, rank); });
    }

    // `scrambles` is for tests: it stands in for a GPU that serves odd lanes first.
    JP_DEVICE void place_by_runs(Carried (&keys)[items], int rows) const {
        constexpr int at_once = lesser(items, 4);
        WarpCounters counters(storage.rank);
        JP_NO_UNROLL
        for (int row = 0; row < items; row += at_once, rotate<at_once>(keys)) {
            JP_UNROLL
            for (int k = 0; k < at_once; k++)
                for (int turn = scrambles; turn >= 0; turn--) {
                    bool claims = row + k < rows && (!scrambles || lane_index() % 2 == turn);
                    uint32_t rank =
                        counters.claim_by_runs(claims ? digit(keys[k]) : counters.no_digit);
                    if (claims)
                        place(keys[k], row + k, rank);
                }
        }
    }

    // Keys past the tile's end were loaded as zeros. They are counted too, and then taken back.
    JP_DEVICE void count_digits(const Carried (&keys)[items], int rows) const {
        WarpCounters counters(storage.rank);
        counters.clear();
        JP_UNROLL
        for (int k = 0; k < items; k++)
            atomicAdd(counters.of_digit + digit(keys[k]), 1u);
        if (rows < items)
            atomicSub(counters.of_digit + digit(keys[items - 1]), uint32_t(items - rows));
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

    template <class View>
    JP_DEVICE void start_payload_load(const View &view) const {
        if constexpr (is_array_of<View, Payload>)
            if (uintptr_t(view.data) % 16 == 0) {
                auto *to = reinterpret_cast<uint4 *>(&storage.payloads);
                auto *from = reinterpret_cast<const uint4 *>(view.data + first);
                for (int k = int(threadIdx.x); k < int(sizeof storage.payloads / 16); k += threads)
                    start_vector_copy(to + k, from + k);
                return;
            }
        JP_UNROLL_BY(4)
        for (int k = 0; k < items; k++)
            storage.payloads[threadIdx.x + k * threads] =
                view.at(first + threadIdx.x + k * threads);
    }

    // Puts item(k) where keys[k] goes, which is this thread's k-th of the sorted tile.
    template <class Out, class Item>
    JP_DEVICE void write_items(const Out &out, const Carried (&keys)[items],
                               const Item &item) const {
        struct Parcel {
            decltype(item(0)) contents;
            Count shift;
        };
        in_batches(
            [&](int k) {
                return Parcel{item(k), storage.shifts[digit(keys[k])]};
            },
            [&](int k, const Parcel &parcel) {
                out.put(int64_t(Count(parcel.shift + threadIdx.x + k * threads)), parcel.contents);
            });
    }

  public:
    JP_DEVICE TilePass(TileStorage &storage, const Route &route, const Step &step, int64_t first,
                       int count)
        : storage(storage), route(route), step(step), first(first), count(count),
          digit_place(step.place) {}

    // Leaves the keys in shared memory, sorted by digit. Thread d publishes and gets the count of
    // digit d.
    JP_DEVICE uint32_t sort(const DigitChain &chain) {
        Carried keys[items];
        int left = count - position_in_rows<items>(0);
        int rows = greater(0, lesser(divide_up(left, 32), items)); // in which this lane has a key
        route.read_keys([&](const auto &view) {
            load_strided<32>(keys, view, first + position_in_rows<items>(0), left);
        });
        count_digits(keys, rows);
        bool is_plain = !scrambles && __all_sync(all_lanes, rows == items) &&
                        !WarpCounters::has_runs(digit(keys[items / 2]));
        __syncthreads();

        uint32_t total = 0;
        counts_to_ranks(storage.rank,
                        [&](int, uint32_t found) { chain.publish_own(total = found); });
        __syncthreads();
        forget_digits();
        if (is_plain)
            place_full_rows(keys);
        else
            place_by_runs(keys, rows);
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

    // Payloads take the keys' room, in the order in which they came, while the keys leave.
    JP_DEVICE void write_full() {
        int thread = int(threadIdx.x);
        Carried keys[items];
        JP_UNROLL
        for (int k = 0; k < items; k++)
            keys[k] = storage.keys[thread + k * threads];
        route.read_payloads([&](const auto &view) {
            __syncthreads();
            start_payload_load(view);
        });
        route.write_keys(
            [&](const auto &out) { write_items(out, keys, [&](int k) { return keys[k]; }); });
        route.write_payloads([&](const auto &out) {
            await_vector_copies();
            __syncthreads();
            forget_digits();
            write_items(out, keys, [&](int k) {
                return storage.payloads[storage.origins[thread + k * threads]];
            });
        });
    }

    JP_DEVICE void write_partial() const {
        JP_UNROLL_BY(2)
        for (int at = int(threadIdx.x); at < count; at += threads) {
            Carried key = storage.keys[at];
            int64_t to = int64_t(Count(storage.shifts[digit(key)] + at));
            Payload payload;
            route.read_payloads(
                [&](const auto &view) { payload = view.at(first + storage.origins[at]); });
            route.write_keys([&](const auto &out) { out.put(to, key); });
            route.write_payloads([&](const auto &out) { out.put(to, payload); });
        }
    }
};

} // namespace jp::detail
