// The test of an index against the bins.
#pragma once

#include <jitprim/device/common/bad_data.cuh>

namespace jp::detail::group {

// A thread's tests. It reports one index that failed, unless such are to be dropped.
template <class Index>
class IndexCheck {
    int64_t bins;
    bool is_watching;
    Maybe<Index> outside;

  public:
    JP_DEVICE IndexCheck(int64_t bins, bool drops) : bins(bins), is_watching(!drops) {}

    JP_DEVICE bool passes(Index index) const {
        using Wide = Unsigned<greater<size_t>(sizeof(Index), 8)>;
        return Wide(index) < Wide(bins);
    }

    // Keeps one of the indices for the report, if any fails.
    template <int N, class Indices>
    JP_DEVICE void note(const Indices &indices) {
        bool all_pass = true;
        JP_UNROLL
        for (int k = 0; k < N; k++)
            all_pass &= passes(indices[k]);
        if (is_watching && !all_pass) {
            is_watching = false;
            JP_UNROLL
            for (int k = 0; k < N; k++)
                if (!passes(indices[k]))
                    outside = indices[k];
        }
    }

    template <class A>
    JP_DEVICE void report(const A &args) const {
        if (outside.present)
            report_bad_data(args, JPI_INDEX_OUTSIDE, int64_t(outside.value));
    }
};

} // namespace jp::detail::group
