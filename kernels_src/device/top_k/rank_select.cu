// Answers each query in a block; see floyd_rivest.cuh. It brings the window's candidates into a list
// in shared memory, with few others. From there it picks little more than the window, and sorts that.
#include <jitprim/device/top_k/rank_select.h>

#include <jitprim/device/top_k/batches.cuh>
#include <jitprim/device/top_k/brackets.cuh>
#include <jitprim/device/top_k/floyd_rivest.cuh>
#include <jitprim/device/top_k/window_sort.cuh>

namespace jp::detail::top_k {

constexpr int most_samples = 2;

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
    for_batches(source, uniform(warp_index()), threads / 32, [&](const auto &batch) {
        Sifted sifted(batch, bracket);
        add_chosen(batch, sifted.inside, list);
        if constexpr (lists_first)
            add_chosen(batch, sifted.before,
                       selection.row_after(source.query, source.before, &tally.before));
        else
            before += __popc(sifted.before);
    });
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
    return bracket_ranks(source.query, at, source.count, window.first, window.end() - 1,
                         (room - window.count) / 2);
}

// Gives the shared list a run of the source's order that holds the window.
JP_DEVICE Tally narrow(const Selection &selection, const Parameters &params, const Source &source,
                       Window window) {
    Position room = Position(params.capacity);
    auto by_sample = [&] { // for the first few, a larger one soon pays
        Position aim = Bracket::has_low ? room : lesser(room, source.count / 32 + 4 * window.count);
        float deviations = float(params.deviations);
        return Sample::choose(params.capacity, source.count, window, float(aim), deviations)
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

// Lists a window of the first `count` of the shared list at `to`, in any order, with up to `spare`
// more at each end.
JP_DEVICE Tally pick(const Query &query, Position count, Window window, Position spare,
                     Candidate *to) {
    __shared__ Tally tally;
    if (threadIdx.x == 0)
        tally = {};
    Bracket bracket =
        bracket_ranks(query, SharedList{}, count, window.first, window.end() - 1, spare);
    __syncthreads();
    for_each_read<1>(count, SharedList{}, [&](const Candidate &item, Position) {
        if (Bracket::has_low && item < bracket.low)
            atomicAdd(&tally.before, Counter(1));
        else if (!(bracket.high < item))
            if (Counter slot = atomicAdd(&tally.inside, Counter(1));
                slot < window.count + 2 * spare)
                to[slot] = item;
    });
    __syncthreads();
    return {tally.before, lesser<Counter>(tally.inside, window.count + 2 * spare)};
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
    if constexpr (lists_first) {
        pick(query, count, {0, wanted.count - before}, 0, selection.row_after(query, before).items);
        return;
    }

    Candidate *picked = &SharedList{}(params.capacity);
    Position first = wanted.first - before;
    tally = pick(query, count, {first, wanted.count}, params.ordered ? params.spare : 0, picked);
    if (params.ordered)
        picked = sort_window(picked, int(tally.inside), Position(query.keys.length())) +
                 lesser<Position>(first - tally.before, params.spare);
    // Made anew, since registers are too few to keep it all along.
    Query answered = query_at({query.args, params.work.bound}, opaque_value(blockIdx.x));
    JP_UNROLL_BY(2)
    for (int j = int(threadIdx.x); j < int(wanted.count); j += threads)
        answered.write(j, picked[j].index);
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
    int64_t window =
        lists_first ? 0
                    : lesser(args.first_k.at(0), longest_of(args, params.work)) + 2 * params.spare;
    JP_REQUIRE(sorts_many || !params.ordered || window <= JPI_MOST_COUNTED);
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
    if (params.prefetches && threadIdx.x == 0)
        prefetch(args.keys, query.keys);
    Window wanted = query.window();
    finish(selection, query, wanted.count);
    if (wanted.count)
        answer(selection, params, query, wanted);
}

} // namespace jp::detail::top_k
