// Sorts a segment in each block, if it has at most few_items for each thread. A further block, if
// there is one, lists the others; see segmented_sort.cuh. The device is mostly idle, so what counts
// is how soon a block ends.
#include <jitprim/device/sort/segmented/segmented_sort_few.h>

#include <jitprim/block/merge_sort.cuh>
#include <jitprim/device/sort/segmented/lists.cuh>
#include <jitprim/device/sort/varying_bytes.cuh>

namespace jp::detail::sort {

constexpr int capacity = threads * few_items, most_counted = lesser(threads, 256);
constexpr size_t few_bytes =
    jpi_few_bytes(threads, few_items, sizeof(RecordKey) + has_payload * sizeof(Payload), by_digits);
static_assert(capacity >= max_short);

// The block's shared memory, which holds one thing at a time.
template <class T>
JP_DEVICE T &shared_as() {
    static_assert(sizeof(T) <= few_bytes);
    return *reinterpret_cast<T *>(dynamic_shared());
}

JP_DEVICE Records shared_records() {
    return shared_as<PairRoom<RecordKey, Payload, capacity>>().pairs();
}

// Whether two of the first `length` threads have one rank. `taken` has a clear bit for each.
JP_DEVICE bool any_collide(uint32_t *taken, int rank, int length) {
    uint32_t bit = 1u << rank % 32;
    return __syncthreads_or(int(threadIdx.x) < length && atomicOr(taken + rank / 32, bit) & bit);
}

// A thread takes an item, and counts those that go before it.
JP_DEVICE void sort_by_counting(const Sorter &less, const Segment &segment) {
    Records shared = shared_records();
    int mine = int(threadIdx.x), length = int(segment.length()), rank = 0;
    __shared__ uint32_t taken[most_counted / 32];
    if (KeyOrder::has_less && mine < most_counted / 32)
        taken[mine] = 0;
    Record record = {};
    if (mine < length) {
        record = less.fetch(int64_t(segment.begin) + mine, segment.number);
        shared.keys[mine] = record.key;
    }
    __syncthreads();
    if (mine < length) {
        JP_UNROLL_BY(4)
        for (int other = 0; other < mine; other++)
            rank += !less(record.key, shared.keys[other]);
        JP_UNROLL_BY(4)
        for (int other = mine + 1; other < length; other++)
            rank += less(shared.keys[other], record.key);
    }
    if (KeyOrder::has_less && any_collide(taken, rank, length)) {
        JP_FALLBACK("segment_ranks_collide");
        rank = mine;
    }
    if (mine < length)
        less.finish(record, int64_t(segment.begin) + rank, segment);
}

// Only the keys' bits are sorted. If they do not tell the items, those wait in registers. This is a
// template so that it is compiled only where it is used.
template <class Order, class I = Record>
JP_DEVICE void sort_by_digits(const Sorter &sorter, const Order &order, const Segment &segment) {
    using Bits = typename Order::Bits;
    using Storage = BlockRadixSortStorage<Bits, threads, few_items>;
    Storage &storage = shared_as<Storage>();
    BitsSorter<shows_ties, threads, few_items, Storage, Bits> digits(storage);
    int thread = int(threadIdx.x), length = int(segment.length());
    int64_t begin = segment.begin;
    // Keys are read without a condition, or the later loads would wait for the earlier.
    auto key_at = [&](int position) {
        return sorter.args.keys.at(begin + lesser(position, length - 1), segment.number);
    };
    I records[few_items] = {};
    JP_UNROLL
    for (int k = 0; k < few_items; k++) {
        int position = position_in_rows<few_items>(k);
        records[k].key = key_at(position);
        if (position < length)
            records[k].payload = sorter.fetch(begin + position, segment.number).payload;
    }
    JP_UNROLL
    for (int k = 0; k < few_items; k++)
        digits.bits[k] = order.bits(records[k].key);
    sort_by_varying_bytes<Order::key_bytes>(digits, order.bits(key_at(0)), length);

    if constexpr (Order::is_exact && !has_payload) {
        JP_UNROLL_BY(4)
        for (int slot = thread; slot < length; slot += threads)
            sorter.finish({Order::key_of(storage.bits[spread(slot)])}, begin + slot, segment);
    } else {
        int origins[few_items];
        JP_UNROLL
        for (int k = 0; k < few_items; k++)
            origins[k] = storage.origins[spread(thread + k * threads)];
        __syncthreads();
        JP_UNROLL
        for (int k = 0; k < few_items; k++)
            set_record(shared_records(), position_in_rows<few_items>(k), records[k]);
        __syncthreads();
        JP_UNROLL
        for (int k = 0; k < few_items; k++)
            if (int slot = thread + k * threads; slot < length)
                sorter.finish(record_at(shared_records(), origins[k]), begin + slot, segment);
    }
}

JP_DEVICE void sort_by_merging(const Sorter &sorter, const Segment &segment) {
    int first = int(threadIdx.x) * few_items, length = int(segment.length());
    RecordKey keys[few_items] = {};
    Payload payloads[few_items] = {};
    JP_UNROLL
    for (int k = 0; k < few_items; k++)
        if (first + k < length) {
            Record record = sorter.fetch(int64_t(segment.begin) + first + k, segment.number);
            keys[k] = record.key;
            payloads[k] = record.payload;
        }
    sort_as_block<threads>(shared_records(), keys, payloads, sorter, length);
    __syncthreads();
    shared_records().put(first, keys, payloads);
    __syncthreads();
    JP_UNROLL_BY(3)
    for (int slot = int(threadIdx.x); slot < length; slot += threads)
        sorter.finish(record_at(shared_records(), slot), int64_t(segment.begin) + slot, segment);
}

template <class Order>
JP_DEVICE void sort_in_block(const Sorter &sorter, const Order &order, const Segment &segment) {
    if (segment.length() <= most_counted)
        sort_by_counting(sorter, segment);
    else if constexpr (by_digits)
        sort_by_digits(sorter, order, segment);
    else
        sort_by_merging(sorter, segment);
}

// There are no more slots than segments. Clearing them here saves a launch.
JP_DEVICE void clear_slot(const Work &work) {
    int words = blockIdx.x < work.radix_slots ? int(work.slot_bytes / 4) : 0;
    JP_NO_UNROLL
    for (int word = int(threadIdx.x); word < words; word += threads)
        static_cast<uint32_t *>(work.digit_counts)[blockIdx.x * words + word] = 0;
}

// One block makes all lists, so that it can clear their counts too.
JP_DEVICE void list_longer(const Segments<Args> &segments, const Work &work) {
    if (threadIdx.x == 0)
        *work.counts = {};
    __syncthreads();
    for (int first = 0; first < segments.count; first += threads) {
        int number = first + int(threadIdx.x);
        Segment segment = number < segments.count ? Segment::of(segments, number) : Segment{};
        list_others(work, segment.length() > capacity ? segment : Segment{});
    }
}

JP_PRECONDITIONS() {
    require_work(params.work);
    JP_REQUIRE(dynamic_shared_bytes() >= few_bytes);
}

JP_KERNEL(segmented_sort_few, threads, resident_blocks) {
    const Work &work = params.work;
    let_next_grid_start();
    clear_slot(work);
    Segments segments(args, work.bound);
    if (blockIdx.x == args.segments_count.at(0))
        return list_longer(segments, work);
    if (blockIdx.x >= segments.count)
        return;
    Segment segment = Segment::of(segments, blockIdx.x);
    if (segment.length() <= capacity)
        sort_in_block({args, work}, KeyOrder{args}, segment);
}

} // namespace jp::detail::sort
