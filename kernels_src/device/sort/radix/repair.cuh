// Sorts a stretch that the finish found too crowded for shared memory, by passes over it alone.
//
// One block makes them, which is slow, but the scheduler's sample lets few such keys through.
#pragma once

#include <jitprim/device/sort/radix/finish.cuh>

namespace jp::detail::sort {

class Repair {
    static constexpr int each = sizeof(Record) > 16 ? 1 : 4;

    TileStorage &storage;
    const Args &args;
    Stretch stretch;

    // The digits' counts become where their records go. Says whether the keys have several digits.
    JP_DEVICE bool count(const Records &from, int digit_index) const {
        WarpCounters counters(storage.rank);
        counters.clear();
        JP_UNROLL_BY(4)
        for (int64_t i = stretch.begin + threadIdx.x; i < stretch.end; i += threads)
            atomicAdd(counters.of_digit + digit_of(bits_of(args, from.keys[i]), digit_index), 1u);
        __syncthreads();
        bool has_all = false;
        counts_to_ranks(storage.rank, [&](int, uint32_t total) {
            has_all = total == stretch.end - stretch.begin;
        });
        if (threadIdx.x < radix_bins)
            storage.shifts[threadIdx.x] =
                Count(stretch.begin) + storage.rank.first_rank_of(threadIdx.x);
        return !__syncthreads_or(has_all);
    }

    JP_DEVICE void pass(const Records &from, const Records &to, int digit_index) const {
        for (int64_t first = stretch.begin; first < stretch.end; first += each * threads) {
            int count = int(lesser<int64_t>(stretch.end - first, each * threads)), ranks[each];
            Record records[each];
            uint32_t digits[each];
            JP_UNROLL
            for (int k = 0; k < each; k++) {
                records[k] = record_at(from, first + lesser(position_in_rows<each>(k), count - 1));
                digits[k] = digit_of(bits_of(args, records[k].key), digit_index);
            }
            block_radix_rank(storage.rank, digits, ranks, count);
            JP_UNROLL
            for (int k = 0; k < each; k++)
                if (position_in_rows<each>(k) < count)
                    set_record(to,
                               storage.shifts[digits[k]] +
                                   (ranks[k] - storage.rank.first_rank_of(digits[k])),
                               records[k]);
            __syncthreads();
            if (int digit = int(threadIdx.x); digit < radix_bins)
                storage.shifts[digit] +=
                    (digit + 1 < radix_bins ? storage.rank.first_rank_of(digit + 1) : count) -
                    storage.rank.first_rank_of(digit);
            __syncthreads();
        }
    }

  public:
    JP_DEVICE Repair(TileStorage &storage, const Args &args, Stretch stretch)
        : storage(storage), args(args), stretch(stretch) {}

    // All threads call. The records are in `spare`.
    JP_DEVICE void run(const jpi_radix_memory &memory, const WholeEnds &ends) const {
        JP_ASSERT(stretch.end - stretch.begin <= highest<uint32_t>());
        Records from = records_in(memory.spare), to = records_in(memory.work), views = {};
        JP_NO_UNROLL
        for (int digit_index = 0; digit_index < KeyOrder::key_bytes; digit_index++) {
            if (!count(from, digit_index))
                continue;
            pass(from, to, digit_index);
            Records next = from;
            from = to;
            to = next;
        }
        for (int64_t first = stretch.begin; first < stretch.end; first += tile_items)
            copy_records({args, ends, from, views}, first,
                         int(lesser<int64_t>(stretch.end - first, tile_items)));
    }
};

} // namespace jp::detail::sort
