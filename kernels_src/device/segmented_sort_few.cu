// Sorts a segment in each block, or lists it if it has more than few_items for each thread; see
// segmented_sort.cuh. The device is mostly idle, so what counts is how soon a block ends.
#include <jitprim/block/merge_sort.cuh>
#include <jitprim/block/radix_sort.cuh>
#include <jitprim/device/segmented_sort_lists.cuh>

namespace jp::detail {

constexpr int capacity = threads * few_items, most_counted = lesser(threads, 256);
static_assert(capacity >= max_short);

// Four passes by digits take a third as long as all rounds of merging.
constexpr bool sorts_by_digits = KeyOrder::is_radix && sizeof(Key) <= 4;

union FewStorage {
    PairRoom<Held, Payload, capacity> room;
    Choose<sorts_by_digits, BlockRadixSortStorage<Held, threads, few_items, Payload>,
           BlockMergeSortStorage<Held, threads, few_items, Payload>>
        sort;
};

// A thread takes an item, and counts those that go before it.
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
    for (int other = 0; other < length; other++)
        place +=
            other < mine ? !less(item.key, shared.keys[other]) : less(shared.keys[other], item.key);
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

extern "C" __global__ void __launch_bounds__(threads, has_values<Payload> ? 1 : 2)
    jitprim_segmented_sort_few(const __grid_constant__ Args args,
                               const __grid_constant__ Work work) {
    __shared__ FewStorage storage;
    let_next_grid_start();
    Segments segments(args, item_count(args.n_device, work.bound));
    if (blockIdx.x >= segments.count)
        return;
    Range range = segments[blockIdx.x];
    Segment segment = {blockIdx.x, Position(range.begin), Position(range.end)};
    if (segment.length() <= most_counted)
        sort_by_counting({args, work}, storage.room.pairs(), segment);
    else if (segment.length() <= capacity)
        sort_in_block({args, work}, storage, segment);
    else if (warp_index() == 0)
        list_others(work, lane_index() == 0 ? segment : Segment{});
}

} // namespace jp::detail
