// jp_adjacent_difference with segments. An item's neighbour may be a whole row away, where another
// block reads it at about the same time, so the cache serves one of the two. It is never in place.
#include <jitprim/device/transform/segmented_difference.h>

#include <jitprim/device/common/segment_map.cuh>
#include <jitprim/device/transform/difference.cuh>

namespace jp::detail::transform {

using Places = SegmentMap<Args>;

// The items of a pack, each with its neighbour in its segment if it has one.
struct Pairs {
    Pack<In, pack> items, neighbours;
    uint32_t in_segments = 0, paired = 0; // bit k is for item k

    JP_DEVICE void load(const Args &args, const Places &map, int64_t i) {
        Places::Matrix matrix = map.matrix_at(i);
        int64_t step = map.segments.step();
        constexpr bool checks_each =
            uses_segment<decltype(args.in)> || given<decltype(args.segments_count_device)>;
        bool is_whole =
            !checks_each && i + pack <= matrix.end && matrix.first_segment < map.segments.count;
        if (is_whole)
            items = args.in.load<pack>(i);
        JP_UNROLL
        for (int k = 0; k < pack; k++) {
            if (i + k >= map.segments.n)
                break;
            if (i + k >= matrix.end)
                matrix = map.matrix_at(i + k);
            int64_t s = checks_each ? map.segment_at(matrix, i + k) : matrix.first_segment;
            int64_t other = right ? i + k + step : i + k - step;
            if (s >= map.segments.count)
                continue;
            in_segments |= 1U << k;
            if (!is_whole)
                items.set(k, args.in.at(i + k, s));
            if (!only_copies && (right ? other < matrix.end : other >= matrix.begin)) {
                paired |= 1U << k;
                neighbours.set(k, args.in.at(other, s));
            }
        }
    }

    JP_DEVICE void store(const Args &args, int64_t i) const {
        Pack<Out, pack> results;
        JP_UNROLL
        for (int k = 0; k < pack; k++) {
            if constexpr (!only_copies)
                if (paired >> k & 1)
                    results.set(
                        k, difference<decltype(args.op), In>(args.op, items[k], neighbours[k]));
            if ((in_segments & ~paired) >> k & 1)
                results.set(k, convert<Out>(items[k]));
        }
        if (in_segments == (1U << pack) - 1)
            return args.out.store(i, results);
        JP_UNROLL
        for (int k = 0; k < pack; k++)
            if (in_segments >> k & 1)
                args.out.put(i + k, results[k]);
    }
};

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * tile_items >= params.bound);
}

JP_KERNEL(segmented_difference, threads) {
    Places map = {{args, params.bound}, params.map};
    map.check();
    int64_t first = int64_t(blockIdx.x) * tile_items + threadIdx.x * pack;
    Pairs pairs[loads];
    JP_UNROLL
    for (int k = 0; k < loads; k++)
        pairs[k].load(args, map, first + k * threads * pack);
    JP_UNROLL
    for (int k = 0; k < loads; k++)
        pairs[k].store(args, first + k * threads * pack);
}

} // namespace jp::detail::transform
