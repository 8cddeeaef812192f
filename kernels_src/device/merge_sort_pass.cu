// A pass of the merge sort: each block makes one tile of the merge of a group of runs. With two
// ways it finds its own cuts, which saves a launch.
#include <jitprim/device/merge_sort.cuh>
#include <jitprim/device/merge_splits.cuh>
#include <jitprim/device/merge_tile.cuh>

namespace jp::detail {

using Merger = MergeTile<Proxy, Cargo, threads, items, ways>;
static_assert(Merger::capacity * sizeof(Proxy) <= cargo_offset);

// Half of the warp looks for each end of the tile.
template <class Less>
JP_DEVICE void find_cuts(const Group &group, const CarriedTile &tile, Work<Proxy> proxies,
                         const Less &less, int64_t *begins, int64_t *ends) {
    Window<Work<Proxy>> a = {proxies, group.begins[0]}, b = {proxies, group.begins[1]};
    int64_t a_count = group.ends[0] - a.first, taken = tile.first - a.first;
    int64_t found = split_two<16>(a, a_count, b, group.ends[1] - b.first,
                                  taken + (lane_index() < 16 ? 0 : tile.count), 1, a_count, less);
    begins[0] = a.first + found;
    begins[1] = b.first + taken - found;
    found = shuffle(found, 16);
    ends[0] = a.first + found;
    ends[1] = b.first + taken + tile.count - found;
}

JP_DEVICE void read_cuts(const Group &group, const CarriedTile &tile, const int64_t *cuts,
                         int64_t *begins, int64_t *ends) {
    bool is_last = tile.first + tile.count == group.ends[ways - 1];
    JP_UNROLL
    for (int w = 0; w < ways; w++) {
        begins[w] = cuts[w];
        ends[w] = is_last ? group.ends[w] : cuts[ways + w];
    }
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
                [&](int64_t *begins, int64_t *ends) {
                    Group group(pass, blockIdx.x, n);
                    if constexpr (ways == 2)
                        find_cuts(group, tile, proxies, less, begins, ends);
                    else
                        read_cuts(group, tile, cuts + int64_t(blockIdx.x) * ways, begins, ends);
                });
    merger.merge(less, int(pass.levels));
    store_sorted(args, tile, to, stash);
}

} // namespace jp::detail
