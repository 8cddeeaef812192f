// Sorts a segment in each block, if it has at most few_items for each thread. A further block, if
// there is one, lists the others; see segmented_sort.cuh. The device is mostly idle, so what counts
// is how soon a block ends.
#include <jitprim/block/merge_sort.cuh>
#include <jitprim/block/radix_sort.cuh>
#include <jitprim/device/segmented_sort_lists.cuh>

namespace jp::detail {

constexpr int capacity = threads * few_items;
static_assert(capacity >= max_short);

// Up to four passes by digits end sooner than all rounds of merging.
constexpr bool sorts_by_digits = KeyOrder::is_radix && sizeof(Key) <= 4;

union FewStorage {
    PairRoom<Held, Payload, capacity> room;
    Choose<sorts_by_digits, BlockRadixSortStorage<Held, threads, few_items, Payload>,
           BlockMergeSortStorage<Held, threads, few_items, Payload>>
        sort;
};

// A thread takes an item, and counts those that go before it. Given one loop with a branch,
// NVRTC 12.0 splits it in two and loses the count.
JP_DEVICE void sort_by_counting(const Sorter &less, const Items &shared, const Segment &segment) {
    int mine = int(threadIdx.x), length = int(segment.length()), place = 0;
    Item item = {};
    if (mine < length) {
        item = less.fetch(int64_t(segment.begin) + mine, segment.number);
        shared.keys[mine] = item.key;
    }
    __syncthreads();
    if (mine >= length)
        return;
    JP_UNROLL_BY(4)
    for (int other = 0; other < mine; other++)
        place += !less(item.key, shared.keys[other]);
    JP_UNROLL_BY(4)
    for (int other = mine + 1; other < length; other++)
        place += less(shared.keys[other], item.key);
    less.finish(item, int64_t(segment.begin) + lesser(place, length - 1), segment);
}

template <class Storage, class H>
JP_DEVICE void sort_held(const Sorter &sorter, Storage &storage, H (&keys)[few_items],
                         Payload (&payloads)[few_items], int length) {
    if constexpr (sorts_by_digits) {
        KeyOrder order = {sorter.args};
        auto to_bits = [&](const H &key) { return order.bits(key); };
        block_radix_sort_by(storage, keys, payloads, to_bits, order.width(), length);
    } else {
        block_merge_sort(storage, keys, payloads, sorter, length);
    }
}

JP_DEVICE void sort_in_block(const Sorter &sorter, FewStorage &storage, const Segment &segment) {
    int first = int(threadIdx.x) * few_items, length = int(segment.length());
    Held keys[few_items] = {};
    Payload payloads[few_items] = {};
    JP_UNROLL
    for (int k = 0; k < few_items; k++)
        if (first + k < length) {
            Item item = sorter.fetch(int64_t(segment.begin) + first + k, segment.number);
            keys[k] = item.key;
            payloads[k] = item.payload;
        }
    sort_held(sorter, storage.sort, keys, payloads, length);
    __syncthreads();
    storage.room.pairs().put(first, keys, payloads);
    __syncthreads();
    JP_UNROLL_BY(3)
    for (int slot = int(threadIdx.x); slot < length; slot += threads)
        sorter.finish(item_at(storage.room.pairs(), slot), int64_t(segment.begin) + slot, segment);
}

// One block makes all lists, so that it can clear their counts itself, which saves a launch.
JP_DEVICE void list_longer(const Segments<Args> &segments, const Work &work) {
    if (threadIdx.x == 0)
        *work.tally = {};
    __syncthreads();
    for (int first = 0; first < segments.count; first += threads) {
        int number = first + int(threadIdx.x);
        Segment segment = number < segments.count ? Segment::of(segments, number) : Segment{};
        list_others(work, segment.length() > capacity ? segment : Segment{});
    }
}

extern "C" __global__ void
__launch_bounds__(threads, KeyOrder::is_exact && !has_values<Payload> && threads <= 512 ? 2 : 1)
    jitprim_segmented_sort_few(const __grid_constant__ Args args,
                               const __grid_constant__ Work work) {
    __shared__ FewStorage storage;
    let_next_grid_start();
    Segments segments(args, item_count(args.n_device, work.bound));
    if (blockIdx.x == args.segments_count.at(0))
        return list_longer(segments, work);
    if (blockIdx.x >= segments.count)
        return;
    Segment segment = Segment::of(segments, blockIdx.x);
    if (segment.length() <= lesser(threads, 256))
        sort_by_counting({args, work}, storage.room.pairs(), segment);
    else if (segment.length() <= capacity)
        sort_in_block({args, work}, storage, segment);
}

} // namespace jp::detail
