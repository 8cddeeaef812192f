// jp_copy_strided where input and output are best walked along the same axis. The prelude also
// gives loads and pack. With a pack of more than one, both are contiguous along it, in rows of
// whole packs.
#include <jitprim/device/axes.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_copy_strided(const __grid_constant__ Args args, const __grid_constant__ Axes axes) {
    uint64_t first = uint64_t(blockIdx.x) * (threads * loads) + threadIdx.x;
    decltype(args.in.load<pack>(0)) packs[loads];
    int64_t places[loads];
    bool exists[loads];
    JP_UNROLL
    for (int k = 0; k < loads; k++) {
        Corner corner(args, axes, first + k * threads, pack, 1);
        places[k] = corner.to;
        exists[k] = corner.exists;
        if (corner.exists)
            packs[k] = args.in.load<pack>(corner.from);
    }
    JP_UNROLL
    for (int k = 0; k < loads; k++)
        if (exists[k])
            args.out.store(places[k], packs[k]);
}

} // namespace jp::detail
