// jp_select. The prelude gives Args {n_device, in, flags, keep, out, indices, count}, and what
// compaction.cuh needs.
#include <jitprim/device/tested.cuh>

namespace jp::detail {

using Input = Tested<given<decltype(Args::out)>>;

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_select(const __grid_constant__ Args args, int64_t bound, uint64_t *state, int lead) {
    int64_t n = item_count(args.n_device, bound);
    Input::prefetch(args, n, lead);
    Tile tile(state, n);
    if (tile.count == 0)
        return tile.abstain<Count>(args.count);

    Input input(args, tile);
    Mask kept = input.passing(args.keep, tile);
    Picks picks(tile, kept);
    Count before = tile.count_before(Count(count_of(kept)), Sum{});

    int64_t start = of_first_lane(before);
    picks.store(input.items, args.out, start);
    if constexpr (given<decltype(args.indices)>)
        picks.for_each(
            [&](int j) { args.indices.put(start + j, tile.warp_first() + picks.place(j)); });
    if (tile.has_last())
        args.count.put(0, before + count_of(kept));
}

} // namespace jp::detail
