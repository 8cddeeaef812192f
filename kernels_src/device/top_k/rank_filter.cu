// Counts the candidates before each search's bracket, and lists those inside it; see
// floyd_rivest.cuh. The blocks of a segment's cells share its work. They read the keys once for all
// the searches that still need them.
#include <jitprim/device/top_k/rank_filter.h>

#include <jitprim/device/top_k/floyd_rivest.cuh>

namespace jp::detail::top_k {

constexpr int warps = threads / 32;

// There is a list for each rank. With lists_first there is one rank, and then the segment's row.
constexpr int row_list = 1;

JP_DEVICE int list_count(const Args &args) {
    return has_ranks ? int(args.rank_count.at(0)) : 1 + lists_first;
}

// A warp's way to a segment's lists. Atomics at one address take turns, so it gathers candidates in
// a buffer for each list, and reserves slots for many at once. All lanes call each function.
struct Buffers {
    const Selection &selection;
    const Query &owner;
    Search *searches;
    int capacity;
    int sizes = 0; // lane l has that of buffer l

    JP_DEVICE void add(int list, const Batch &batch, unsigned chosen) {
        if (!__any_sync(all_lanes, chosen))
            return;
        Share share(chosen);
        if (share.total > capacity / 2)
            return outlet(list).add_coalesced(batch, chosen);
        int size = shuffle(sizes, list);
        batch.store(chosen, items(list) + size + share.before);
        sizes += lane_index() == list ? share.total : 0;
        if (size + share.total > capacity / 2)
            flush(list);
    }

    JP_DEVICE void flush(int list) {
        int size = shuffle(sizes, list);
        __syncwarp();
        Outlet to = outlet(list);
        if (Maybe<Counter> slot = size ? to.reserve(size) : Maybe<Counter>{}; slot.present) {
            JP_NO_UNROLL
            for (int j = lane_index(); j < size; j += 32)
                to.items[slot.value + j] = items(list)[j];
        }
        __syncwarp();
        sizes = lane_index() == list ? 0 : sizes;
    }

  private:
    JP_DEVICE Candidate *items(int list) const {
        return reinterpret_cast<Candidate *>(dynamic_shared()) +
               (list * warps + warp_index()) * capacity;
    }

    JP_DEVICE Outlet outlet(int list) const {
        if (lists_first && list == row_list)
            return selection.row_after(owner, searches->before, &searches->tally.before);
        return selection.list_after({owner.args, owner.segment, owner.keys, list},
                                    searches[list].depth, &searches[list].tally.inside);
    }
};

// What a block holds for each rank of its segment.
struct Sieve {
    Bracket bracket;
    Counter before;
};

// Sifts a batch for the searches that have a bit in `ranks`.
JP_DEVICE void sift(const Batch &batch, unsigned ranks, Sieve *sieves, Buffers &buffers) {
    do {
        int rank = has_ranks ? __ffs(int(ranks)) - 1 : 0;
        Sifted sifted = batch.sift(sieves[rank].bracket);
        buffers.add(rank, batch, sifted.inside);
        if constexpr (lists_first) {
            buffers.add(row_list, batch, sifted.before);
        } else if constexpr (has_ranks) {
            int before = warp_all_reduce(__popc(sifted.before), Sum{});
            if (lane_index() == 0)
                atomicAdd(&sieves[rank].before, Counter(before));
        }
    } while (has_ranks && (ranks &= ranks - 1));
}

JP_PRECONDITIONS() {
    require_selection(args, params.work);
    JP_REQUIRE(dynamic_shared_bytes() >=
               size_t(params.buffer_items) * warps * list_count(args) * sizeof(Candidate));
}

JP_KERNEL(rank_filter, threads, 1024 / threads) {
    __shared__ Sieve sieves[JPI_MAX_SEARCHED_RANKS];
    let_next_grid_start();
    wait_for_previous_grid();
    const Selection selection = {args, params.work};
    Query query = selection.owner_of(blockIdx.x / params.cell_blocks);
    if (!query.keys.length())
        return;
    Search *searches = selection.searches_of(query.segment, query.keys);
    int lane = lane_index();
    bool is_in_round = lane < args.rank_count.at(0) && searches[lane].is_in_round;
    unsigned left = __ballot_sync(all_lanes, is_in_round);
    unsigned on_keys = __ballot_sync(all_lanes, is_in_round && searches[lane].depth == 0);
    if (is_in_round && warp_index() == 0)
        sieves[lane] = {searches[lane].bracket, 0};
    __syncthreads();

    Range cells = selection.cells_of(query.segment, query.keys);
    Position warp =
        Position(blockIdx.x - cells.begin * params.cell_blocks) * warps + uniform(warp_index());
    Position all_warps = Position(cells.length() * params.cell_blocks) * warps;
    Buffers buffers = {selection, query, searches, params.buffer_items};
    while (left) {
        query.number = has_ranks ? __ffs(int(left)) - 1 : 0;
        unsigned ranks = on_keys >> query.number & 1 ? on_keys : 1u << query.number;
        for_batches(selection.source_of(query, searches[query.number]), warp, all_warps,
                    params.work.ahead,
                    [&](const Batch &batch) { sift(batch, ranks, sieves, buffers); });
        left &= has_ranks ? ~ranks : 0;
    }
    for (int list = 0; list < list_count(args); list++)
        buffers.flush(list);
    __syncthreads();
    if (has_ranks && is_in_round && warp_index() == 0 && sieves[lane].before)
        atomicAdd(&searches[lane].tally.before, sieves[lane].before);
}

} // namespace jp::detail::top_k
