// From a position to its segment, for kernels that take items in the order of memory. The segments
// are given by offsets or by a length.
#pragma once

#include <jitprim/device/common/segment_map.h>
#include <jitprim/device/common/segments.cuh>
#include <jitprim/thread/search.cuh>

namespace jp::detail {

template <class A>
struct SegmentMap {
    Segments<A> segments;
    const jpi_segment_map &map;

    // The consecutive items of one segment or, with an `inner`, of the segments of one matrix.
    struct Matrix : Range {
        int64_t first_segment; // `count` or more for a gap, whose range is only known to hold i
    };

    JP_DEVICE Matrix matrix_at(int64_t i) const {
        if constexpr (Segments<A>::has_offsets) {
            int64_t s = first_failing<int64_t>(
                0, segments.count, [&](int64_t s) { return segments.begin(s + 1) <= i; });
            if (s == segments.count || segments.begin(s) > i)
                return {{i, i + 1}, segments.count};
            return {{segments.begin(s), segments.begin(s + 1)}, s};
        } else {
            int64_t number = i / map.by_span, begin = number * map.span;
            return {{begin, lesser(begin + map.span, segments.n)}, number * segments.step()};
        }
    }

    // The segment of a position in that matrix; `count` or more if it is in none.
    JP_DEVICE int64_t segment_at(const Matrix &matrix, int64_t i) const {
        if constexpr (Segments<A>::has_inner)
            return matrix.first_segment + i - i / map.by_inner * segments.step();
        return matrix.first_segment;
    }

    // All threads of the grid call this, to report offsets that are bad data.
    JP_DEVICE void check() const {
        if constexpr (Segments<A>::has_offsets) {
            JP_NO_UNROLL
            for (int64_t s = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; s < segments.count;
                 s += int64_t(gridDim.x) * blockDim.x)
                segments[s];
        }
    }
};

} // namespace jp::detail
