// A bin has a partial from each block whose share reaches into its window.
#include <jitprim/device/group/by_index/merge_bins.h>

#include <jitprim/device/group/by_index/bins.cuh>
#include <jitprim/device/group/by_index/results.cuh>

namespace jp::detail::group {

// The fold of `count` partials that lie `step` apart.
JP_DEVICE Maybe<Acc> fold_partials(const Args &args, const Folds &partials, int64_t first,
                                   int count, int64_t step) {
    constexpr int batch = sizeof(Acc) <= 8 ? 16 : 2;
    Maybe<Acc> fold = Folds::empty();
    JP_NO_UNROLL
    for (; count >= batch; count -= batch, first += batch * step) {
        Maybe<Acc> some[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            some[k] = partials.get(first + k * step);
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            fold.append(some[k], args.op);
    }
    JP_UNROLL_BY(4)
    for (int k = 0; k < count; k++)
        fold.append(partials.get(first + k * step), args.op);
    return fold;
}

// The blocks [first, end) have items in a window.
struct Blocks {
    int first, end;
};

JP_DEVICE Blocks blocks_of(const jpi_windows &windows, int64_t window, int64_t n) {
    Word begin = Word(window_start<Word>(windows, window, n));
    Word end = Word(window_start<Word>(windows, window + 1, n));
    Word share = Word(block_share(n, windows));
    return begin < end ? Blocks{int(begin / share), int((end - 1) / share + 1)} : Blocks{0, 0};
}

JP_PRECONDITIONS() {
    JP_REQUIRE(params.team == 1 || params.team == 32);
    JP_REQUIRE(uint64_t(params.bound) <= Word(-1) - 32);
}

JP_KERNEL(merge_bins, threads) {
    int64_t n = item_count(args.n_device, params.bound);
    int64_t bins = item_count(args.bins_device, params.bins);
    int team_bits = params.team > 1 ? 5 : 0, member = int(threadIdx.x) & (params.team - 1);
    int64_t step = int64_t(gridDim.x) * threads >> team_bits, slots = 1 << params.window_bits;
    for (int64_t bin = (int64_t(blockIdx.x) * threads + threadIdx.x) >> team_bits; bin < bins;
         bin += step) {
        int64_t window = bin >> params.window_bits;
        Blocks blocks = blocks_of(params.windows, window, n);
        int each = (blocks.end - blocks.first + params.team - 1) >> team_bits;
        int first = blocks.first + member * each;
        Maybe<Acc> fold =
            fold_partials(args, folds_in(params.windows.partials),
                          first_partial(first, window, params.window_bits) + (bin & (slots - 1)),
                          lesser(each, blocks.end - first), slots);
        if (params.team > 1)
            fold = fold_lanes(fold, args.op);
        if (member == 0)
            put_results<1>(args, bin, {Pack<Acc, 1>{{fold.value}}, fold.present},
                           params.require_results);
    }
}

} // namespace jp::detail::group
