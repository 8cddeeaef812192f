// How a block sorts the candidates that it has picked. They lie in shared memory behind the shared
// list, which is free. All threads call each function.
#pragma once

#include <jitprim/block/merge_sort.cuh>
#include <jitprim/block/reduce.cuh>
#include <jitprim/block/scan.cuh>
#include <jitprim/device/top_k/candidates.cuh>
#include <jitprim/device/top_k/rank_select.h>

template <>
constexpr bool jp::detail::is_consistent<jp::Less, jp::detail::top_k::Candidate> = true;

namespace jp::detail::top_k {

constexpr int sorted_items = JPI_LANE_BATCH_BYTES / sizeof(Candidate) / 4 + 1; // for each thread

JP_DEVICE int rank_among(const Candidate *items, int begin, int end, const Candidate &item) {
    int rank = begin;
    JP_UNROLL_BY(4)
    for (int other = begin; other < end; other++)
        rank += items[other] < item;
    return rank;
}

// Cuts the range of the items' bits into even buckets, and equal bits by their index.
struct Buckets {
    static constexpr int count = 2 * threads;
    Bits least;
    float scale, index_scale;

    JP_DEVICE Buckets(const Candidate *items, int size, Position length) {
        __shared__ BlockReduceStorage<Bits, threads> lows, highs;
        Bits low = items[0].bits, high = low;
        JP_NO_UNROLL
        for (int j = int(threadIdx.x); j < size; j += threads) {
            low = lesser(low, items[j].bits);
            high = greater(high, items[j].bits);
        }
        least = block_all_reduce(lows, low, Min{});
        scale = __fdividef(count, float(block_all_reduce(highs, high, Max{}) - least) + 1);
        index_scale = __fdividef(0.99f, float(length));
    }

    JP_DEVICE int operator()(const Candidate &item) const {
        float place = fmaf(float(item.index), index_scale, float(item.bits - least));
        return int(fminf(place * scale, count - 1));
    }
};

// It takes less than a third of the time of merging, but fails if a bucket is crowded.
JP_DEVICE bool sort_by_buckets(Candidate *items, int size, Position length) {
    __shared__ int cursors[Buckets::count];
    __shared__ BlockScanStorage<int, threads> storage;
    int thread = int(threadIdx.x), *mine = cursors + 2 * thread;
    Candidate *list = &SharedList{}(0);
    mine[0] = mine[1] = 0;
    const Buckets bucket_of(items, size, length);
    __syncthreads();
    JP_NO_UNROLL
    for (int j = thread; j < size; j += threads)
        atomicAdd(&cursors[bucket_of(items[j])], 1);
    __syncthreads();
    int first = mine[0], second = mine[1];
    mine[0] = block_exclusive_scan(storage, first + second, Sum{}, 0).value;
    mine[1] = mine[0] + first;
    if (__syncthreads_or(greater(first, second) > JPI_MOST_COUNTED))
        return false;
    JP_NO_UNROLL
    for (int j = thread; j < size; j += threads)
        list[atomicAdd(&cursors[bucket_of(items[j])], 1)] = items[j];
    __syncthreads();
    JP_NO_UNROLL
    for (int j = thread; j < size; j += threads) {
        int bucket = bucket_of(list[j]), begin = bucket ? cursors[bucket - 1] : 0;
        items[rank_among(list, begin, cursors[bucket], list[j])] = list[j];
    }
    return true;
}

JP_DEVICE void sort_by_merging(Candidate *items, int size) {
    JP_FALLBACK("rank_buckets_crowded");
    int first = int(threadIdx.x) * sorted_items;
    Candidate mine[sorted_items];
    NoValue none[sorted_items];
    JP_UNROLL
    for (int j = 0; j < sorted_items; j++)
        mine[j] = items[lesser(first + j, size - 1)];
    sort_as_block<threads>({&SharedList{}(0), nullptr}, mine, none, Less{}, size);
    __syncthreads();
    JP_UNROLL
    for (int j = 0; j < sorted_items; j++)
        if (first + j < size)
            items[first + j] = mine[j];
}

// For the items of a segment of this length. It gives where they then are, after a barrier.
JP_DEVICE Candidate *sort_window(Candidate *items, int size, Position length) {
    if (!sorts_many || size <= JPI_MOST_COUNTED) {
        JP_NO_UNROLL
        for (int j = int(threadIdx.x); j < size; j += threads)
            SharedList{}(rank_among(items, 0, size, items[j])) = items[j];
        items = &SharedList{}(0);
    } else if (sizeof(Bits) > 8 || !sort_by_buckets(items, size, length)) {
        sort_by_merging(items, size);
    }
    __syncthreads();
    return items;
}

} // namespace jp::detail::top_k
