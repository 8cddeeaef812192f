// A scatter-add with no atomics. The bins are cut into windows that fit shared memory, and with more
// than one, the items come sorted by window.
//
// Each block has a fixed share of the items. For each window there, every warp folds a stretch of
// them into bins of its own, 32 at a time: lanes that meet in a bin fold in a fixed tree, and the
// last adds the result. The block then folds its warps' bins into partials for merge_bins.cu.
//
// So a fold's bits depend on where its items stand, but not on which bin of the window it has.
#include <jitprim/device/group/by_index/fold_bins.h>

#include <jitprim/device/group/by_index/bins.cuh>
#include <jitprim/device/group/by_index/indices.cuh>

namespace jp::detail::group {

using Index = decltype(Args::indices)::Item;
using Op = decltype(Args::op);

constexpr int warps = threads / 32, slots = 1 << window_bits;

JP_DEVICE Folds bins_of_warp(int warp) {
    Acc *folds = reinterpret_cast<Acc *>(dynamic_shared());
    return {folds + warp * slots,
            reinterpret_cast<uint8_t *>(folds + warps * slots) + warp * slots};
}

JP_DEVICE void add(const Folds &bins, uint32_t slot, const Acc &value, const Op &op) {
    Maybe<Acc> fold = bins.get(slot);
    fold.append(value, op);
    bins.set(slot, fold);
}

// The lanes that have an item in this lane's slot. Lane k works out which lanes have k as each five
// bits of theirs, which takes one instruction a bit, and is then asked. Shuffles wrap around at 32.
JP_DEVICE uint32_t match_slots(uint32_t slot, bool has_item) {
    uint32_t with_items = __ballot_sync(all_lanes, has_item), peers = has_item ? all_lanes : 0;
    JP_UNROLL
    for (int low = 0; low < window_bits; low += 5) {
        uint32_t like_lane = with_items;
        JP_UNROLL
        for (int bit = low; bit < lesser(low + 5, window_bits); bit++) {
            // Unless these are opaque, NVRTC makes five instructions of each bit. With a mask for
            // the shift, ptxas tests seven bits at once and runs out of predicates.
            uint32_t set = __ballot_sync(all_lanes, int(opaque_value(slot << (31 - bit))) < 0);
            uint32_t flip = (uint32_t(lane_index()) >> (bit - low) & 1) - 1;
            like_lane = opaque_value(like_lane & (set ^ flip));
        }
        peers &= shuffle(like_lane, int(slot >> low));
    }
    return peers;
}

// The last of the peers gets the fold of all their values, by pointer jumping.
JP_DEVICE Acc fold_peers(Acc value, uint32_t peers, const Op &op) {
    int previous = 31 - __clz(int(peers & ((1u << lane_index()) - 1)));
    while (__any_sync(all_lanes, previous >= 0)) {
        Acc earlier = shuffle(value, previous);
        int before = shuffle(previous, previous);
        if (previous >= 0) {
            value = op(earlier, value);
            previous = before;
        }
    }
    return value;
}

// With `ByLane`, each lane has its own copy of each bin, so that none meet.
template <bool ByLane>
JP_DEVICE void add_row(const Folds &bins, uint32_t slot, Acc value, bool has_item, const Op &op) {
    if constexpr (ByLane) {
        if (has_item)
            add(bins, slot * 32 + lane_index(), value, op);
    } else {
        uint32_t peers = match_slots(slot, has_item);
        value = fold_peers(value, peers, op);
        if (peers >> lane_index() == 1)
            add(bins, slot, value, op);
        __syncwarp();
    }
}

// A lane's items at i, i + 32, ...
template <bool ByLane, int Rows>
JP_DEVICE void fold_rows(const Args &args, int64_t i, bool has_items, IndexCheck<Index> &check) {
    Index indices[Rows];
    Acc values[Rows];
    JP_UNROLL
    for (int k = 0; k < Rows; k++) {
        indices[k] = args.indices.at(i + 32 * k);
        values[k] = convert<Acc>(args.values.at(i + 32 * k));
    }
    check.note<Rows>(indices);
    JP_UNROLL
    for (int k = 0; k < Rows; k++)
        add_row<ByLane>(bins_of_warp(warp_index()), uint32_t(indices[k]) % slots, values[k],
                        has_items && check.passes(indices[k]), args.op);
}

// A warp folds the items [begin, end).
template <bool ByLane>
JP_DEVICE void fold_stretch(const Args &args, int64_t begin, int64_t end,
                            IndexCheck<Index> &check) {
    JP_NO_UNROLL
    for (; begin + 32 * rows <= end; begin += 32 * rows)
        fold_rows<ByLane, rows>(args, begin + lane_index(), true, check);
    JP_NO_UNROLL
    for (; begin < end; begin += 32)
        fold_rows<ByLane, 1>(args, lesser(begin + lane_index(), end - 1),
                             begin + lane_index() < end, check);
}

// The fold of one slot of all warps, which it leaves empty.
JP_DEVICE Maybe<Acc> take_slot(int slot, const Op &op) {
    Maybe<Acc> fold = Folds::empty();
    JP_UNROLL_BY(sizeof(Acc) <= 8 ? warps : 1)
    for (int warp = 0; warp < warps; warp++) {
        fold.append(bins_of_warp(warp).get(slot), op);
        bins_of_warp(warp).set(slot, Folds::empty());
    }
    return fold;
}

// Moves the first `used` bins of the block to the partials from `first` on.
JP_DEVICE void write_partials(const Folds &partials, int64_t first, int used, bool by_lane,
                              const Op &op) {
    JP_NO_UNROLL
    for (int slot = int(threadIdx.x); slot < (by_lane ? 32 * used : used); slot += threads) {
        Maybe<Acc> fold = take_slot(slot, op);
        if (!by_lane)
            partials.set(first + slot, fold);
        else if (fold = fold_lanes(fold, op); lane_index() == 0)
            partials.set(first + slot / 32, fold);
    }
}

static_assert(threads % 32 == 0 && window_bits >= 5 && !is_big<Acc>);

JP_PRECONDITIONS() {
    JP_REQUIRE(gridDim.x == params.windows.blocks);
    JP_REQUIRE(params.windows.count * slots >= params.bins);
    JP_REQUIRE(int64_t(dynamic_shared_bytes()) >=
               warps * jpi_warp_bins_bytes(window_bits, sizeof(Acc), Folds::has_flags));
}

JP_KERNEL(fold_bins, threads, resident_blocks) {
    const jpi_windows &windows = params.windows;
    int64_t n = item_count(args.n_device, params.bound), share = block_share(n, windows);
    int64_t bins = item_count(args.bins_device, params.bins);
    int64_t begin = blockIdx.x * share, last = lesser(begin + share, n);
    bool by_lane = Op::commutative && bins <= slots / 32;
    IndexCheck<Index> check(bins, params.drop_outside);
    if (begin >= last)
        return;
    for (int slot = lane_index(); slot < slots; slot += 32)
        bins_of_warp(warp_index()).set(slot, Folds::empty());

    for (int64_t end; begin < last; begin = end) {
        int64_t window = 0;
        if (windows.count > 1)
            window = lesser<uint64_t>((uint64_t(args.indices.at(begin)) & params.sorted_mask) >>
                                          window_bits,
                                      windows.count - 1);
        end = lesser(last, window_start<Word>(windows, window + 1, n));
        int64_t each = divide_up<int64_t>(end - begin, threads) * 32;
        int64_t mine = uniform(begin + warp_index() * each);
        __syncthreads();
        if (by_lane)
            fold_stretch<Op::commutative>(args, mine, lesser(mine + each, end), check);
        else
            fold_stretch<false>(args, mine, lesser(mine + each, end), check);
        __syncthreads();
        write_partials(folds_in(windows.partials), first_partial(blockIdx.x, window, window_bits),
                       int(clamp_count(bins - window * slots, slots)), by_lane, args.op);
    }
    check.report(args);
}

} // namespace jp::detail::group
