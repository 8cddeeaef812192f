// jp_run_length_encode. The prelude gives Args {n_device, keys, equal, keys_out, starts, lengths,
// count}, repeats_only, and what compaction.cuh needs.
//
// The picks are the heads, each of which also gives the length of the run before it. With
// `repeats_only` they are the first and the last item of each run of several, in turn.
#include <jitprim/device/heads.cuh>

namespace jp::detail {

// Of a stretch of items: its picks, and the position of the last one, else 0.
struct Marks {
    Count count, last;
};

struct Join {
    JP_DEVICE Marks operator()(const Marks &a, const Marks &b) const {
        return {a.count + b.count, greater(a.last, b.last)};
    }
};

// A bit for each of this thread's keys that ends a run.
JP_DEVICE Mask find_tails(const Args &args, const Tile &tile, Keys &keys, Mask heads) {
    bool next_is_head = shuffle_down(heads, 1) & 1;
    int count = tile.my_count();
    if (count == 0)
        return 0;
    if (tile.has_last())
        next_is_head = true;
    else if (lane_index() == 31)
        next_is_head = !in_one_run(args.equal, keys.mine()[thread_items - 1],
                                   args.keys.at(tile.my_first() + thread_items));
    return heads >> 1 | Mask(next_is_head) << (count - 1);
}

// The positions of a warp's picks. Pick -1 is the last of all before the warp.
struct Positions {
    const Picks &picks;
    int64_t warp_first, last_before;

    JP_DEVICE int64_t operator[](int j) const {
        return j < 0 ? last_before : warp_first + picks.place(j);
    }
};

JP_DEVICE void store_runs(const Args &args, Keys &keys, const Positions &at, int64_t start) {
    at.picks.store(keys, args.keys_out, start);
    at.picks.for_each([&](int j) {
        args.starts.put(start + j, at[j]);
        if (start + j > 0)
            args.lengths.put(start + j - 1, at[j] - at[j - 1]);
    });
}

JP_DEVICE void store_repeats(const Args &args, Keys &keys, const Positions &at, int64_t start) {
    at.picks.for_each_item(keys, [&](int j, const Key &key) {
        int64_t run = (start + j) / 2;
        if ((start + j) % 2) {
            args.lengths.put(run, at[j] - at[j - 1] + 1);
        } else {
            args.keys_out.put(run, key);
            args.starts.put(run, at[j]);
        }
    });
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_run_length_encode(const __grid_constant__ Args args, int64_t bound, uint64_t *state,
                              int lead) {
    int64_t n = item_count(args.n_device, bound);
    Keys::prefetch(args.keys, n, lead);
    Tile tile(state, n);
    if (tile.count == 0)
        return tile.abstain<Marks>(args.count);

    Keys keys(args.keys, tile);
    Maybe<Key> key_before = load_key_before(args, tile);
    keys.await();
    Mask picked = find_heads(args, tile, keys, key_before);
    if (repeats_only)
        picked ^= find_tails(args, tile, keys, picked);
    Picks picks(tile, picked);
    Marks mine = {Count(count_of(picked)), Count(picked ? tile.my_first() + last_of(picked) : 0)};
    Marks before = tile.count_before(mine, Join{});

    Marks before_warp = of_first_lane(before);
    Positions positions = {picks, tile.warp_first(), int64_t(before_warp.last)};
    if (repeats_only)
        store_repeats(args, keys, positions, before_warp.count);
    else
        store_runs(args, keys, positions, before_warp.count);
    if (tile.has_last()) {
        Marks all = Join{}(before, mine);
        if (!repeats_only)
            args.lengths.put(all.count - 1, n - all.last);
        args.count.put(0, repeats_only ? all.count / 2 : all.count);
    }
}

} // namespace jp::detail
