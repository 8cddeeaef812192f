// jp_scan with segments, where each gets a block: see whole_segments.cuh. The prelude gives Args
// {n_device, segments_*, in, out, init, total, op}, Acc, exclusive, thread_items and threads.
#include <jitprim/block/scan.cuh>
#include <jitprim/device/whole_segments.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_segmented_scan_small(const __grid_constant__ Args args, int64_t bound) {
    constexpr int round = threads * thread_items;
    __shared__ BlockScanStorage<Acc, threads> storage;
    Segments<Args> segments(args, item_count(args.n_device, bound));
    int64_t s = blockIdx.x;
    if (s >= segments.count)
        return;
    Range range = segments[s];
    prefetch_later_rounds(args.in, range, round);

    Maybe<Acc> total = initial_value<Acc>(args.init);
    if (exclusive)
        total = or_identity(total, args.op);
    int64_t i = range.begin + threadIdx.x * thread_items;
    JP_NO_UNROLL
    for (int left = int(range.length()); left > 0; left -= round, i += round) {
        Acc items[thread_items];
        int mine = left - int(threadIdx.x) * thread_items;
        for_items<Acc, thread_items>(mine,
                                     [&](int k) { items[k] = convert<Acc>(args.in.at(i + k, s)); });
        if constexpr (exclusive)
            total = block_exclusive_scan(storage, items, args.op, total.value, left);
        else
            total = block_inclusive_scan(storage, items, args.op, left, total);
        for_items<Acc, thread_items>(mine, [&](int k) { args.out.put(i + k, items[k]); });
        __syncthreads();
    }
    if (total = or_identity(total, args.op); total.present && threadIdx.x == 0)
        args.total.put(s, total.value);
}

} // namespace jp::detail
