// Where to cut sorted runs so that the pieces make the tiles of their merge. A run is anything with
// []. On unsorted runs the cuts are unspecified, but they lie within the runs.
#pragma once

#include <jitprim/thread/search.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp::detail {

// The items of a view from `first` on.
template <class View>
struct Window {
    const View &view;
    int64_t first;

    JP_DEVICE auto operator[](int64_t i) const { return view.at(first + i); }
};

// merge_path by groups of `Width` lanes, which try that many places at once. The whole warp calls,
// with the same `grain` and the same `longest`, which no a_count exceeds.
//
// Long strides are multiples of `grain`. Where `taken` is one too, all searches read the same few
// items until they are within one grain of their goal, and find them in the cache.
template <int Width, class A, class B, class Less>
JP_DEVICE int64_t split_two(const A &a, int64_t a_count, const B &b, int64_t b_count, int64_t taken,
                            int64_t grain, int64_t longest, const Less &less) {
    int64_t fewest = taken - b_count, most = lesser(taken, a_count), stride = grain, found = 0;
    while (stride * (Width + 1) <= longest)
        stride *= Width + 1;
    for (;; stride = int64_t(divide_up<uint64_t>(stride, Width + 1))) {
        int64_t next = found + (lane_index() % Width + 1) * stride;
        bool fits = next <= most && (next <= fewest || !less(b[taken - next], a[next - 1]));
        unsigned misfits = ~__ballot_sync(all_lanes, fits) >> (lane_index() & -Width);
        found += (__ffs(int(misfits | 1u << Width)) - 1) * stride;
        if (stride == 1)
            return found;
    }
}

// Moves each of `cuts` from the start of its run towards its end, past the first `taken` items of
// the merge of all the runs, which lie in one view. Earlier runs win ties.
//
// Of the items that lie `step` ahead in each run, the least has fewer than Ways * step before it.
// While that many are still to be taken, its run can safely advance.
template <int Ways, class View, class Less>
JP_DEVICE void split_many(const View &view, int64_t (&cuts)[Ways], const int64_t (&ends)[Ways],
                          int64_t taken, const Less &less) {
    using T = typename View::Item;
    int64_t step = 1;
    while (2 * step * Ways <= taken)
        step *= 2;
    for (; taken > 0; step /= 2) {
        T ahead[Ways];
        JP_UNROLL
        for (int w = 0; w < Ways; w++)
            ahead[w] = view.at(lesser(cuts[w] + step, ends[w]) - 1);
        for (; taken > Ways * (step - 1); taken -= step) {
            int winner = -1;
            int64_t next = 0;
            T least = ahead[0];
            JP_UNROLL
            for (int w = 0; w < Ways; w++)
                if (cuts[w] + step <= ends[w] && (winner < 0 || less(ahead[w], least))) {
                    winner = w;
                    least = ahead[w];
                    next = lesser(cuts[w] + 2 * step, ends[w]) - 1;
                }
            T fresh = view.at(next);
            JP_UNROLL
            for (int w = 0; w < Ways; w++)
                if (w == winner) {
                    cuts[w] += step;
                    ahead[w] = fresh;
                }
        }
    }
}

// How many of 0, 1, ... limit - 1 pass `holds` before one fails. It is quick when they are few.
template <class Index, class Holds>
JP_DEVICE Index count_leading(Index limit, const Holds &holds) {
    Index passed = 0, probe = 0;
    for (; probe < limit && holds(probe); probe = 2 * probe + 1)
        passed = probe + 1;
    return first_failing(passed, lesser(probe, limit), holds);
}

// Moves the cut (i, j) of a merge so that it parts no two items that a set operation matches: the
// k-th of some key in a, and the k-th of that key in b. It may then have one more item before it.
template <class A, class B, class Index, class Less>
JP_DEVICE void keep_matches_together(const A &a, Index &i, const B &b, Index &j, Index b_count,
                                     const Less &less) {
    if (j == b_count)
        return;
    auto key = b[j];
    Index of_a = count_leading(i, [&](Index k) { return !less(a[i - 1 - k], key); });
    Index of_b = count_leading(j, [&](Index k) { return !less(b[j - 1 - k], key); });
    if (of_a <= of_b)
        return;

    // Each tie that b brings forward lets a put one back, until they are level.
    Index gap = of_a - of_b, wanted = lesser<Index>((gap + 1) / 2, b_count - j);
    Index brought = count_leading(wanted, [&](Index k) { return !less(key, b[j + k]); });
    i -= lesser(brought, gap / 2);
    j += brought;
}

} // namespace jp::detail
