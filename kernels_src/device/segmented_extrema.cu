// jp_extrema with segments. The prelude gives Args {n_device, segments_*, in, min, min_index, max,
// max_index, less}, last_max, and what window.cuh needs.
#include <jitprim/device/extremes.cuh>
#include <jitprim/device/walker.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    jitprim_segmented_extrema(const __grid_constant__ Args args, int64_t bound, uint64_t *state,
                              const int64_t *packed) {
    using Fold = Extremes<decltype(Args::in)::Item, Args, last_max>;
    Fold fold = {args};
    Path<Args> path(args, bound, packed);
    fold_segments(path, args.in, fold, state, [&](int64_t s, Maybe<Fold::Partial> found) {
        if (found.present)
            for (auto &end : found.value.ends)
                end.index -= path.offset(s);
        fold.write(found, s);
    });
}

} // namespace jp::detail
