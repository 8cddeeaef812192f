// A warp has one tile. A thread makes one look-up at a time: more threads hide the latency better
// than more look-ups in each.
#include <jitprim/device/group/join/join_probe.h>

#include <jitprim/device/group/join/right_side.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::group {

template <int Code>
JP_DEVICE bool field_is_nan(const Key &key) {
    using Field = KeyField<Code & ~1>;
    if constexpr (Field::number == JPI_FIELD_FLOAT || Field::number == JPI_FIELD_BF16)
        return Field::bits(key) == typename Field::Bits(-1);
    else
        return false;
}

template <int... Codes, class K>
JP_DEVICE bool has_nan(const K &key, KeyFields<Codes...>) {
    if constexpr (is_float<K> && !KeyOrder::has_fields)
        return key != key;
    else
        return (field_is_nan<Codes>(key) || ...);
}

template <class Order, class K>
JP_DEVICE Match match_of(const Order &order, const RightSide &right, const K &key) {
    if (has_nan(key, typename Order::Fields{}))
        return Match::none();
    if constexpr (Order::is_radix) {
        auto hash = hash_of(order.bits(key));
        if (Maybe<Match> match = right.look_up(hash); match.present)
            return match.value;
        JP_FALLBACK("join_key_left_out");
        return right.search(hash);
    } else {
        return right.search(key);
    }
}

static_assert(threads % 32 == 0);

JP_KERNEL(join_probe, threads) {
    const jpi_matches &matches = params.matches;
    RightSide right(args, params.right);
    int64_t tile = int64_t(blockIdx.x) * (threads / 32) + warp_index(), results = 0;
    if (tile >= matches.tiles)
        return;
    int64_t first = tile * JPI_JOIN_TILE_ITEMS;
    int count = int(
        clamp_count(item_count(args.n_left_device, matches.bound) - first, JPI_JOIN_TILE_ITEMS));
    Key next;
    if (lane_index() < count)
        next = args.left.at(first + lane_index());
    JP_NO_UNROLL
    for (int at = lane_index(); at < count; at += 32) {
        Key key = next;
        if (at + 32 < count)
            next = args.left.at(first + at + 32);
        Match match = match_of(KeyOrder{args}, right, key);
        results += int64_t(match.results(matches, params.right));
        if (matches.of_key)
            static_cast<Match *>(matches.of_key)[first + at] = match;
    }
    results = warp_reduce(results, Sum{});
    if (lane_index() == 0)
        matches.of_tile[tile] = results;
}

} // namespace jp::detail::group
