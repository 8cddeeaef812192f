// The merge path of a call's items and its segments' ends, which balances the load whatever the
// lengths are (Merrill and Garland's merge-based SpMV).
//
// The path takes a step for each item, and after a segment's items one more for its end. So equally
// many steps are equally much work. Segments with begins and ends are first laid end to end by
// pack_ranges.cu, and positions on the path are then positions in that packing.
#pragma once

#include <jitprim/device/common/segments.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp::detail {

// Consecutive steps: their items, and the segments that end among them.
struct PathRange {
    Range items, ends;
};

// Offsets that fall give path ranges that overlap or leave gaps, but none outside the counts.
template <class A>
struct MergePath {
    static constexpr bool is_reversed = given<decltype(A::segments_reversed)>;
    // Whether an item is elsewhere in the views than on the path, and whether its neighbours are too.
    static constexpr bool moves_items = Segments<A>::has_ranges || is_reversed;
    static constexpr bool keeps_neighbours = !Segments<A>::has_inner && !is_reversed;

    Segments<A> segments;
    const int64_t *packed;
    int64_t first_item, steps;

    JP_DEVICE MergePath(const A &args, int64_t bound, const int64_t *packed)
        : segments(args, bound), packed(packed), first_item(offset(0)),
          steps(segments.count + greater<int64_t>(0, offset(segments.count) - first_item)) {}

    // Where segment `s` begins, and the one before it ends.
    JP_DEVICE int64_t offset(int64_t s) const {
        if constexpr (Segments<A>::has_ranges)
            return packed[s];
        else
            return segments.begin(s);
    }

    // The same, in as few bits as it is given in, and right only once it is clamped to a window.
    JP_DEVICE auto raw_offset(int64_t s) const {
        if constexpr (Segments<A>::has_offsets) {
            auto given = segments.args.segments_offsets.at(s);
            return Unsigned<sizeof given>(given);
        } else {
            return uint64_t(offset(s));
        }
    }

    // Takes raw_offset of `s` and of `s + 1`.
    template <class Raw>
    JP_DEVICE void check(int64_t s, Raw begin, Raw end) const {
        if constexpr (Segments<A>::has_offsets) {
            using Given = typename decltype(A::segments_offsets)::Item;
            segments.check(s, Given(begin), Given(end));
        }
    }

    // Where in the views an item of segment `s` is.
    JP_DEVICE int64_t position(int64_t item, int64_t s) const {
        if constexpr (!moves_items)
            return item;
        int64_t index =
            is_reversed ? greater<int64_t>(0, offset(s + 1) - 1 - item) : item - offset(s);
        return lesser(segments.begin(s) + index * segments.step(), segments.n - 1);
    }

    // The diagonal search: how many segments end before `step`. All lanes of a warp call. Each
    // group of `Width` makes one search, and looks first where equal lengths would put the answer.
    template <int Width>
    JP_DEVICE int64_t ends_before(int64_t step) const {
        int64_t count = segments.count;
        int64_t low = greater<int64_t>(0, step - (steps - count)), high = lesser(step, count);
        int64_t guess = int64_t(double(step) * double(count) / double(steps + 1));
        int64_t first = greater(low, lesser(guess - Width / 2, high - Width)), stride = 1;
        unsigned lanes = lanes_of_group<Width>();
        while (__any_sync(all_lanes, low < high)) {
            int64_t s = first + lane_index() % Width * stride;
            bool ended = s < high && s + (offset(s + 1) - first_item) < step;
            int passed = __popc(__ballot_sync(all_lanes, ended) & lanes);
            if (passed < Width)
                high = lesser(high, first + passed * stride);
            if (passed > 0)
                low = first + (passed - 1) * stride + 1;
            stride = int64_t(uint64_t(high - low) / (Width + 1)) + 1;
            first = low + stride - 1;
        }
        return low;
    }

    // The steps of range `number`, if each has `length` of them.
    JP_DEVICE Range steps_of(int64_t number, int64_t length) const {
        return {lesser(steps, number * length), lesser(steps, (number + 1) * length)};
    }

    // `ends` has ends_before of the two bounds of `part`.
    JP_DEVICE PathRange range_of(Range part, Range ends) const {
        ends.end = lesser(greater(ends.begin, ends.end), ends.begin + part.length());
        return {{first_item + part.begin - ends.begin, first_item + part.end - ends.end}, ends};
    }

    // Those `ends`. All lanes of a warp call this, and each half searches for one bound. Whatever
    // the offsets hold, each segment is among the ends of some range.
    JP_DEVICE Range find_ends(Range part) const {
        int64_t found = ends_before<16>(lane_index() < 16 ? part.begin : part.end);
        return {shuffle(found, 0), shuffle(found, 16)};
    }
};

} // namespace jp::detail
