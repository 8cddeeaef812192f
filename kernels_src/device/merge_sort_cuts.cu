// Before a pass of the merge sort: a thread finds where one tile begins in each run of its group.
#include <jitprim/device/merge_sort.cuh>
#include <jitprim/device/merge_splits.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_merge_sort_cuts(const __grid_constant__ Args args, int64_t bound, Pass pass,
                            Carried from, Stash stash, int64_t *cuts) {
    wait_for_previous_grid();
    let_next_grid_start();
    uint32_t tile = blockIdx.x * threads + threadIdx.x;
    int64_t n = item_count(args.n_device, bound), first = int64_t(tile) * pass.tile_items;
    if (first >= n)
        return;
    Group group(pass, tile, n);
    int64_t begins[ways], ends[ways];
    JP_UNROLL
    for (int w = 0; w < ways; w++) {
        begins[w] = group.run(w).begin;
        ends[w] = group.run(w).end;
    }
    split_many(Work<Proxy>{from.keys}, begins, ends, first - group.begin,
               proxy_order(args, stashed_or(stash.keys, args.keys)));
    JP_UNROLL
    for (int w = 0; w < ways; w++)
        cuts[int64_t(tile) * ways + w] = begins[w];
}

} // namespace jp::detail
