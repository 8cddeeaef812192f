// jp_reduce_by_index then sums the weights by these bins. It checks the edges, too.
#include <jitprim/device/histogram/histogram_bins.h>

#include <jitprim/device/histogram/bins.cuh>

namespace jp::detail::histogram {

using Sample = decltype(Args::in)::Item;

constexpr int batch = 8;

JP_DEVICE int64_t sample_of(const Parameters &params, int64_t pixel) {
    int64_t row = params.width ? pixel / params.width : 0;
    return row * params.pitch + (pixel - row * params.width) * params.channel_count +
           params.channel;
}

JP_KERNEL(histogram_bins, threads) {
    BinCheck check;
    for (uint32_t bin = blockIdx.x * threads + threadIdx.x; bin < params.bins;
         bin += gridDim.x * threads)
        check.test(args.lower, args.upper, args.edges, bin);
    check.report(args);

    auto bins = bins_between<Sample, closed != 0>(args.lower, args.upper, args.edges, params.bins,
                                                  dynamic_shared(), params.tree_levels);
    __syncthreads();
    int64_t n = item_count(args.n_device, params.bound);
    for (int64_t first = int64_t(blockIdx.x) * threads * batch + threadIdx.x; first < n;
         first += int64_t(gridDim.x) * threads * batch) {
        Sample samples[batch];
        uint32_t found[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            samples[k] = args.in.at(sample_of(params, lesser(first + k * threads, n - 1)));
        bins.find(samples, found);
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            if (first + k * threads < n)
                params.found[first + k * threads] = found[k];
    }
}

} // namespace jp::detail::histogram
