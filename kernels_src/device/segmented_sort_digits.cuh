// One tile's part in a pass of the radix sort of a very long segment; see segmented_sort_radix.cu.
#pragma once

#include <jitprim/block/radix_sort.cuh>
#include <jitprim/device/digit_pass.cuh>
#include <jitprim/device/segmented_sort.cuh>

namespace jp::detail {

constexpr int radix_thread_items = radix_tile_items / threads;

// segmented_sort.c knows its size.
struct DigitStorage {
    alignas(16) alignas(Item) PairRoom<Held, Payload, radix_tile_items> sorted;
    BlockRadixRankStorage<threads> rank;
    Position shifts[radix_bins]; // from a place in the sorted tile to one among all items
    alignas(16) uint16_t origins[shows_ties ? radix_tile_items : 1];
};

using RadixTile = TileOf<radix_tile_items>;

// Memory is read or claimed this many times before any result is used, to wait only once.
constexpr int batch = lesser(radix_thread_items, 4);

// All threads call each public function.
class DigitSorter {
    const Sorter &sorter;
    DigitStorage &storage;
    const RadixTile &tile;
    WarpCounters counters;
    int from, place, count;

    JP_DEVICE void put(const Item &item, int row, uint32_t rank) const {
        set_item(storage.sorted.pairs(), rank, item);
        if (shows_ties)
            storage.origins[rank] = uint16_t(position_in_rows<radix_thread_items>(row));
    }

    JP_DEVICE void place_full_rows(Item (&items)[radix_thread_items]) const {
        in_batches<radix_thread_items, batch>(
            [&](int k) { return counters.claim(digit(items[k].key = afresh(items[k].key))); },
            [&](int k, uint32_t rank) { put(items[k], k, rank); });
    }

    // The way for any rows, of which this thread has an item in `rows`.
    JP_DEVICE void place_rows(Item (&items)[radix_thread_items], int rows, bool in_order) const {
        constexpr int step = lesser(radix_thread_items, 2);
        JP_NO_UNROLL
        for (int row = 0; __any_sync(all_lanes, row < rows); row += step, rotate<step>(items)) {
            JP_UNROLL
            for (int k = 0; k < step; k++) {
                uint32_t mine = row + k < rows ? digit(afresh(items[k].key)) : counters.no_digit;
                uint32_t rank =
                    in_order ? counters.claim_in_order(mine) : counters.claim_by_runs(mine);
                if (row + k < rows)
                    put(items[k], row + k, rank);
            }
        }
    }

  public:
    JP_DEVICE DigitSorter(const Sorter &sorter, DigitStorage &storage, const RadixTile &tile,
                          int from, int place)
        : sorter(sorter), storage(storage), tile(tile), counters(storage.rank), from(from),
          place(place), count(tile.count()) {}

    JP_DEVICE uint32_t digit(const Held &key) const {
        return digit_of(KeyOrder{sorter.args}.bits(key), place);
    }

    // Sorts the tile by its digits into shared memory. Thread d calls on_total(count of digit d).
    // Unless `in_order` is set, it hopes that lanes which collide are served in order.
    template <class OnTotal>
    JP_DEVICE void sort(bool in_order, const OnTotal &on_total) const {
        Item items[radix_thread_items];
        int first = int(settled(position_in_rows<radix_thread_items>(0)));
        int rows = count > first ? lesser(divide_up(count - first, 32), radix_thread_items) : 0;
        sorter.read_from(from, tile.segment, [&](const auto &read) {
            int64_t start = tile.first() + first;
            JP_UNROLL
            for (int k = 0; k < radix_thread_items; k++)
                items[k] = k < rows ? read(start + 32 * k) : Item{};
        });
        counters.clear();
        JP_UNROLL
        for (int k = 0; k < radix_thread_items; k++)
            atomicAdd(counters.of_digit + digit(items[k].key), 1u);
        if (rows < radix_thread_items) // the zeros past the end are taken back
            atomicSub(counters.of_digit + digit(Held{}), uint32_t(radix_thread_items - rows));
        bool is_plain = !in_order && __all_sync(all_lanes, rows == radix_thread_items) &&
                        !counters.has_runs(digit(items[radix_thread_items / 2].key));
        __syncthreads();
        counts_to_ranks(storage.rank, [&](int, uint32_t total) { on_total(total); });
        __syncthreads();
        if (is_plain)
            place_full_rows(items);
        else
            place_rows(items, rows, in_order);
        __syncthreads();
    }

    // How many of the sorted items have at most this digit.
    JP_DEVICE uint32_t end_of(int digit) const {
        return storage.rank.counters[threads / 32 - 1][digit];
    }

    // `Team` threads call this to see whether that hope failed. Where ties do not show, it is
    // enough that the lower places are still sorted.
    template <int Team>
    JP_DEVICE bool sees_disorder(int member) const {
        const Held *keys = &storage.sorted.keys[0];
        if constexpr (shows_ties) {
            return any_ties_swapped<Team, radix_tile_items>(
                storage.origins, count, member, [&](int at) { return digit(keys[at]); });
        } else {
            KeyOrder order = {sorter.args};
            KeyOrder::Bits sorted = ~(KeyOrder::Bits(-1) << 8 * place << 8);
            return any_neighbours<Team, radix_tile_items>(
                keys, count, member, [&](auto a, auto b, int) {
                    return (order.bits(a) & sorted) > (order.bits(b) & sorted);
                });
        }
    }

    // Only overlapping segments can send an item past the end.
    JP_DEVICE void scatter(int to) const {
        sorter.write_to(to, tile.segment, [&](const auto &write) {
            Position last = tile.segment.end - 1;
            JP_NO_UNROLL
            for (int first = int(threadIdx.x); first < count; first += batch * threads) {
                Item items[batch];
                Position places[batch];
                JP_UNROLL
                for (int k = 0; k < batch; k++) {
                    int slot = lesser(first + k * threads, count - 1);
                    items[k] = item_at(storage.sorted.pairs(), slot);
                    places[k] = lesser<Position>(storage.shifts[digit(items[k].key)] + slot, last);
                }
                JP_UNROLL
                for (int k = 0; k < batch; k++)
                    if (first + k * threads < count)
                        write(items[k], places[k]);
            }
        });
    }
};

} // namespace jp::detail
