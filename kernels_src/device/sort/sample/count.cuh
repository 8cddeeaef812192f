// Counts the keys of each bucket, so that tiles can then move with no look-back.
//
// A block counts a chunk of consecutive tiles. The tiles that a chunk and a segment share are a
// *piece*. Each tile keeps the counts of its piece up to its own end, and each chunk those of the
// earlier pieces of the segment that it starts in.
#pragma once

#include <jitprim/device/sort/sample/plan.cuh>

namespace jp::detail::sort {

// Where the records of bucket d that come before or in a tile end. Thread d calls.
struct BucketEnds {
    Count before = 0, through = 0;

    BucketEnds() = default;

    JP_DEVICE BucketEnds(const Lists &lists, const Job &tile) {
        Count base = lists.splits()[tile.split].starts[thread_index()];
        base += tile.base_chunk < 0 ? 0 : lists.chunk_count(tile.base_chunk);
        before = base + (tile.opens_piece ? 0 : lists.tile_count(tile.number - 1));
        through = base + lists.tile_count(tile.number);
    }
};

// Thread d sums the pieces' counts of bucket d.
JP_DEVICE Count sum_pieces(const Lists &lists, const Split &split, uint32_t chunk) {
    constexpr int batch = 64 / sizeof(Count);
    uint32_t end = split.first_tile + split.tiles, last = (end - 1) / chunk;
    Count total = 0;
    JP_NO_UNROLL
    for (uint32_t first = split.first_tile / chunk; first <= last; first += batch) {
        Count counts[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            counts[k] =
                first + k <= last ? lists.tile_count(lesser((first + k + 1) * chunk, end) - 1) : 0;
        JP_UNROLL
        for (int k = 0; k < batch; k++) {
            total += counts[k];
            if (first + k < last)
                lists.chunk_count(first + k + 1) = total;
        }
    }
    return total;
}

JP_DEVICE void count_tile(Count *counts, const Lists &lists, const Args &args, const BucketMap &map,
                          const TileKeys &tile) {
    using Atomic = Conditional<sizeof(Count) == 4, unsigned, unsigned long long>;
    bool is_as_assumed = true;
    JP_UNROLL
    for (const RecordKey &key : tile.keys)
        is_as_assumed &= !order_is_bare || is_bare_float(key);
    if (!is_as_assumed)
        store_relaxed(&lists.params.turns->verdict, uint32_t(JPI_BY_SAMPLE_SORT | JPI_NOT_BARE));
    Classifier{args, map}.find_all(tile.keys, [&](int k, uint32_t bucket) {
        atomicAdd(reinterpret_cast<Atomic *>(counts + tile.counter_for(k, bucket)), Atomic(1));
    });
}

// The tiles from `begin` to `end`. A barrier must follow.
JP_DEVICE void count_piece(const Lists &lists, const WholeRoute &route, const Split &split,
                           uint32_t begin, uint32_t end) {
    __shared__ Count counts[bucket_count + 32];
    auto &map = *reinterpret_cast<BucketMap *>(dynamic_shared());
    map.start_copy_from(split.map);
    if (thread_index() < bucket_count)
        counts[thread_index()] = 0;
    int64_t first = split.segment.begin + int64_t(begin - split.first_tile) * tile_items;
    int64_t past =
        lesser(first + int64_t(end - begin) * tile_items, split.segment.begin + split.segment.size);
    auto count_from = [&](int64_t at) { return int(lesser<int64_t>(past - at, tile_items)); };
    for (uint32_t number = begin; number < end; number++, first += tile_items) {
        TileKeys tile(route, first, count_from(first), thread_index());
        await_copies();
        __syncthreads();
        prefetch_records<false>(route, first + tile_items, count_from(first + tile_items));
        count_tile(counts, lists, route.args, map, tile);
        __syncthreads();
        if (thread_index() < bucket_count)
            lists.tile_count(number) = counts[thread_index()];
    }
}

// Whoever counts a segment's last piece plans what becomes of its buckets.
JP_DEVICE void count_chunk(const Args &args, const Parameters &params, const Share &share,
                           uint32_t job) {
    Lists lists = {params};
    uint32_t chunk = share.step.chunk, tile = job * chunk;
    for (uint32_t past = lesser(tile + chunk, share.step.tiles); tile < past;) {
        uint32_t number = lists.tiles()[tile].split;
        Split &split = lists.splits()[number];
        uint32_t end = lesser(past, split.first_tile + split.tiles);
        const Records &from = share.buffers[int(split.segment.buffer)];
        count_piece(lists, {args, {args, nullptr}, from, from}, split, tile, end);
        __syncthreads();

        bool is_last = false;
        if (thread_index() == 0) {
            __threadfence();
            is_last = atomicAdd(&split.tiles_counted, end - tile) + (end - tile) == split.tiles;
            __threadfence();
        }
        if (__syncthreads_or(is_last))
            plan_split(params, number, chunk,
                       thread_index() < bucket_count ? sum_pieces(lists, split, chunk) : 0);
        tile = end;
    }
}

} // namespace jp::detail::sort
