// Sorts the medium segments, and the tiles of those that will be merged; see segmented_sort.cuh.
#include <jitprim/device/segmented_sort.cuh>

namespace jp::detail {

constexpr int warp_items = 32 * tile_thread_items;

// What a team of warps sorts: `count` items of a segment, from `first` on.
struct Share {
    Segment segment;
    int64_t first;
    int count;
    int space; // where they go
};

JP_DEVICE Share tile_share(const Work &work, int64_t entry) {
    TileOf<tile_items> tile(work.merged, entry);
    return {tile.segment, tile.first(), tile.is_whole ? tile.count() : 0,
            (passes_for(tile.tiles) - 1) % 2};
}

JP_DEVICE Share medium_share(const Args &args, const Work &work, int64_t number, int team_threads) {
    Range range = Segments(args, item_count(args.n_device, work.bound))[number];
    return {{number, Position(range.begin), Position(range.end)},
            range.begin,
            int(lesser<int64_t>(range.length(), team_threads * tile_thread_items)),
            the_views};
}

// Tickets go to the tiles first, and then to medium segments from the longest class down, as many
// to a ticket as a block has room for. Gives the threads of a team, or 0 if no work is left.
JP_DEVICE int find_share(const Args &args, const Work &work, int64_t ticket, Share &share) {
    int64_t tiles = work.merged.size(work.tally->merged_tiles);
    if (ticket < tiles) {
        share = tile_share(work, ticket);
        return threads;
    }
    ticket -= tiles;
    for (int size_class = passes_for(threads / 32), shift = 0; size_class >= 0;
         size_class--, shift++) {
        const List<int64_t> &list = work.medium[size_class];
        int64_t size = list.size(work.tally->medium[size_class]);
        if (ticket << shift < size) {
            int64_t entry = (ticket << shift) + (warp_index() >> size_class);
            share = entry < size ? medium_share(args, work, list.entries[entry], threads >> shift)
                                 : Share{};
            return threads >> shift;
        }
        ticket -= (size + (1 << shift) - 1) >> shift;
    }
    return 0;
}

JP_DEVICE void sort_share(const Sorter &sorter, const Items &room, const Share &share,
                          int team_threads) {
    int thread = int(threadIdx.x) & (team_threads - 1);
    int first_slot = thread / 32 * warp_items + lane_index();
    Items shared = items_from(room, (int(threadIdx.x) - thread) * tile_thread_items);
    load_to_shared<tile_thread_items, 32>(shared, first_slot, share.count, [&](int offset) {
        return sorter.fetch(share.first + first_slot + offset, share.segment.number);
    });
    __syncwarp();

    sort_in_shared<tile_thread_items>(shared, thread, share.count, team_threads, sorter,
                                      [](int span) {
                                          if (span <= 32)
                                              __syncwarp();
                                          else
                                              __syncthreads();
                                      });
    __syncwarp();

    store_from_shared<tile_thread_items, 32>(shared, first_slot, share.count, sorter, share.space,
                                             share.segment, share.first);
}

extern "C" __global__ void __launch_bounds__(threads, tile_blocks)
    jitprim_segmented_sort_tiles(const __grid_constant__ Args args,
                                 const __grid_constant__ Work work) {
    __shared__ PairRoom<Held, Payload, tile_items> room;
    let_next_grid_start();
    wait_for_previous_grid();
    Share share;
    while (int team = find_share(args, work, draw_ticket(&work.tally->sorting_tickets), share))
        sort_share({args, work}, room.pairs(), share, team);
}

} // namespace jp::detail
