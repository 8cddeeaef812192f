// jp_scan with segments. A warp takes one window, so that its items can wait there for the carry.
#include <jitprim/device/scan/segmented_scan.h>

#include <jitprim/device/engines/big_windows.cuh>
#include <jitprim/device/engines/walker.cuh>
#include <jitprim/device/scan/restarts.cuh>

namespace jp::detail::scan {

template <class T>
using TileOf = WarpTile<Args, decltype(Args::in), T, has_inits>;

JP_DEVICE TileOf<Acc> load_tile(const Args &args, const MergePath<Args> &path, const int64_t *cuts,
                                int64_t block) {
    int64_t number = block * warps + warp_index();
    Range steps = path.steps_of(number, window_steps);
    Range ends = cuts ? Range{cuts[number], cuts[number + 1]} : path.find_ends(steps);
    TileOf<Acc> tile(path, uniform(path.range_of(steps, ends)), args.in);
    path.segments.check(ends);
    return tile;
}

template <class T, class A>
JP_DEVICE void scan_path(const A &args, const MergePath<Args> &path, const int64_t *cuts,
                         uint64_t *state) {
    CarryLookBack<T> look_back(state);
    if (look_back.number() * (warps * window_steps) >= path.steps)
        return look_back.abstain();
    TileOf<T> tile = load_tile(args, path, cuts, look_back.number());
    ScanFold fold = {args.op};
    Carry<T> before = look_back.template before_thread<threads>(tile.window.carry(fold), fold);

    if constexpr (given<decltype(args.total)>)
        tile.for_each_end(fold, before, [&](int64_t s, const Maybe<T> &of_items) {
            put_fold(args.total, s, init_of(args, s), of_items, args.op);
        });
    if constexpr (given<decltype(args.out)>) {
        scan_window(args, tile.window, before, [&](Slot k) { return tile.segment_at(k); });
        tile.store(args.out);
    }
}

template <walks_big T, class A>
JP_DEVICE void scan_path(const A &args, const MergePath<Args> &path, const int64_t *cuts,
                         uint64_t *state) {
    BigPair<Carry<T>> items;
    BigCarryLookBack<T> look_back(state, items);
    if (look_back.number() * window_steps >= path.steps)
        return look_back.abstain();
    TileOf<T> tile = load_tile(args, path, cuts, look_back.number());
    look_back.run(
        lanes, [&](Carry<T> &carry) { load_carry(carry, tile.window); }, args.op);

    if constexpr (given<decltype(args.total)>)
        tile.for_each_big_end(combiner(args.op), items, [&](int64_t s, Carry<T> &fold, T &spare) {
            put_big_fold(args.total, s, init_of(args, s), fold.present(), fold.value, spare,
                         args.op);
        });
    if constexpr (given<decltype(args.out)>) {
        int64_t s = has_inits ? tile.segment_at(lane_index()) : 0;
        scan_big_window<exclusive>(tile.window, items, init_of(args, s), args.op);
        tile.store(args.out);
    }
}

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * warps * window_steps >=
               params.walk.bound + args.segments_count.at(0));
    require_windows<Acc>();
}

JP_KERNEL(segmented_scan, threads, resident_blocks) {
    MergePath<Args> path(args, params.walk.bound, params.walk.packed);
    wait_for_previous_grid();
    // Tickets mostly follow the order of blocks, so memory can start while ours is on its way.
    if (params.cuts && !path.segments.has_ranges && threadIdx.x == threads - 1) {
        int64_t block = blockIdx.x;
        Range ends = {params.cuts[block * warps], params.cuts[(block + 1) * warps]};
        PathRange likely = path.range_of(path.steps_of(block, warps * window_steps), ends);
        prefetch(args.in, likely.items);
        prefetch(args.segments_offsets, likely.ends);
    }
    scan_path<Acc>(args, path, params.cuts, params.walk.state);
}

} // namespace jp::detail::scan
