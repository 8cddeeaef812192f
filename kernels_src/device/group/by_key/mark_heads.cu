// In each step, lane k gets the marks of row k.
#include <jitprim/device/group/by_key/mark_heads.h>

#include <jitprim/device/common/order.cuh>
#include <jitprim/device/group/by_key/heads.cuh>

namespace jp::detail::group {

constexpr int batch = sizeof(Key) <= 8 ? 8 : sizeof(Key) <= 32 ? 2 : 1;

// Of the `count` keys from `keys` on. The key before the first is read unless `starts`.
JP_DEVICE uint32_t mark_step(const Args &args, const Key *keys, int count, bool starts) {
    uint32_t mine = 0;
    JP_NO_UNROLL
    for (int first = 0; 32 * first < count; first += batch) {
        Key held[batch], before[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++) {
            int at = lesser(32 * (first + k) + lane_index(), count - 1);
            held[k] = keys[at];
            before[k] = keys[at - (at > 0 || !starts)];
        }
        JP_UNROLL
        for (int k = 0; k < batch; k++) {
            int at = 32 * (first + k) + lane_index();
            bool is_head =
                at < count && ((starts && at == 0) || KeyOrder{args}(before[k], held[k]));
            if (uint32_t marks = __ballot_sync(all_lanes, is_head); lane_index() == first + k)
                mine = marks;
        }
    }
    return mine;
}

JP_KERNEL(mark_heads, threads, JPI_HEADS_RESIDENT_BLOCKS) {
    const jpi_heads &heads = params.heads;
    Share share(item_count(args.n_device, heads.bound));
    Word found = 0;
    for (int64_t first = share.begin; first < share.end; first += JPI_HEADS_STEP_KEYS) {
        uint32_t marks =
            mark_step(args, static_cast<const Key *>(in_global(heads.keys)) + first,
                      int(lesser<int64_t>(share.end - first, JPI_HEADS_STEP_KEYS)), first == 0);
        heads.marks[first / JPI_MARK_WORD_KEYS + lane_index()] = marks;
        found += __popc(marks);
    }
    found = warp_reduce(found, Sum{});
    if (lane_index() == 0)
        static_cast<Word *>(heads.of_warp)[share.warp] = found;
}

} // namespace jp::detail::group
