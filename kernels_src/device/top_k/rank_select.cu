// Answers each query in a block; see floyd_rivest.cuh. It brings the window's candidates into shared
// memory with few others, and sorts out the window there.
#include <jitprim/device/top_k/rank_select.h>

#include <jitprim/device/top_k/batches.cuh>
#include <jitprim/device/top_k/brackets.cuh>
#include <jitprim/device/top_k/floyd_rivest.cuh>

namespace jp::detail::top_k {

constexpr int most_samples = 2;

// Makes the candidates inside a bracket the items of `sort`, as far as they fit.
JP_DEVICE Tally collect(const Selection &selection, const SampleSort &sort, const Source &source,
                        const Bracket &bracket) {
    __shared__ Tally tally;
    if (threadIdx.x == 0)
        tally = {};
    __syncthreads();
    const Outlet list = {sort.items(), Position(sort.capacity), &tally.inside};
    Counter before = 0;
    for_batches(
        source, uniform(warp_index()), threads / 32, selection.work.ahead, [&](const auto &batch) {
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
        });
    if constexpr (has_ranks)
        if (before = warp_reduce(before, Sum{}); lane_index() == 0)
            atomicAdd(&tally.before, before);
    __syncthreads();
    return tally;
}

// Gives `sort` a stretch of the source's order that holds the window.
JP_DEVICE Tally narrow(const Selection &selection, const SampleSort &sort, const Source &source,
                       Window window, float deviations) {
    Position room = Position(sort.capacity);
    if (source.count <= room) {
        sort.load(source, int(source.count), [](int j) { return Position(j); });
        return {0, source.count};
    }
    if (!source.list && lane_index() < selection.work.ahead)
        prefetch_batch(source.query,
                       (lane_index() * (threads / 32) + warp_index()) * KeyBatch::warp_size);
    SamplePlan plan(sort, source.count, window, room, deviations);
    JP_NO_UNROLL
    for (int samples_left = plan.fits ? most_samples : 0;; samples_left--) {
        Bracket bracket = samples_left ? bracket_by_sample(sort, source, plan)
                                       : bracket_exactly(source, window, room);
        Tally tally = collect(selection, sort, source, bracket);
        if (!samples_left || tally.holds(window, room))
            return tally;
        JP_FALLBACK("rank_sample_missed");
    }
}

JP_DEVICE void answer(const Selection &selection, const Parameters &params, const Query &query,
                      Window wanted) {
    const Search *searches = selection.searches_of(query.segment, query.keys);
    Source source = selection.source_of(
        query, searches ? selection.settle(query, wanted, searches[query.number])
                        : Selection::start(query));
    const SampleSort sort = {params.capacity};
    Window target = target_of(wanted, source.before);
    Tally tally = narrow(selection, sort, source, target, float(params.deviations));
    if (!tally.holds(target, sort.capacity)) // the keys changed while they were read
        return;

    Position before = source.before + Position(tally.before);
    Position first = lists_first ? 0 : wanted.first - before;
    sort.for_ranks(int(tally.inside), {first, wanted.end() - before - first},
                   !lists_first && params.ordered, [&](int rank, const Candidate &item) {
                       if constexpr (lists_first)
                           selection.row_after(query, before).items[rank] = item;
                       else
                           query.write(rank - int(first), item.index);
                   });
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
    require_room({params.capacity});
    JP_REQUIRE(gridDim.x == args.segments_count.at(0) * args.rank_count.at(0));
    JP_REQUIRE(lists_first || 2 * args.first_k.at(0) <= params.capacity ||
               params.work.bound <= params.capacity ||
               (Selection::is_fixed && args.segments_length.at(0) <= params.capacity));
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
