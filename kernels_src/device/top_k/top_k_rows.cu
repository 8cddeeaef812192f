// Finds the first k of short rows, a warp to each, where k is at most 32: k times over, the warp
// takes the least key that is left.
#include <jitprim/device/top_k/top_k_rows.h>

#include <jitprim/device/top_k/results.cuh>
#include <jitprim/thread/reduce.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::top_k {

// A lane's part of a row: each 32nd key. Where it has none, or none any more, the bits are all set.
struct LaneKeys {
    uint32_t bits[lane_keys];
    uint32_t left = 0; // a bit for each

    JP_DEVICE LaneKeys(const Args &args, int64_t row, const Range &keys) {
        int length = int(keys.length());
        JP_UNROLL
        for (int j = 0; j < lane_keys; j++) {
            int i = 32 * j + lane_index();
            bits[j] = KeyOrder{args}.bits(args.keys.at(keys.begin + lesser(i, length - 1), row));
            bits[j] = i < length ? bits[j] : ~0u;
            left |= i < length ? 1u << j : 0;
        }
    }

    // All lanes call this, and get the index of the first of the least keys, which is then gone.
    JP_DEVICE uint32_t take_least() {
        uint32_t least = warp_all_reduce(thread_reduce(bits, Min{}), Min{}), ties = 0;
        JP_UNROLL
        for (int j = 0; j < lane_keys; j++)
            ties |= bits[j] == least ? 1u << j : 0;
        uint32_t mine = 32 * uint32_t(__ffs(int(ties & left)) - 1) + lane_index();
        uint32_t index = warp_all_reduce(mine, Min{});
        uint32_t taken = index == mine ? 1u << index / 32 : 0;
        left ^= taken;
        JP_UNROLL
        for (int j = 0; j < lane_keys; j++)
            bits[j] = taken >> j & 1 ? ~0u : bits[j];
        return index;
    }
};

static_assert(sizeof(KeyOrder::Bits) == 4 && lane_keys <= 32);

JP_PRECONDITIONS() {
    JP_REQUIRE(Segments<Args>::is_fixed);
    JP_REQUIRE(args.first_k.at(0) <= 32 &&
               lesser(args.segments_length.at(0), params.bound) <= 32 * lane_keys);
    JP_REQUIRE(int64_t(gridDim.x) * (threads / 32) >= args.segments_count.at(0));
}

JP_KERNEL(top_k_rows, threads) {
    Segments segments(args, params.bound);
    int64_t row = int64_t(blockIdx.x) * (threads / 32) + warp_index();
    if (row >= segments.count)
        return;
    Query query = query_at(segments, row);
    int found = int(query.window().count);
    uint32_t index = 0;
    if (found > 0) {
        LaneKeys mine(args, row, query.keys);
        JP_NO_UNROLL
        for (int j = 0; j < found; j++)
            if (uint32_t taken = mine.take_least(); j == lane_index())
                index = taken;
    }
    if (lane_index() < found)
        query.write(lane_index(), index);
    query.finish(lane_index(), found);
}

} // namespace jp::detail::top_k
