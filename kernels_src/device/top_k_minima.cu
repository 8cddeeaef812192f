// Builds the level above `level` of the trees of minima; see top_k.cuh. A warp takes a stretch.
#include <jitprim/device/top_k.cuh>

namespace jp::detail {

// The only segment that stretch number `of_keys` can lie in; it may be past the count.
template <class A>
JP_DEVICE uint64_t likely_owner(const A &args, const Tree &tree, int64_t of_keys) {
    if constexpr (Segments<A>::is_fixed)
        return Position(of_keys * stretch) /
               Position(lesser(args.segments_length.at(0), tree.bound));
    else
        return tree.owners[of_keys];
}

JP_DEVICE Rank least_in_warp(const Ranks &ranks, const Rank &rank) {
    if constexpr (Ranks::is_radix)
        return warp_reduce(rank, Choose<Ranks::is_radix, Min, None>{});
    else
        return warp_reduce(rank, [&](const Rank &a, const Rank &b) { return ranks.least(a, b); });
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_top_k_minima(const __grid_constant__ Args args, const __grid_constant__ Tree tree,
                         int level, int64_t keys_under_node) {
    let_next_grid_start();
    wait_for_previous_grid();
    int64_t number = int64_t(blockIdx.x) * (threads / 32) + warp_index();
    Segments segments(args, item_count(args.n_device, tree.bound));
    if ((number + 1) * stretch * keys_under_node > segments.n)
        return;
    uint64_t owner = likely_owner(args, tree, number * keys_under_node);
    if (owner >= uint64_t(segments.count))
        return;
    Ranks ranks = {args, int64_t(owner), segments[owner]};
    Range made = tree.nodes_of(ranks.keys, level + 1);
    if (number * loads < made.begin || number * loads >= made.end)
        return;

    Rank *nodes = tree.above[level] + number * loads;
    ranks.read_level(tree, level, [&](const auto &below) {
        ranks.for_least_of_packs(
            below, [&](int k) { return number * stretch + k * fan + lane_index() * pack; },
            [&](int k, const Rank &of_pack) {
                Rank least = least_in_warp(ranks, of_pack);
                if (lane_index() == 0)
                    nodes[k] = least;
            });
    });
}

} // namespace jp::detail
