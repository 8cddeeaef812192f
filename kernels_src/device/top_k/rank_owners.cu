// Notes which long segment owns each cell; see floyd_rivest.cuh. A thread takes a segment.
#include <jitprim/device/top_k/rank_owners.h>

#include <jitprim/device/top_k/floyd_rivest.cuh>

namespace jp::detail::top_k {

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * threads >= args.segments_count.at(0));
}

JP_KERNEL(rank_owners, threads) {
    let_next_grid_start();
    Segments segments(args, params.work.bound);
    int64_t segment = int64_t(blockIdx.x) * threads + threadIdx.x;
    if (segment >= segments.count)
        return;
    Range cells = Selection{args, params.work}.cells_of(segment, segments[segment]);
    for (int64_t cell = cells.begin; cell < cells.end; cell++)
        params.work.owners[cell] = segment;
}

} // namespace jp::detail::top_k
