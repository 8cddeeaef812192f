// The head of a group is a key that goes after the one before it. A decoupled look-back counts them.
#include <jitprim/device/group/by_key/find_heads.h>

#include <jitprim/block/scan.cuh>
#include <jitprim/device/common/look_back.cuh>
#include <jitprim/device/common/order.cuh>

namespace jp::detail::group {

constexpr int tile_items = threads * rows;

// All threads call, and get the heads before their warp.
JP_DEVICE Word heads_before(Word of_warp, const LookBack<Word> &look_back) {
    __shared__ BlockScanStorage<Word, threads> storage;
    Maybe<Word> before = block_scan_after(storage, lane_index() == 31 ? of_warp : 0, Sum{}, threads,
                                          [&](Word all) { return look_back.exchange(all, Sum{}); });
    return before.present ? before.value : 0;
}

JP_DEVICE void number_item(const Args &args, const Parameters &params, int64_t i, Word group) {
    if (given<decltype(Args::groups)>) {
        Word origin = params.origins[i];
        args.groups.put(int64_t(params.kept ? params.kept[origin] : origin), group);
    }
}

JP_DEVICE void close_groups(const Parameters &params, Word groups, int64_t n) {
    params.starts[groups] = Word(n);
    *params.count = groups;
}

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * tile_items >= params.bound &&
               uint64_t(params.bound) <= Word(-1));
}

JP_KERNEL(find_heads, threads, is_big<Key> ? 1 : 1024 / threads) {
    Ticket ticket = take_block_ticket(params.state);
    LookBack<Word> look_back(params.state, ticket);
    int64_t n = item_count(args.n_device, params.bound),
            first = int64_t(ticket.number) * tile_items;
    if (first >= n) {
        if (first == 0 && threadIdx.x == 0)
            close_groups(params, 0, 0);
        return look_back.abstain();
    }
    JP_FALLBACK("group_by_sorted");

    const Key *tile = in_global(params.keys) + first;
    int count = int(lesser<int64_t>(n - first, tile_items));
    int mine = warp_index() * 32 * rows + lane_index();
    Key keys[rows];
    JP_UNROLL
    for (int k = 0; k < rows; k++)
        keys[k] = tile[lesser(mine + 32 * k, count - 1)];
    uint32_t heads = 0; // a bit for each row
    JP_UNROLL
    for (int k = 0, at = mine; k < rows; k++, at += 32)
        if (at < count)
            heads |= uint32_t(first + at == 0 || KeyOrder{args}(tile[at - 1], keys[k])) << k;

    Word before = heads_before(warp_inclusive_scan(Word(__popc(heads)), Sum{}), look_back);
    JP_UNROLL
    for (int k = 0, at = mine; k < rows; k++, at += 32) {
        uint32_t row = __ballot_sync(all_lanes, heads >> k & 1);
        Word group = before + __popc(row << (31 - lane_index())) - 1;
        before += __popc(row);
        if (heads >> k & 1) {
            params.starts[group] = Word(first + at);
            args.keys_out.put(int64_t(group), keys[k]);
        }
        if (at < count)
            number_item(args, params, first + at, group);
    }
    if (first + count == n && threadIdx.x == threads - 1)
        close_groups(params, before, n);
}

} // namespace jp::detail::group
