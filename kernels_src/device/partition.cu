// jp_partition. The prelude gives Args {n_device, in, flags, first, second, out, first_out,
// second_out, rest_out, count, second_count, counted}, reverse_rest, and what compaction.cuh needs.
//
// For parts end to end, a launch with no output but the counts comes first. They are `counted`.
#include <jitprim/device/picks.cuh>
#include <jitprim/device/tested.cuh>

namespace jp::detail {

constexpr int tests = given<decltype(Args::second)> ? 2 : 1;
constexpr bool end_to_end = given<decltype(Args::out)>;
constexpr bool writes_first = end_to_end || given<decltype(Args::first_out)>;
constexpr bool writes_second = tests == 2 && (end_to_end || given<decltype(Args::second_out)>);
constexpr bool writes_rest = end_to_end || given<decltype(Args::rest_out)>;
using Input = Tested<writes_first || writes_second || writes_rest>;

// Of the parts that pass a test.
struct Sizes {
    Count of[tests];

    JP_DEVICE Count first() const { return of[0]; }
    JP_DEVICE Count second() const { return tests == 2 ? of[tests - 1] : 0; }
};

struct AddSizes {
    JP_DEVICE Sizes operator()(Sizes a, const Sizes &b) const {
        JP_UNROLL
        for (int k = 0; k < tests; k++)
            a.of[k] += b.of[k];
        return a;
    }
};

// The size of a part as the counting pass found it, or 0 where there was none.
template <class View>
JP_DEVICE int64_t counted_size(const View &counted, int part) {
    if constexpr (given<View>)
        return part < tests ? counted.at(part) : 0;
    else
        return 0;
}

// A warp's picks for one part, and how many items that part has before them.
struct Part {
    Picks picks;
    int64_t before;

    // A predicate that answers differently in the two passes must not lead past the end.
    template <class Items, class Out>
    JP_DEVICE void store_from(int64_t start, Items &items, const Out &out, int64_t n) {
        if (start + before + picks.size() <= n)
            picks.store(items, out, start + before);
    }
};

template <class Items>
JP_DEVICE void store_parts(const Args &args, Items &items, Part first, Part second, Part rest,
                           int64_t n) {
    if constexpr (end_to_end) {
        int64_t second_start = counted_size(args.counted, 0);
        first.picks.store(items, args.out, first.before);
        if (tests == 2)
            second.store_from(second_start, items, args.out, n);
        if (reverse_rest)
            rest.picks.store<-1>(items, args.out, n - 1 - rest.before);
        else
            rest.store_from(second_start + counted_size(args.counted, 1), items, args.out, n);
    } else {
        first.picks.store(items, args.first_out, first.before);
        second.picks.store(items, args.second_out, second.before);
        rest.picks.store(items, args.rest_out, rest.before);
    }
}

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    jitprim_partition(const __grid_constant__ Args args, int64_t bound, uint64_t *state, int lead) {
    int64_t n = item_count(args.n_device, bound);
    Input::prefetch(args, n, lead);
    Tile tile(state, n);
    Tallies<Sizes> tallies(tile);
    if (tile.count == 0)
        return tallies.abstain(args.count, args.second_count);

    Input input(args, tile);
    Mask in_first = input.passing(args.first, tile), in_second = 0;
    Sizes mine = {{Count(count_of(in_first))}};
    if constexpr (tests == 2) {
        in_second = input.passing(args.second, tile) & ~in_first;
        mine.of[tests - 1] = count_of(in_second);
    }
    Mask in_rest = tile.my_mask() & ~(in_first | in_second);
    Picks first(tile, writes_first ? in_first : 0);
    Picks second = writes_second ? first.then(in_second) : first;
    Picks rest = writes_rest ? second.then(in_rest) : second;
    Sizes before = tallies.count_before(mine, AddSizes{});

    Sizes sizes = of_first_lane(before);
    int64_t firsts = sizes.first(), seconds = sizes.second();
    store_parts(args, input.items, {first, firsts}, {second, seconds},
                {rest, tile.warp_first() - firsts - seconds}, n);
    if (tile.has_last()) {
        args.count.put(0, before.first() + mine.first());
        args.second_count.put(0, before.second() + mine.second());
    }
}

} // namespace jp::detail
