// A pass of the merge sort: each block makes one tile of the merge of a group of runs. With two
// ways it finds its own cuts, which saves a launch.
#include <jitprim/device/merge_sort.cuh>
#include <jitprim/device/merge_splits.cuh>

namespace jp::detail {

using Merger = MergeTile<Proxy, Cargo, threads, items, ways>;
static_assert(Merger::capacity * sizeof(Proxy) <= cargo_offset);

// Half of the warp looks for each end of the tile.
template <class Less>
JP_DEVICE Stretch find_cuts(const Group &group, const CarriedTile &tile, int run,
                            Work<Proxy> proxies, const Less &less) {
    int64_t middle = group.run(1).begin, a_count = middle - group.begin;
    int64_t taken = tile.first - group.begin + (lane_index() < 16 ? 0 : tile.count);
    Window<Work<Proxy>> a = {proxies, group.begin}, b = {proxies, middle};
    int64_t of_a = split_two<16>(a, a_count, b, group.end - middle, taken, 1, a_count, less);
    int64_t cut = run ? middle + taken - of_a : group.begin + of_a;
    return {cut, shuffle_down(cut, 16)};
}

JP_DEVICE Stretch read_cuts(const Group &group, const CarriedTile &tile, int run,
                            const int64_t *cuts) {
    cuts += int64_t(blockIdx.x) * ways + run;
    return {cuts[0], tile.first + tile.count == group.end ? group.run(run).end : cuts[ways]};
}

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    jitprim_merge_sort_pass(const __grid_constant__ Args args, int64_t bound, Pass pass,
                            Carried from, Carried to, Stash stash, const int64_t *cuts) {
    __shared__ Merger::Plan plan;
    wait_for_previous_grid();
    let_next_grid_start();
    int64_t n = item_count(args.n_device, bound), first = int64_t(blockIdx.x) * pass.tile_items;
    if (first >= n)
        return;
    CarriedTile tile = {first, int(lesser<int64_t>(pass.tile_items, n - first))};
    auto less = proxy_order(args, stashed_or(stash.keys, args.keys));
    Work<Proxy> proxies = {from.keys};
    Work<Cargo> cargo = {from.values};

    Merger merger(plan, tile.shared());
    merger.load(run_views(proxies, n, proxies, n), run_views(cargo, n, cargo, n), tile.count,
                [&](int run) {
                    Group group(pass, blockIdx.x, n);
                    return ways == 2 ? find_cuts(group, tile, run, proxies, less)
                                     : read_cuts(group, tile, run, cuts);
                });
    merger.merge(less, int(pass.levels));
    store_sorted(args, tile, to, stash);
}

} // namespace jp::detail
