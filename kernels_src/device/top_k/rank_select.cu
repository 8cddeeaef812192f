// Answers each query in a block; see floyd_rivest.cuh. It brings the window's candidates into a list
// in shared memory, with few others. From there it picks exactly the window, and sorts that.
#include <jitprim/device/top_k/rank_select.h>

#include <jitprim/block/merge_sort.cuh>
#include <jitprim/device/top_k/batches.cuh>
#include <jitprim/device/top_k/brackets.cuh>
#include <jitprim/device/top_k/floyd_rivest.cuh>

template <>
constexpr bool jp::detail::is_consistent<jp::Less, jp::detail::top_k::Candidate> = true;

namespace jp::detail::top_k {

constexpr int most_samples = 2, sorted_items = KeyBatch::size / 4 + 1;

// Lists the candidates inside a bracket in the shared list, as far as they fit.
JP_DEVICE Tally collect(const Selection &selection, const Source &source, const Bracket &bracket,
                        Position capacity) {
    __shared__ Tally tally;
    __syncthreads();
    if (threadIdx.x == 0)
        tally = {};
    __syncthreads();
    const Outlet list = {&SharedList{}(0), capacity, &tally.inside};
    Counter before = 0;
    auto sift = [&](const auto &batch) {
        Sifted sifted(batch, bracket);
        if (__any_sync(all_lanes, sifted.inside)) {
            Share share(sifted.inside);
            if (Maybe<Counter> slot = list.reserve(share.total); slot.present)
                store_chosen(batch, sifted.inside, list.items + slot.value + share.before);
        }
        if constexpr (lists_first)
            add_coalesced(batch, sifted.before,
                          selection.row_after(source.query, source.before, &tally.before));
        else
            before += __popc(sifted.before);
    };
    for_batches(source, uniform(warp_index()), threads / 32, selection.work.ahead, sift);
    if constexpr (has_ranks)
        if (before = warp_reduce(before, Sum{}); lane_index() == 0)
            atomicAdd(&tally.before, before);
    __syncthreads();
    return tally;
}

// Where samples have missed. It takes a pass over the source for each digit.
JP_DEVICE Bracket bracket_exactly(const Source &source, Window window, Position room) {
    JP_FALLBACK("rank_radix_select");
    auto at = [&args = source.query.args, list = source.list, segment = source.query.segment,
               begin = source.query.keys.begin](Position i) {
        return list ? list[i] : Candidate{i, KeyOrder{args}.bits(args.keys.at(begin + i, segment))};
    };
    return bracket_ranks(at, source.count, window.first, window.end() - 1,
                         (room - window.count) / 2);
}

// Gives the shared list a run of the source's order that holds the window.
JP_DEVICE Tally narrow(const Selection &selection, const Parameters &params, const Source &source,
                       Window window) {
    Position room = Position(params.capacity);
    if (!source.list && lane_index() < selection.work.ahead)
        prefetch_batch(source.query,
                       (lane_index() * (threads / 32) + warp_index()) * KeyBatch::warp_size);
    auto by_sample = [&] {
        Position count = opaque_index(source.count);
        return Sample(params.capacity, count, window, room, float(params.deviations))
            .bracket(source);
    };
    bool is_in_reach = int64_t(source.count) <= selection.work.reach;
    JP_NO_UNROLL
    for (int samples_left = is_in_reach ? most_samples : 0;; samples_left--) {
        Bracket bracket = source.count <= room ? Bracket::open()
                          : samples_left       ? by_sample()
                                               : bracket_exactly(source, window, room);
        Tally tally = collect(selection, source, bracket, room);
        if (!samples_left || tally.holds(window, room))
            return tally;
        JP_FALLBACK("rank_sample_missed");
    }
}

// Lists a window of the first `count` of the shared list at `to`, in any order.
JP_DEVICE void pick(Position count, Window window, Candidate *to) {
    __shared__ unsigned picked;
    if (threadIdx.x == 0)
        picked = 0;
    Bracket bracket = bracket_ranks(SharedList{}, count, window.first, window.end() - 1, 0);
    __syncthreads();
    JP_UNROLL_BY(2)
    for (Position i = threadIdx.x; i < count; i += threads)
        if (Candidate item = SharedList{}(i); !(item < bracket.low) && !(bracket.high < item))
            if (unsigned slot = atomicAdd(&picked, 1u); slot < window.count)
                to[slot] = item;
    __syncthreads();
}

// It overwrites the shared list.
JP_DEVICE void sort(Candidate *items, int count) {
    int first = int(threadIdx.x) * sorted_items;
    Candidate mine[sorted_items];
    NoValue none[sorted_items];
    JP_UNROLL
    for (int j = 0; j < sorted_items; j++)
        mine[j] = items[lesser(first + j, count - 1)];
    sort_as_block<threads>({&SharedList{}(0), nullptr}, mine, none, Less{}, count);
    __syncthreads();
    JP_UNROLL
    for (int j = 0; j < sorted_items; j++)
        if (first + j < count)
            items[first + j] = mine[j];
    __syncthreads();
}

JP_DEVICE void answer(const Selection &selection, const Parameters &params, const Query &query,
                      Window wanted) {
    const Search *searches = selection.searches_of(query.segment, query.keys);
    Source source = selection.source_of(
        query, searches ? selection.settle(query, wanted, searches[query.number])
                        : Selection::start(query));
    Window target = target_of(wanted, source.before);
    Tally tally = narrow(selection, params, source, target);
    if (!tally.holds(target, params.capacity)) // the keys changed while they were read
        return;
    Position before = source.before + Position(tally.before), count = Position(tally.inside);
    if constexpr (lists_first)
        return pick(count, {0, wanted.count - before}, selection.row_after(query, before).items);

    Candidate *window = &SharedList{}(params.capacity);
    pick(count, {wanted.first - before, wanted.count}, window);
    if (params.ordered && wanted.count > 1)
        sort(window, int(wanted.count));
    JP_UNROLL_BY(4)
    for (int j = int(threadIdx.x); j < int(wanted.count); j += threads)
        query.write(j, window[j].index);
}

// With lists_first a short row is filled up with candidates that a sort leaves at its end.
JP_DEVICE void finish(const Selection &selection, const Query &query, Position found) {
    if constexpr (lists_first) {
        Outlet rest = selection.row_after(query, found);
        JP_NO_UNROLL
        for (Position j = threadIdx.x; j < rest.capacity; j += threads)
            rest.items[j] = Bracket::open().high;
    } else {
        int64_t end = given<decltype(Args::indices)> ? query.args.first_k.at(0) : 1;
        JP_NO_UNROLL
        for (int64_t j = threadIdx.x; j < end; j += threads)
            query.finish(j, int64_t(found));
    }
}

JP_PRECONDITIONS() {
    require_selection(args, params.work);
    int64_t window = lists_first ? 0 : lesser(args.first_k.at(0), longest_of(args, params.work));
    JP_REQUIRE(gridDim.x == args.segments_count.at(0) * args.rank_count.at(0));
    JP_REQUIRE(window <= threads * sorted_items && window + sorted_items <= params.capacity);
    JP_REQUIRE(dynamic_shared_bytes() >= (params.capacity + window) * sizeof(Candidate));
}

JP_KERNEL(rank_select, threads, 1024 / threads) {
    let_next_grid_start();
    wait_for_previous_grid();
    const Selection selection = {args, params.work};
    Segments segments(args, params.work.bound);
    if (blockIdx.x >= segments.count * args.rank_count.at(0))
        return;
    Query query = query_at(segments, blockIdx.x);
    Window wanted = query.window();
    finish(selection, query, wanted.count);
    if (wanted.count)
        answer(selection, params, query, wanted);
}

} // namespace jp::detail::top_k
