// A load-balancing search. Every warp takes the same number of steps, where a result is one step and
// a tile of left keys as many as it has keys. So neither a very common key nor a mass of keys with no
// results can hold one up.
#include <jitprim/device/group/join/join_expand.h>

#include <jitprim/device/group/join/match.cuh>
#include <jitprim/thread/search.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail::group {

// Results, by their place in the output.
struct Range {
    int64_t begin, end;
};

class Expansion {
    const Args &args;
    const Parameters &params;
    Range wanted;

    JP_DEVICE void put(int64_t place, int64_t left, Match match, Word k) const {
        args.left_indices.put(place, left);
        if (given<decltype(Args::right_indices)>)
            args.right_indices.put(place, match.position(k, params.right));
    }

    // These two write the results of 32 keys from `place` on, and give their number.
    JP_DEVICE int write_singles(int64_t place, int64_t first, Match match, bool has_one) const {
        uint32_t lanes = __ballot_sync(all_lanes, has_one);
        place += __popc(lanes & ((1u << lane_index()) - 1));
        if (has_one && place >= wanted.begin && place < wanted.end)
            put(place, first + lane_index(), match, 0);
        return __popc(lanes);
    }

    JP_DEVICE int64_t write_runs(int64_t place, int64_t first, Match match, Word results) const {
        JP_FALLBACK("join_expands_runs");
        int64_t through = warp_inclusive_scan(int64_t(results), Sum{}), all = shuffle(through, 31);
        int64_t begin = place + through - int64_t(results), end = lesser(place + all, wanted.end);
        for (int64_t row = greater(place, wanted.begin); row < end; row += 32) {
            // Within this row of the output, 32 bits can tell where each key's results begin.
            int mine = int(greater<int64_t>(-1, lesser<int64_t>(begin - row, 32))), owner = 0;
            JP_UNROLL
            for (int step = 16; step > 0; step /= 2)
                if (shuffle(mine, owner + step) <= lane_index())
                    owner += step;
            Match owners = shuffle(match, owner);
            Word k = shuffle(Word(row - begin), owner) + lane_index();
            if (row + lane_index() < end)
                put(row + lane_index(), first + owner, owners, k);
        }
        return all;
    }

  public:
    JP_DEVICE Expansion(const Args &args, const Parameters &params, Range wanted)
        : args(args), params(params), wanted(wanted) {}

    // The tile has `count` keys from `first` on, and its results start at `place`.
    JP_DEVICE void write_tile(int64_t first, int count, int64_t place) const {
        const Match *of_key = static_cast<const Match *>(in_global(params.matches.of_key)) + first;
        Match matches[JPI_JOIN_ROWS];
        Word results[JPI_JOIN_ROWS];
        JP_UNROLL
        for (int k = 0; k < JPI_JOIN_ROWS; k++)
            matches[k] = of_key[lesser(32 * k + lane_index(), count - 1)];
        JP_UNROLL
        for (int k = 0; k < JPI_JOIN_ROWS; k++)
            results[k] = 32 * k + lane_index() < count
                             ? matches[k].results(params.matches, params.right)
                             : 0;
        JP_UNROLL
        for (int k = 0; k < JPI_JOIN_ROWS; k++)
            place += __any_sync(all_lanes, results[k] > 1)
                         ? write_runs(place, first + 32 * k, matches[k], results[k])
                         : write_singles(place, first + 32 * k, matches[k], results[k]);
    }
};

template <class View>
JP_DEVICE void put_total(const View &view, int64_t total) {
    if constexpr (given<View>)
        view.put(0, lesser(uint64_t(total), uint64_t(highest<typename View::Item>())));
}

JP_KERNEL(join_expand, threads) {
    constexpr int64_t weight = JPI_JOIN_TILE_ITEMS;
    const jpi_matches &matches = params.matches;
    auto start_of = [&](int64_t tile) { return lesser(matches.of_tile[tile], params.capacity); };
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        args.count.put(0, start_of(matches.tiles));
        put_total(args.total, matches.of_tile[matches.tiles]);
    }
    if (!matches.of_key)
        return;

    int64_t n = item_count(args.n_left_device, matches.bound), tiles = divide_up(n, weight);
    int64_t share =
        divide_up(start_of(tiles) + tiles * weight, int64_t(gridDim.x) * (threads / 32));
    int64_t begin = uniform((int64_t(blockIdx.x) * (threads / 32) + warp_index()) * share);
    int64_t tile = first_failing(int64_t(0), tiles,
                                 [&](int64_t t) { return start_of(t + 1) + t * weight <= begin; });
    for (; tile < tiles; tile++) {
        int64_t first = tile * weight, place = start_of(tile);
        if (place + first >= begin + share)
            return;
        Range wanted = {greater(place, begin - first),
                        lesser(start_of(tile + 1), begin + share - first)};
        if (wanted.begin < wanted.end)
            Expansion(args, params, wanted)
                .write_tile(first, int(lesser(n - first, weight)), place);
    }
}

} // namespace jp::detail::group
