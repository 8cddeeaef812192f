// Writes the number of groups, whichever method found them. After a sort it also writes their sizes,
// and -1 for the items that were not kept.
#include <jitprim/device/group/by_key/count_groups.h>

namespace jp::detail::group {

template <class A>
JP_DEVICE void mark_dropped(const A &args, int64_t first, int64_t n, int64_t step) {
    if constexpr (given<decltype(A::keep)>)
        for (int64_t i = first; i < n; i += step)
            if (!args.keep(args.keys.at(i), i))
                args.groups.put(i, -1);
}

JP_KERNEL(count_groups, threads) {
    int64_t first = int64_t(blockIdx.x) * threads + threadIdx.x,
            step = int64_t(gridDim.x) * threads;
    int64_t groups = int64_t(*params.sorted_groups);
    if (first == 0)
        args.count.put(0, groups + (params.hashed_groups ? *params.hashed_groups : 0));
    if (given<decltype(Args::counts)>)
        for (int64_t group = first; group < groups; group += step)
            args.counts.put(group, params.starts[group + 1] - params.starts[group]);
    mark_dropped(args, first, item_count(args.n_device, params.bound), step);
}

} // namespace jp::detail::group
