// What a sort that stops at k leaves for jp_top_k to write: the counts, and the indices that stand
// for no item. The prelude is that of top_k.cuh.
#include <jitprim/device/segments.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_top_k_counts(const __grid_constant__ Args args, int64_t bound) {
    Segments segments(args, item_count(args.n_device, bound));
    int64_t k = args.first_k.at(0),
            places = given<decltype(args.indices)> ? greater<int64_t>(k, 1) : 1;
    int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x, s = i / places, j = i % places;
    if (s >= segments.count)
        return;
    int64_t found = lesser(segments[s].length(), k);
    if (j == 0)
        args.count.put(s, found);
    if (j >= found && j < k)
        args.indices.put(i, -1);
}

} // namespace jp::detail
