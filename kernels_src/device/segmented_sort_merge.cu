// Merges the sorted tiles of long segments; see segmented_sort.cuh. One launch makes all passes:
// tickets go to every listed tile for the first, then for the second, and so on.
#include <jitprim/device/segmented_sort.cuh>

namespace jp::detail {

// Two neighbouring runs, each cut to the items that are wanted.
struct RunPair {
    Position a, a_count, b, b_count;
};

// How many of the first `taken` items of the merge come from `a`. A warp tries 32 places at once.
JP_DEVICE Position split_at(const Held *keys, const RunPair &runs, Position taken,
                            const Sorter &less) {
    Position fewest = taken - lesser(taken, runs.b_count), most = lesser(taken, runs.a_count);
    while (fewest < most) {
        Position step = divide_up<Position>(most - fewest, 32);
        Position tried = fewest + step * (lane_index() + 1) - 1;
        bool is_taken =
            tried < most && !less(keys[runs.b + taken - 1 - tried], keys[runs.a + tried]);
        fewest += step * __popc(__ballot_sync(all_lanes, is_taken));
        most = lesser(most, fewest + step - 1);
    }
    return fewest;
}

// The parts of the runs that make `count` items of their merge after the first `taken`. They lie
// within the runs even if the order is inconsistent.
JP_DEVICE RunPair parts_for(const Held *keys, const RunPair &runs, Position taken, int count,
                            const Sorter &less) {
    __shared__ Position splits[2];
    for (int end = warp_index(); end < 2; end += threads / 32) {
        Position split = split_at(keys, runs, taken + end * count, less);
        if (lane_index() == 0)
            splits[end] = split;
    }
    __syncthreads();
    Position a = splits[0], a_count = lesser<Position>(greater(splits[1], a) - a, count);
    return {runs.a + a, a_count, runs.b + taken - a, count - a_count};
}

JP_DEVICE void merge_in_shared(const Items &shared, int a_count, int count, const Sorter &less) {
    Held keys[tile_thread_items] = {};
    Payload payloads[tile_thread_items] = {};
    int first = int(threadIdx.x) * tile_thread_items;
    if (first < count) {
        TwoRuns runs = {0, a_count, a_count, count};
        runs = skip_merged<tile_thread_items>(shared.keys, runs, first, threads, less);
        take_merged(shared, runs, keys, payloads, less);
    }
    __syncthreads();
    if (first < count)
        shared.put(first, keys, payloads);
}

JP_DEVICE void merge_tile(const Sorter &sorter, const Items &shared, const TileOf<tile_items> &tile,
                          int pass) {
    Position run = Position(tile_items) << pass, wanted = sorter.wanted();
    Position taken = Position(tile.number & ((2u << pass) - 1)) * tile_items;
    if (taken >= wanted)
        return;
    Position a = Position(tile.first()) - taken, b = a + lesser(run, tile.segment.end - a);
    RunPair runs = {a, lesser(b - a, wanted), b, lesser(lesser(run, tile.segment.end - b), wanted)};
    int count = int(lesser<Position>(tile.count(), wanted - taken));
    int passes_after = passes_for(tile.tiles) - 1 - pass;
    Items from = sorter.space(passes_after % 2);

    RunPair parts = parts_for(from.keys, runs, taken, count, sorter);
    int a_count = int(parts.a_count);
    load_to_shared<tile_thread_items, threads>(shared, threadIdx.x, count, [&](int offset) {
        int slot = int(threadIdx.x) + offset;
        return item_at(from, Position((slot < a_count ? parts.a : parts.b - a_count) + slot));
    });
    __syncthreads();
    merge_in_shared(shared, a_count, count, sorter);
    __syncthreads();

    int to = passes_after ? 1 - passes_after % 2 : the_views;
    store_from_shared<tile_thread_items, threads>(shared, threadIdx.x, count, sorter, to,
                                                  tile.segment, tile.first());
}

extern "C" __global__ void __launch_bounds__(threads, tile_blocks)
    jitprim_segmented_sort_merge(const __grid_constant__ Args args,
                                 const __grid_constant__ Work work) {
    __shared__ PairRoom<Held, Payload, tile_items> room;
    let_next_grid_start();
    wait_for_previous_grid();
    int64_t tiles = work.merged.size(work.tally->merged_tiles);
    int64_t tickets = tiles * int64_t(work.tally->most_passes);
    for (int64_t ticket;
         tickets && (ticket = draw_ticket(&work.tally->merging_tickets)) < tickets;) {
        int pass = int(ticket / tiles);
        TileOf<tile_items> tile(work.merged, ticket - pass * tiles);
        if (!tile.is_whole || pass >= passes_for(tile.tiles))
            continue;
        tile.await_rounds(pass);
        merge_tile({args, work}, room.pairs(), tile, pass);
        tile.end_round();
    }
}

} // namespace jp::detail
