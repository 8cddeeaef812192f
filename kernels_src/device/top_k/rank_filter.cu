// Counts the candidates before each search's bracket, and lists those inside it; see
// floyd_rivest.cuh. The blocks of a segment's cells share its work. They read the keys once for all
// the searches that still need them.
#include <jitprim/device/top_k/rank_filter.h>

#include <jitprim/device/top_k/batches.cuh>
#include <jitprim/device/top_k/floyd_rivest.cuh>

namespace jp::detail::top_k {

constexpr int warps = threads / 32;

// There is a list for each rank. With lists_first there is one rank, and then the segment's row.
constexpr int row_list = 1;

JP_DEVICE int list_count(const Args &args) {
    return has_ranks ? int(args.rank_count.at(0)) : 1 + lists_first;
}

// What a block holds for each list.
struct Sieve {
    Bracket bracket;
    Outlet outlet;
    const Candidate *source; // or null for the keys
    Position source_count;
    Counter before, *total_before;
};

JP_DEVICE Sieve &sieve(int list) {
    __shared__ Sieve sieves[JPI_MAX_SEARCHED_RANKS];
    return sieves[list];
}

JP_DEVICE void set_sieves(const Selection &selection, const Query &query, Search &search) {
    Source source = selection.source_of(query, search);
    Tally &tally = search.tally;
    sieve(int(query.number)) = {search.bracket,
                                selection.list_after(query, search.depth, &tally.inside),
                                source.list,
                                source.count,
                                0,
                                &tally.before};
    if (lists_first)
        sieve(row_list).outlet = selection.row_after(query, source.before, &tally.before);
}

// A warp's way to the lists. Atomics at one address take turns, so it gathers candidates in a buffer
// for each list, and reserves slots for many at once. All lanes call each function.
struct Buffers {
    int capacity;
    int sizes = 0; // lane l has that of buffer l

    template <class Batch>
    JP_DEVICE void add(int list, const Batch &batch, unsigned chosen) {
        int count = count_chosen(chosen), size = shuffle(sizes, list);
        if (count == 0)
            return;
        if (count > capacity / 2)
            return add_chosen(batch, chosen, sieve(list).outlet);
        store_chosen(batch, chosen, items(list) + size);
        sizes += lane_index() == list ? count : 0;
        if (size + count > capacity / 2)
            flush(list);
    }

    JP_DEVICE void flush(int list) {
        int size = shuffle(sizes, list);
        if (size == 0)
            return;
        __syncwarp();
        if (Maybe<Counter> slot = sieve(list).outlet.reserve(size); slot.present) {
            Candidate *to = in_global(sieve(list).outlet.items) + slot.value;
            JP_NO_UNROLL
            for (int j = lane_index(); j < size; j += 32)
                to[j] = items(list)[j];
        }
        __syncwarp();
        sizes = lane_index() == list ? 0 : sizes;
    }

  private:
    JP_DEVICE Candidate *items(int list) const {
        return reinterpret_cast<Candidate *>(dynamic_shared()) +
               (list * warps + warp_index()) * capacity;
    }
};

// Sifts a batch for the searches that have a bit in `ranks`.
template <class Batch>
JP_DEVICE void sift(const Batch &batch, unsigned ranks, Buffers &buffers) {
    do {
        int rank = has_ranks ? __ffs(int(ranks)) - 1 : 0;
        Sifted sifted(batch, sieve(rank).bracket);
        buffers.add(rank, batch, sifted.inside);
        if constexpr (lists_first) {
            buffers.add(row_list, batch, sifted.before);
        } else if constexpr (has_ranks) {
            int before = count_chosen(sifted.before);
            if (lane_index() == 0)
                atomicAdd(&sieve(rank).before, Counter(before));
        }
    } while (has_ranks && (ranks &= ranks - 1));
}

JP_PRECONDITIONS() {
    require_selection(args, params.work);
    JP_REQUIRE(dynamic_shared_bytes() >=
               size_t(params.buffer_items) * warps * list_count(args) * sizeof(Candidate));
}

JP_KERNEL(rank_filter, threads, resident_blocks) {
    let_next_grid_start();
    wait_for_previous_grid();
    const Selection selection = {args, params.work};
    Query query = selection.owner_of(blockIdx.x / params.cell_blocks);
    if (!query.keys.length())
        return;
    Search *mine = selection.searches_of(query.segment, query.keys) + lane_index();
    bool is_in_round = lane_index() < args.rank_count.at(0) && mine->is_in_round;
    const unsigned in_round = __ballot_sync(all_lanes, is_in_round);
    const unsigned on_keys = __ballot_sync(all_lanes, is_in_round && mine->depth == 0);
    if (is_in_round && warp_index() == 0)
        set_sieves(selection, {args, query.segment, query.keys, lane_index()}, *mine);
    __syncthreads();

    Range cells = selection.cells_of(query.segment, query.keys);
    Position warp =
        Position(blockIdx.x - cells.begin * params.cell_blocks) * warps + uniform(warp_index());
    Position all_warps = Position(cells.length() * params.cell_blocks) * warps;
    Buffers buffers = {params.buffer_items};
    for (unsigned left = in_round, ranks; left; left &= has_ranks ? ~ranks : 0) {
        int rank = has_ranks ? __ffs(int(left)) - 1 : 0;
        ranks = on_keys >> rank & 1 ? on_keys : 1u << rank;
        Source source = {query, uniform(sieve(rank).source), uniform(sieve(rank).source_count)};
        for_batches(source, warp, all_warps,
                    [&](const auto &batch) { sift(batch, ranks, buffers); });
    }
    for (int list = 0; list < list_count(args); list++)
        buffers.flush(list);
    __syncthreads();
    if (has_ranks && threadIdx.x < 32 && in_round >> threadIdx.x & 1)
        atomicAdd(sieve(int(threadIdx.x)).total_before, sieve(int(threadIdx.x)).before);
}

} // namespace jp::detail::top_k
