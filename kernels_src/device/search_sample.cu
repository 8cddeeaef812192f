// Gathers the KeySamples of queries.cuh.
#include <jitprim/device/queries.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_search_sample(const __grid_constant__ Args args, int64_t key_bound,
                          KeySamples samples) {
    Index n = Index(item_count(args.n_device, key_bound)), spacing = samples.spacing(n);
    Index k = blockIdx.x * threads + threadIdx.x;
    if (k < n / spacing)
        samples.keys[k] = args.keys.at((k + 1) * spacing - 1);
}

} // namespace jp::detail
