// What jp_top_k and jp_nth ask of a segment, and how their kernels write the answer.
#pragma once

#include <jitprim/device/common/segments.cuh>
#include <jitprim/device/engines/gather.cuh>
#include <jitprim/device/top_k/results.h>

namespace jp::detail::top_k {

constexpr bool has_ranks = given<decltype(Args::ranks)>;

// Consecutive ranks in a sorted order.
struct Window {
    Position first, count;

    JP_DEVICE Position end() const { return first + count; }
};

// One window of one segment. A top-k asks for the first k, and jp_nth for one at each of its ranks.
struct Query {
    const Args &args;
    int64_t segment;
    Range keys;
    int64_t number; // among the segment's

    // It is empty for a rank that is out of range.
    template <class A = Args>
    JP_DEVICE Window window() const {
        int64_t k = args.first_k.at(0), length = keys.length();
        if constexpr (has_ranks) {
            jp_i128 rank = static_cast<const A &>(args).ranks.at(number, segment);
            if (rank < 0)
                rank += length;
            if (rank >= 0 && rank + k <= length)
                return {Position(rank), Position(k)};
            report_bad_data(args, JPI_RANK_OUTSIDE, segment);
            return {0, 0};
        } else {
            return {0, Position(lesser(k, length))};
        }
    }

    // Result j is the item with this index. Only bad data can bring one from outside the segment.
    JP_DEVICE void write(int64_t j, Position index) const {
        Origin origin = {segment, keys.begin, int64_t(lesser(index, Position(keys.length() - 1)))};
        gather_item<true>(args, {}, origin, slot(j));
    }

    // Writes what is left to say of result j, if `found` of them have an item.
    JP_DEVICE void finish(int64_t j, int64_t found) const {
        if (j >= found && j < args.first_k.at(0))
            args.indices.put(slot(j), -1);
        if (j == 0)
            args.count.put(segment, found);
    }

  private:
    JP_DEVICE int64_t slot(int64_t j) const {
        return (segment * args.rank_count.at(0) + number) * args.first_k.at(0) + j;
    }
};

// All segments' queries are numbered in the order of their outputs.
template <class Index>
JP_DEVICE Query query_at(const Segments<Args> &segments, Index i) {
    Index each = has_ranks ? Index(segments.args.rank_count.at(0)) : 1;
    return {segments.args, i / each, segments[i / each], i % each};
}

} // namespace jp::detail::top_k
