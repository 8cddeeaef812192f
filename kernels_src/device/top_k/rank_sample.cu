// Starts a round for each search that has too many candidates for a block, by drawing its bracket;
// see floyd_rivest.cuh. There is a block for each rank of each cell.
#include <jitprim/device/top_k/rank_sample.h>

#include <jitprim/device/top_k/brackets.cuh>
#include <jitprim/device/top_k/floyd_rivest.cuh>

namespace jp::detail::top_k {

// A larger sample makes a shorter list. This balances what the two cost, but the last round must
// leave little for one block.
JP_DEVICE float best_room(const Parameters &params, float count) {
    return params.is_last ? float(params.work.reach / 4) : 24 * cbrtf(count * count);
}

JP_PRECONDITIONS() {
    require_selection(args, params.work);
    JP_REQUIRE(dynamic_shared_bytes() >= params.capacity * sizeof(Candidate));
}

JP_KERNEL(rank_sample, threads, 1) {
    let_next_grid_start();
    wait_for_previous_grid();
    const Selection selection = {args, params.work};
    unsigned rank_count = unsigned(args.rank_count.at(0)), cell = blockIdx.x / rank_count;
    Query query = selection.owner_of(cell);
    if (!query.keys.length() || selection.cells_of(query.segment, query.keys).begin != cell)
        return;
    query.number = blockIdx.x % rank_count;
    Search &kept = selection.searches_of(query.segment, query.keys)[query.number];
    Window wanted = query.window();
    Search search = params.round ? selection.settle(query, wanted, kept) : Selection::start(query);

    if (wanted.count && int64_t(search.count) > params.work.reach / (search.depth ? 8 : 1)) {
        float room = lesser(float(selection.list_after(query, search.depth).capacity),
                            best_room(params, float(search.count)));
        Sample sample =
            Sample::choose(params.capacity, search.count, target_of(wanted, search.before), room,
                           float(params.deviations));
        search.bracket = sample.bracket(selection.source_of(query, search));
        search.is_in_round = true;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        kept = search;
}

} // namespace jp::detail::top_k
