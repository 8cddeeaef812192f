// jp_reduce with segments. The prelude gives Args {n_device, segments_*, in, out, init, op}, Acc,
// and what segment_folds.cuh needs.
#include <jitprim/device/segment_folds.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    jitprim_segmented_reduce(const __grid_constant__ Args args, Walking walk) {
    FoldWith<Acc, decltype(Args::op)> fold = {args.op};
    fold_segments(args, walk, args.in, fold, [&](int64_t s, const Maybe<Acc> &of_items, int64_t) {
        put_fold(args.out, s, args.init, of_items, args.op);
    });
}

} // namespace jp::detail
