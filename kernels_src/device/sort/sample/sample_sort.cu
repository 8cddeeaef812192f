// A stable sample sort, whose passes follow the data.
//
// A round splits each pending segment, at first the whole input, into 256 buckets: it learns a map
// from a sample, counts, and partitions. A bucket with one key is then done. Small buckets form
// leaves, which one block sorts in shared memory. A large one is a segment of the next round, so a
// crowded bucket costs only its own records. Two rounds suffice for 2^28 keys that lie smoothly.
//
// Records go from the inputs to `spare`, then to and fro between that and `work`, and at last to the
// outputs. They keep their positions in all of these, so `work` may be the outputs' memory.
#include <jitprim/device/sort/sample/sample_sort.h>

#include <jitprim/device/sort/sample/leaf.cuh>
#include <jitprim/device/sort/sample/partition.cuh>

namespace jp::detail::sort {

JP_DEVICE void begin_split(const Lists &lists, const WholeRoute &route, const Step &step,
                           uint32_t number) {
    __shared__ uint32_t first_tile;
    Segment segment = lists.pending()[step.first_pending + number];
    if (segment.buffer == Buffer::work)
        JP_FALLBACK("sample_sort_third_round");
    Split &split = lists.splits()[number];
    auto tiles = uint32_t(divide_up<int64_t>(segment.size, tile_items));
    if (threadIdx.x == threads - 1) {
        split.segment = segment;
        split.first_tile = first_tile = atomicAdd(&lists.board().tiles, tiles);
        split.tiles = tiles;
        split.tiles_counted = 0;
    }
    MapLearner(split.map, split.has_one_key).learn(route, segment.begin, segment.size);
    for (uint32_t tile = threadIdx.x; tile < tiles; tile += threads)
        lists.tiles()[first_tile + tile].split = number;
}

template <class OnceLoaded>
JP_DEVICE void move_tile(const Lists &lists, const WholeRoute &route, const Job &job,
                         const OnceLoaded &once_loaded) {
    if constexpr (!is_bare) {
        partition_stably(lists, route, job, once_loaded);
    } else if (uniform(job.work) == Work::partition) {
        partition_bare_keys(lists, route, job, once_loaded);
    } else {
        JP_FALLBACK("sample_sort_fill");
        const Split &split = lists.splits()[job.split];
        fill_runs(route.args, split.starts, job.first, job.count,
                  [&](int bucket) { return key_from_bits(split.map.only_key[bucket]); });
    }
}

// A block has its next job's records brought to L2 while it computes. Any earlier, they would hold up
// this job's loads, and any later its stores.
JP_DEVICE void do_job(const Args &args, const Parameters &params, const Share &share) {
    Lists lists = {params};
    WholeEnds ends = {args, static_cast<Position *>(params.memory.work.payloads)};
    const Job &job = share.job();
    auto route_of = [&](const Job &of) -> WholeRoute {
        return {args, ends, share.buffers[int(of.from)], share.buffers[int(of.to)]};
    };
    auto prefetch_next = [&] {
        const Job &next = share.job(1);
        if (next.work >= Work::partition)
            prefetch_records<true>(route_of(next), next.first, next.count);
        if (next.work == Work::partition && threadIdx.x < bucket_count && threadIdx.x % 8 == 0)
            prefetch_to_l2(&lists.tile_count(next.number));
    };

    Work work = uniform(job.work);
    if (work == Work::learn) {
        begin_split(lists, route_of(job), share.step, job.number);
    } else if (work == Work::count) {
        count_chunk(args, params, share, job.number);
    } else if (work == Work::sort) {
        Leaf(route_of(job), job.first, uniform(job.count)).sort(prefetch_next);
    } else if (work == Work::copy) {
        JP_FALLBACK("sample_sort_copy");
        copy_records(route_of(job), job.first, job.count);
    } else if (work != Work::none) {
        move_tile(lists, route_of(job), job, prefetch_next);
    }
}

static_assert(threads >= bucket_count && sizeof(Runs) <= jpi_sample_bytes(sizeof(Bits)));
static_assert(sizeof(Leaf::Storage) <= jpi_leaf_bytes(threads, leaf_items, sizeof(Bits),
                                                      sizeof(RecordKey),
                                                      has_payload * sizeof(Payload), is_bare));

JP_PRECONDITIONS() {
    JP_REQUIRE(dynamic_shared_bytes() >= greater(sizeof(PartitionStorage), sizeof(Leaf::Storage)) &&
               int64_t(dynamic_shared_bytes()) >= jpi_sample_bytes(sizeof(Bits)));
    JP_REQUIRE(uint64_t(params.bound) <= Count(-1) / 2 && params.most_splits > 0);
    JP_REQUIRE(params.leaf_spacing > 0 && params.leaf_spacing <= leaf_capacity);
    JP_REQUIRE(params.bound / tile_items < highest<uint32_t>() / 2);
    JP_REQUIRE(!carries_positions || uint64_t(params.bound - 1) <= 0xFFFFFFFF ||
               sizeof(Payload) == 8);
}

JP_KERNEL(sample_sort, threads, resident_blocks) {
    __shared__ Share share;
    wait_for_previous_grid();
    let_next_grid_start();
    if (!has_turn(params.turns, JPI_BY_SAMPLE_SORT))
        return;
    JP_FALLBACK("sample_sort");
    share.start(params.memory);
    __syncthreads();
    while (share.advance(args, params))
        do_job(args, params, share);
}

} // namespace jp::detail::sort
