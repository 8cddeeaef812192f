// A warp has one tile.
#include <jitprim/device/group/join/join_probe.h>

#include <jitprim/device/group/join/right_side.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::group {

// The matches of the left keys at first, first + 32, ..., or at `last` in place of those past it.
template <class Order>
JP_DEVICE void find_matches(const Args &args, const RightSide &right, int64_t first, int64_t last,
                            Match (&found)[batch]) {
    auto key_of = [&](int k) { return args.left.at(lesser(first + 32 * k, last)); };
    uint32_t nans = 0, unknown = Order::is_radix ? 0 : (1 << batch) - 1; // a bit for each key
    if constexpr (Order::is_radix) {
        Bits bits[batch];
        JoinEntry entries[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++) {
            Key key = key_of(k);
            bits[k] = Order{args}.bits(key);
            nans |= has_nan(key, typename Order::Fields{}) << k;
        }
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            entries[k] = right.entry_at(right.home_of(bits[k]));
        JP_UNROLL
        for (int k = 0; k < batch; k++) {
            Maybe<Match> match = right.look_up(bits[k], entries[k]);
            found[k] = match.present && !(nans >> k & 1) ? match.value : Match::none();
            unknown |= !match.present << k;
        }
        if (unknown)
            JP_FALLBACK("join_key_left_out");
    }
    for (; unknown; unknown &= unknown - 1) {
        int which = __ffs(int(unknown)) - 1;
        Key key = key_of(which);
        Match match = has_nan(key, typename Order::Fields{}) ? Match::none() : right.search(key);
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            found[k] = k == which ? match : found[k];
    }
}

static_assert(JPI_JOIN_ROWS % batch == 0 && threads % 32 == 0);

JP_KERNEL(join_probe, threads) {
    const jpi_matches &matches = params.matches;
    RightSide right(args, params.right);
    int64_t tile = int64_t(blockIdx.x) * (threads / 32) + warp_index(), results = 0;
    if (tile >= matches.tiles)
        return;
    int64_t end =
        lesser(item_count(args.left_n_device, matches.bound), (tile + 1) * JPI_JOIN_TILE_ITEMS);
    JP_NO_UNROLL
    for (int64_t i = tile * JPI_JOIN_TILE_ITEMS + lane_index(); i < end; i += 32 * batch) {
        Match found[batch] = {};
        find_matches<KeyOrder>(args, right, i, end - 1, found);
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            if (i + 32 * k < end) {
                results += int64_t(found[k].results(matches, params.right));
                if (matches.of_key)
                    static_cast<Match *>(matches.of_key)[i + 32 * k] = found[k];
            }
    }
    results = warp_reduce(results, Sum{});
    if (lane_index() == 0)
        matches.of_tile[tile] = results;
}

} // namespace jp::detail::group
