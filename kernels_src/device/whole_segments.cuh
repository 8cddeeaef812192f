// In a small call each segment gets a block to itself. That shares the work out badly, but there is
// little of it, and searching and waiting for other blocks would take longer than all of it.
#pragma once

#include <jitprim/block/reduce.cuh>
#include <jitprim/device/fold_with.cuh>
#include <jitprim/device/segments.cuh>

namespace jp::detail {

// A block takes `round` items at a time, and each round would wait for memory anew.
template <class In>
JP_DEVICE void prefetch_later_rounds(const In &in, Range items, int round) {
    if (threadIdx.x == 0 && items.length() > round)
        prefetch(in, {items.begin + round, items.end});
}

// All threads of the grid call this, as they would fold_segments in segment_folds.cuh.
template <class A, class In, class Fold, class Finish>
JP_DEVICE void fold_whole_segment(const Segments<A> &segments, const In &in, const Fold &fold,
                                  const Finish &finish) {
    using Item = typename In::Item;
    constexpr int loads = greater<int>(1, lesser<int>(16, 64 / sizeof(Item)));
    constexpr int step = Fold::commutative ? threads : 1;
    __shared__ BlockReduceStorage<typename Fold::Partial, threads> storage;
    int64_t s = blockIdx.x;
    if (s >= segments.count)
        return;
    Range items = segments[s];

    // In order, a thread takes a stretch. With an odd length, a warp's loads meet in no bank.
    int length = int(items.length()), each = step > 1 ? 1 : divide_up(length, threads) | 1;
    int first = int(threadIdx.x) * each, end = step > 1 ? length : lesser(length, first + each);
    prefetch_later_rounds(in, items, threads * loads);
    typename Fold::template Running<1> running = {};
    JP_NO_UNROLL
    for (; first < end; first += loads * step) {
        Pack<Item, 1> loaded[loads];
        int64_t i = items.begin + first;
        JP_UNROLL
        for (int k = 0; k < loads; k++)
            if (k * step < end - first)
                loaded[k].set(0, in.at(i + k * step, s));
        JP_UNROLL
        for (int k = 0; k < loads; k++)
            if (k * step < end - first)
                running.add(fold, loaded[k], first + k * step);
    }
    auto total =
        block_reduce(storage, running.result(fold).value, merger(fold), divide_up(length, each));
    if (threadIdx.x == 0)
        finish(s, Maybe(total, length > 0), 0);
}

} // namespace jp::detail
