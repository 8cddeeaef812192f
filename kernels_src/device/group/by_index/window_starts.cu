// A thread makes a binary search for each window.
#include <jitprim/device/group/by_index/window_starts.h>

#include <jitprim/thread/search.cuh>

namespace jp::detail::group {

JP_PRECONDITIONS() {
    JP_REQUIRE(uint64_t(params.bound) <= Word(-1));
    JP_REQUIRE(int64_t(gridDim.x) * threads > params.windows);
}

JP_KERNEL(window_starts, threads) {
    int64_t window = int64_t(blockIdx.x) * threads + threadIdx.x;
    if (window > params.windows)
        return;
    uint64_t first_bin = uint64_t(window) << params.order.window_bits;
    params.starts[window] =
        first_failing(Word(0), Word(item_count(args.n_device, params.bound)),
                      [&](Word i) { return (params.keys[i] & params.order.mask) < first_bin; });
}

} // namespace jp::detail::group
