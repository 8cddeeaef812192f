// jp_copy_strided where the output is best walked along the first axis and the input along the
// second. A block turns one tile round in shared memory. The prelude also gives tile_width and
// tile_height, powers of two along those two axes, whose product is threads * loads.
#include <jitprim/device/axes.cuh>

namespace jp::detail {

using Item = decltype(Args::in)::Item;

// One spare item after each column, or after each 32 items, spreads a row over the banks.
JP_DEVICE uint32_t slot_of(uint32_t x, uint32_t y) {
    uint32_t index = x * tile_height + y;
    return index + index / greater(tile_height, 32);
}

// Calls visit(k, fast, slow) for the thread's cells that exist, in a tile `Length` long on its fast
// axis.
template <int Length, class Visit>
JP_DEVICE void for_cells(int64_t fast_left, int64_t slow_left, const Visit &visit) {
    uint32_t fast_end = uint32_t(lesser<int64_t>(fast_left, Length));
    uint32_t slow_end = uint32_t(lesser<int64_t>(slow_left, threads * loads / Length));
    JP_UNROLL
    for (int k = 0; k < loads; k++) {
        uint32_t fast = threadIdx.x % Length + k * threads % Length;
        uint32_t slow = threadIdx.x / Length + k * threads / Length;
        if (fast < fast_end && slow < slow_end)
            visit(k, fast, slow);
    }
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_copy_transposed(const __grid_constant__ Args args, const __grid_constant__ Axes axes) {
    __shared__ Room<Item, threads * loads + threads * loads / 32> tile;
    const Axis &across = axes.of[0], &down = axes.of[1];
    Corner corner(args, axes, blockIdx.x, tile_width, tile_height);
    if (!corner.exists)
        return;

    Pack<Item, loads, false> items;
    for_cells<tile_height>(corner.left[1], corner.left[0], [&](int k, uint32_t y, uint32_t x) {
        items.set(k, args.in.at(corner.from + x * across.in_stride + y * down.in_stride));
    });
    for_cells<tile_height>(corner.left[1], corner.left[0],
                           [&](int k, uint32_t y, uint32_t x) { tile[slot_of(x, y)] = items[k]; });
    __syncthreads();
    for_cells<tile_width>(corner.left[0], corner.left[1], [&](int, uint32_t x, uint32_t y) {
        args.out.put(corner.to + x * across.out_stride + y * down.out_stride, tile[slot_of(x, y)]);
    });
}

} // namespace jp::detail
