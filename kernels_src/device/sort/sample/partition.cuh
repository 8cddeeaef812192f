// Moves a tile's records to their buckets.
#pragma once

#include <jitprim/device/sort/sample/count.cuh>

namespace jp::detail::sort {

struct PartitionStorage {
    BucketMap map;
    OnesweepStorage<items, Count, true> tile;

    JP_DEVICE static PartitionStorage &in_dynamic_shared() {
        return *reinterpret_cast<PartitionStorage *>(dynamic_shared());
    }
};

// Both partitions call `once_loaded` when all threads have asked for their keys.
template <class OnceLoaded>
JP_DEVICE void partition_stably(const Lists &lists, const WholeRoute &route, const Job &job,
                                const OnceLoaded &once_loaded) {
    auto &storage = PartitionStorage::in_dynamic_shared();
    OnesweepTile<items, Count, WholeRoute, Classifier, test_force_rerank> tile = {
        storage.tile, route, {route.args, storage.map}, job.first, job.count};
    RecordKey keys[items];
    storage.map.start_copy_from(lists.splits()[job.split].map);
    tile.load(keys);
    Count end = thread_index() < bucket_count ? BucketEnds(lists, job).through : 0;
    await_copies();
    __syncthreads();
    once_loaded();
    tile.count_digits(keys, [](uint32_t) {});
    __syncthreads();
    tile.rank(keys);
    __syncthreads();
    if (thread_index() < bucket_count)
        tile.set_global_end(end);
    tile.verify();
    tile.scatter([](Count position) { return position; });
}

// Bare keys may take any slot of their bucket, so all warps share one set of counters. The count has
// already told where each starts, which leaves one atomic a key.
JP_DEVICE void rank_bare_keys(PartitionStorage &storage, const Args &args, const TileKeys &tile) {
    WarpCounters counters(storage.tile.rank);
    counters.of_digit = &storage.tile.rank.counters[0][0];
    bool has_runs;
    Classifier{args, storage.map}.find_batches(tile.keys, [&]<int N>(int first,
                                                                     const uint32_t(&buckets)[N]) {
        uint32_t slots[N];
        auto counter = [&](int k) { return tile.counter_for(first + k, buckets[k]); };
        if (first == 0)
            has_runs = WarpCounters::has_runs(buckets[0]);
        if (has_runs)
            in_batches<N, N>([&](int k) { return counters.start_rank_by_runs(counter(k)); },
                             [&](int k, RunRank pending) { slots[k] = pending.get(); });
        else
            in_batches<N, N>([&](int k) { return atomicAdd(counters.of_digit + counter(k), 1u); },
                             [&](int k, uint32_t slot) { slots[k] = slot; });
        JP_UNROLL
        for (int k = 0; k < N; k++)
            if (tile.has(first + k))
                storage.tile.put(slots[k], tile.keys[first + k], 0, buckets[k]);
    });
}

template <class OnceLoaded>
JP_DEVICE void partition_bare_keys(const Lists &lists, const WholeRoute &route, const Job &job,
                                   const OnceLoaded &once_loaded) {
    auto &storage = PartitionStorage::in_dynamic_shared();
    storage.map.start_copy_from(lists.splits()[job.split].map);
    BucketEnds ends = thread_index() < bucket_count ? BucketEnds(lists, job) : BucketEnds();
    TileKeys tile(route, job.first, job.count, thread_index());
    uint32_t first_slot = block_sums(uint32_t(ends.through - ends.before)).before;
    if (thread_index() < bucket_count) {
        storage.tile.rank.counters[0][thread_index()] = first_slot;
        storage.tile.shifts[thread_index()] = ends.before - first_slot;
    }
    await_copies();
    __syncthreads();
    once_loaded();
    rank_bare_keys(storage, route.args, tile);
    __syncthreads();
    storage.tile.write(route, job.count, [&](const RecordKey &, int slot) {
        return Maybe<Count>{Count(storage.tile.shifts[storage.tile.digits[slot]] + slot), true};
    });
}

} // namespace jp::detail::sort
