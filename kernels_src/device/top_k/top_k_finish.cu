// Writes the counts, and the indices that stand for no item. With `sorted` it writes the other
// outputs too: for jp_nth from an argsort of the keys, and for a top-k from each segment's row of
// candidates.
#include <jitprim/device/top_k/top_k_finish.h>

#include <jitprim/device/top_k/results.cuh>

namespace jp::detail::top_k {

JP_PRECONDITIONS() {
    int64_t queries = args.segments_count.at(0) * args.rank_count.at(0);
    JP_REQUIRE(params.query_threads >= greater<int64_t>(params.row_length, 1) &&
               int64_t(gridDim.x) * threads >= params.query_threads * queries);
    JP_REQUIRE(!given<decltype(Args::indices)> || params.query_threads >= args.first_k.at(0));
}

JP_KERNEL(top_k_finish, threads) {
    wait_for_previous_grid();
    Segments segments(args, params.bound);
    int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x, j = i % params.query_threads;
    if (i / params.query_threads >= segments.count * args.rank_count.at(0))
        return;
    Query query = query_at(segments, i / params.query_threads);
    Window window = query.window();
    int64_t first = has_ranks ? query.keys.begin + window.first : query.segment * params.row_length;
    if (params.sorted && j < int64_t(window.count))
        query.write(j, params.sorted[(first + j) * params.stride]);
    query.finish(j, int64_t(window.count));
}

} // namespace jp::detail::top_k
