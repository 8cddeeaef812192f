// jp_merge: each block makes one tile of the outputs.
#include <jitprim/device/merge_inputs.cuh>

namespace jp::detail {

using Merger = MergeTile<Proxy, Cargo, threads, items, 2>;
static_assert(Merger::capacity * sizeof(Proxy) <= cargo_offset);

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    jitprim_merge(const __grid_constant__ Args args, Extent extent, const Cut *cuts) {
    __shared__ Merger::Plan plan;
    wait_for_previous_grid();
    Inputs inputs(args, extent);
    int64_t first = blockIdx.x * extent.tile_items;
    if (first == 0 && threadIdx.x == 0)
        args.count.put(0, inputs.count());
    if (first >= inputs.count())
        return;

    CarriedTile tile = {first, int(lesser(extent.tile_items, inputs.count() - first))};
    Merger merger(plan, tile.shared());
    merger.load(inputs.proxies(), inputs.cargo(), tile.count, inputs.cutter(blockIdx.x, cuts));
    merger.merge(inputs.order(), 1);
    tile.deliver(args, inputs.keys(), inputs.values());
}

} // namespace jp::detail
