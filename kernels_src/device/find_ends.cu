// The launches around find.cu, of one warp. The first sets `least` to -1. If that is in scratch,
// the last moves it to the index.
#include <jitprim/device/views.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_find_ends(const __grid_constant__ Args args, Word *least, int is_last) {
    let_next_grid_start();
    if (threadIdx.x == 0 && is_last)
        args.index.put(0, *least);
    else if (threadIdx.x == 0)
        *least = ~Word(0);
}

} // namespace jp::detail
