// Finds the first k of each segment, a block to each, down its tree of minima; see top_k.cuh. The
// prelude also gives `unordered`. Shared memory holds max_candidates, and half as many positions.
#include <jitprim/block/merge_sort.cuh>
#include <jitprim/device/top_k_shortlist.cuh>

namespace jp::detail {

constexpr int max_k = max_candidates / 2;

// The packs of a level that may hold any of the first k: those under the chosen nodes of the level
// above, and those at the two ends, which lie under no node.
struct Packs {
    const Position *chosen;
    Position under_chosen, before_nodes, count;
    Position first_before, first_after;

    JP_DEVICE Packs(const Range &nodes, const Range &above, const Position *chosen,
                    int chosen_count)
        : chosen(chosen), under_chosen(chosen_count * 32),
          first_before(Position(divide_up<int64_t>(nodes.begin, pack))) {
        Position end = greater(Position(nodes.end / pack), first_before);
        first_after = above.length() ? Position(above.end * 32) : end;
        before_nodes = (above.length() ? Position(above.begin * 32) : end) - first_before;
        count = under_chosen + before_nodes + (end - first_after);
    }

    // The first node of pack number j.
    JP_DEVICE Position operator[](Position j) const {
        if (j < under_chosen)
            return (chosen[j / 32] * 32 + j % 32) * pack;
        j -= under_chosen;
        return (j < before_nodes ? first_before + j : first_after + (j - before_nodes)) * pack;
    }
};

// Calls use(k, least, first node) for this thread's packs among `loads * threads` from `first` on.
template <class Level, class Use>
JP_DEVICE void for_my_packs(const Ranks &ranks, const Level &level, const Packs &packs,
                            Position first, const Use &use) {
    Position mine = first + threadIdx.x, starts[loads];
    if (mine >= packs.count)
        return;
    ranks.for_least_of_packs(
        level,
        [&](int k) {
            return starts[k] = packs[mine + k * threads < packs.count ? mine + k * threads : mine];
        },
        [&](int k, const Rank &least) {
            if (mine + k * threads < packs.count)
                use(k, least, starts[k]);
        });
}

// Lists the least of each of many interleaved groups of packs, as if it were its pack's last node.
// Any k of those give a bound, and the first k a close one.
template <class Level>
JP_DEVICE void list_group_minima(Shortlist &list, const Level &level, const Packs &packs, int k) {
    static_assert(loads == thread_candidates);
    const Ranks &ranks = list.before.ranks;
    Maybe<Candidate> minima[loads];
    JP_UNROLL
    for (auto &minimum : minima)
        minimum = {{}, false};
    auto lower = [&](Maybe<Candidate> &minimum, const Candidate &candidate) {
        if (!minimum.present || ranks(candidate.rank, minimum.value.rank))
            minimum = candidate;
    };
    for (Position first = 0; first < packs.count; first += loads * threads)
        for_my_packs(ranks, level, packs, first, [&](int j, const Rank &least, Position start) {
            lower(minima[j], {least, start + (pack - 1)});
        });
    JP_UNROLL
    for (int j = loads - 1; j >= 0; j--) {
        if (!minima[j].present)
            continue;
        if (j > 0 && j * threads >= 4 * k)
            lower(minima[0], minima[j].value);
        else
            list.add(minima[j].value);
    }
}

// Offers the nodes of all packs whose least may be among the first k.
JP_DEVICE void offer_packs(Shortlist &list, const Tree &tree, int level, const Packs &packs) {
    const Ranks &ranks = list.before.ranks;
    for (Position first = 0; first < packs.count; first += loads * threads) {
        unsigned offered = 0;
        ranks.read_level(tree, level, [&](const auto &nodes) {
            for_my_packs(ranks, nodes, packs, first, [&](int j, const Rank &least, Position start) {
                offered |= list.admits({least, start}) ? ((1u << pack) - 1) << (j * pack) : 0;
            });
        });
        list.offer(offered, [&](int bit) {
            Candidate candidate;
            candidate.node = packs[first + bit / pack * threads + threadIdx.x] + bit % pack;
            ranks.read_level(tree, level,
                             [&](const auto &nodes) { candidate.rank = nodes.at(candidate.node); });
            return candidate;
        });
    }
}

// Adds the few keys at the ends of the segment that fill no pack, to an empty list.
JP_DEVICE void add_loose_keys(Shortlist &list) {
    const Ranks &ranks = list.before.ranks;
    int64_t head_end = lesser(divide_up<int64_t>(ranks.keys.begin, pack) * pack, ranks.keys.end);
    int64_t i = ranks.keys.begin + threadIdx.x;
    if (i >= head_end)
        i += greater(ranks.keys.end / pack * pack, head_end) - head_end;
    if (i < ranks.keys.end)
        if (Candidate key = {Ranks::Keys{ranks}.at(i), Position(i)}; list.admits(key))
            list.add(key);
}

// Leaves in the list the first k keys of the segment, and perhaps more.
JP_DEVICE void descend(Shortlist &list, const Tree &tree, Position *chosen, int k) {
    const Ranks &ranks = list.before.ranks;
    int level = 0;
    Range nodes = ranks.keys;
    for (Range above; (above = tree.climb(nodes)).length(); nodes = above)
        level++;
    Packs packs(nodes, {0, 0}, chosen, 0);
    list.clear();
    if (packs.count > Position(2 * k)) {
        ranks.read_level(tree, level,
                         [&](const auto &top) { list_group_minima(list, top, packs, k); });
        __syncthreads();
        list.prune(k + k / 2);
        list.clear();
    }
    while (true) {
        if (level == 0 && pack > 1)
            add_loose_keys(list);
        offer_packs(list, tree, level, packs);
        __syncthreads();
        if (level-- == 0)
            return;
        list.prune(lesser(k + k / 2, max_k));
        int count = list.size();
        for (int j = int(threadIdx.x); j < count; j += threads)
            chosen[j] = list.candidates[j].node;
        list.clear();
        if (list.bound.present)
            list.bound.value.node = list.bound.value.node * fan + (fan - 1);
        Range above = nodes;
        nodes = tree.nodes_of(ranks.keys, level);
        packs = Packs(nodes, above, chosen, count);
    }
}

// Few candidates find their places by counting those before them.
JP_DEVICE void sort_by_counting(Shortlist &list, int count) {
    Candidate mine = {};
    int place = 0;
    if (int(threadIdx.x) < count) {
        mine = list.candidates[threadIdx.x];
        JP_UNROLL_BY(4)
        for (int j = 0; j < count; j++)
            place += list.before(list.candidates[j], mine);
    }
    __syncthreads();
    if (int(threadIdx.x) < count)
        list.candidates[lesser(place, count - 1)] = mine;
    __syncthreads();
}

JP_DEVICE void sort_by_merging(Shortlist &list, int count) {
    constexpr int items = max_k / threads + 1;
    Pairs<Candidate, NoValue> shared = {list.candidates, nullptr};
    Candidate mine[items] = {};
    NoValue none[items];
    int first = int(threadIdx.x) * items;
    JP_UNROLL
    for (int j = 0; j < items; j++)
        if (first < count)
            mine[j] = list.candidates[lesser(first + j, count - 1)];
    sort_as_block<threads>(shared, mine, none, list.before, count);
    __syncthreads();
    if (first < count)
        shared.put(first, mine, none);
    __syncthreads();
}

// Brings the first k to the front of the list, and gives how many there are.
JP_DEVICE int settle(Shortlist &list, int k) {
    constexpr int most_counted = lesser(threads, 128);
    list.prune(k < most_counted ? most_counted : k);
    int count = list.size();
    if (count <= most_counted && (count > k || !unordered))
        sort_by_counting(list, count);
    else if constexpr (!unordered)
        sort_by_merging(list, count);
    return lesser(count, k);
}

template <class A>
JP_DEVICE void write_results(const A &args, const Shortlist &list, int found, int k) {
    const Ranks &ranks = list.before.ranks;
    for (int j = int(threadIdx.x); j < k; j += threads) {
        int64_t to = ranks.segment * k + j;
        int64_t from = j < found ? int64_t(list.candidates[j].node) : ranks.keys.begin - 1;
        if constexpr (given<decltype(A::keys_out)>)
            if (j < found)
                args.keys_out.put(to, args.keys.at(from, ranks.segment));
        if constexpr (given<decltype(A::values)>)
            if (j < found)
                args.values_out.put(to, args.values.at(from, ranks.segment));
        args.indices.put(to, from - ranks.keys.begin);
    }
    if (threadIdx.x == 0)
        args.count.put(ranks.segment, found);
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_top_k(const __grid_constant__ Args args, const __grid_constant__ Tree tree) {
    __shared__ Shortlist::Storage storage;
    Candidate *candidates = reinterpret_cast<Candidate *>(dynamic_shared());
    Position *chosen = reinterpret_cast<Position *>(candidates + max_candidates);
    wait_for_previous_grid();
    Segments segments(args, item_count(args.n_device, tree.bound));
    int k = int(args.first_k.at(0));
    for (int64_t s = blockIdx.x; s < segments.count; s += gridDim.x) {
        Ranks ranks = {args, s, segments[s]};
        Shortlist list(storage, candidates, ranks, k);
        descend(list, tree, chosen, k);
        write_results(args, list, settle(list, k), k);
    }
}

} // namespace jp::detail
