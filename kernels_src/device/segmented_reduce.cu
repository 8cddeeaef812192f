// jp_reduce with segments. The prelude gives Args {n_device, segments_*, in, out, init, op}, Acc,
// and what window.cuh needs.
#include <jitprim/device/walker.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    jitprim_segmented_reduce(const __grid_constant__ Args args, int64_t bound, uint64_t *state,
                             const int64_t *packed) {
    FoldWith<Acc, decltype(Args::op)> fold = {args.op};
    fold_segments(Path<Args>(args, bound, packed), args.in, fold, state,
                  [&](int64_t s, const Maybe<Acc> &of_items) {
                      put_fold(args.out, s, args.init, of_items, args.op);
                  });
}

} // namespace jp::detail
