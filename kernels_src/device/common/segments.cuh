// The segments of a call, from the members of Args that segments.h declares. Whatever the offsets
// hold, each range that comes out lies within [0, n] and does not end before it begins. Segments
// that break the call's contract are reported as bad data.
#pragma once

#include <jitprim/arch/bulk.cuh>
#include <jitprim/device/common/bad_data.cuh>
#include <jitprim/device/common/segments.h>

namespace jp::detail {

struct Range {
    int64_t begin, end;

    JP_DEVICE int64_t length() const { return end - begin; }
};

// One thread prefetches some items into L2, if the view is a plain array.
template <class View>
JP_DEVICE void prefetch(const View &, Range) {}

template <class T, bool Aligned>
JP_DEVICE void prefetch(const Array<T, Aligned> &view, Range items) {
    uintptr_t begin = (uintptr_t(view.data + items.begin) + 15) & -16;
    uintptr_t end = uintptr_t(view.data + items.end) & -16;
    if (has_bulk_copy && begin < end)
        bulk_prefetch(reinterpret_cast<const void *>(begin), uint32_t(end - begin));
}

// The items of a view that lie in one known segment, `shift` positions away if `Shifted`.
template <class View, bool Shifted>
struct OneSegment {
    using Item = typename View::Item;

    const View &view;
    int64_t segment, shift;

    JP_DEVICE Item at(int64_t i) const { return view.at(i + shift, segment); }

    template <int N>
    JP_DEVICE auto load(int64_t i) const {
        if constexpr (Shifted)
            return load_one_by_one<N>(*this, i);
        else
            return view.template load<N>(i, segment);
    }
};

template <class A>
struct Segments {
    static constexpr bool has_offsets = given<decltype(A::segments_offsets)>;
    static constexpr bool has_inner = given<decltype(A::segments_inner)>;
    // With an `inner`, a range starts at the segment's first item and has the segment's length.
    static constexpr bool has_ranges = given<decltype(A::segments_begins)> || has_inner;
    static constexpr bool is_fixed = !has_offsets && !has_ranges;

    const A &args;
    int64_t bound, n, count;

    // A count on the device may cut off segments that lie within `bound`.
    JP_DEVICE Segments(const A &args, int64_t bound)
        : args(args), bound(bound), n(item_count(args.n_device, bound)),
          count(item_count(args.segments_count_device, args.segments_count.at(0))) {}

    // From one item of a segment to the next.
    JP_DEVICE int64_t step() const {
        if constexpr (has_inner)
            return args.segments_inner.at(0);
        return 1;
    }

    // Unless there are ranges, `s` may be `count`, which gives the end of the last.
    JP_DEVICE int64_t begin(int64_t s) const {
        if constexpr (has_offsets)
            return clamp_count(args.segments_offsets.at(s), n);
        else if constexpr (has_ranges && !has_inner)
            return clamp_count(args.segments_begins.at(s), n);
        uint64_t column = s % step(), length = args.segments_length.at(0);
        return int64_t(lesser<jp_u128>(jp_u128(uint64_t(s) - column) * length + column, n));
    }

    JP_DEVICE Range operator[](int64_t s) const {
        if constexpr (has_offsets)
            return checked(s, args.segments_offsets.at(s), args.segments_offsets.at(s + 1));
        else if constexpr (int64_t first = has_inner ? begin(s) : 0; has_inner)
            return {first,
                    first + lesser(args.segments_length.at(0), divide_up(n - first, step()))};
        else if constexpr (has_ranges)
            return checked(s, args.segments_begins.at(s), args.segments_ends.at(s));
        else
            return {begin(s), begin(s + 1)};
    }

    // Takes the two ends of segment `s` as they are given. A range that is empty may lie anywhere.
    template <class Begin, class End>
    JP_DEVICE void check(int64_t s, Begin begin, End end) const {
        bool is_ordered = uint64_t(begin) <= uint64_t(end);
        if (is_ordered && uint64_t(end) <= uint64_t(bound)) [[likely]]
            return;
        bool falls = jp_i128(end) < jp_i128(begin);
        if (has_offsets || !(falls || jp_i128(end) == jp_i128(begin)))
            report_bad_data(args, falls ? JPI_OFFSETS_FALL : JPI_SEGMENT_OUTSIDE, s);
    }

    // All lanes of a warp call this, for segments that nothing else will read whole.
    JP_DEVICE void check(Range numbers) const {
        if constexpr (has_offsets) {
            JP_NO_UNROLL
            for (int64_t s = numbers.begin + lane_index(); s < numbers.end; s += 32)
                check(s, args.segments_offsets.at(s), args.segments_offsets.at(s + 1));
        }
    }

  private:
    template <class Begin, class End>
    JP_DEVICE Range checked(int64_t s, Begin begin, End end) const {
        check(s, begin, end);
        int64_t first = clamp_count(begin, n);
        return {first, greater(first, clamp_count(end, n))};
    }
};

} // namespace jp::detail
