// The test of an index against the bins.
#pragma once

#include <jitprim/device/common/bad_data.cuh>

namespace jp::detail::group {

// A thread's tests. It reports the last index that failed, unless such are to be dropped.
template <class Index>
class IndexCheck {
    int64_t bins;
    Maybe<Index> outside;

  public:
    JP_DEVICE explicit IndexCheck(int64_t bins) : bins(bins) {}

    JP_DEVICE bool passes(Index index) {
        using Wide = Unsigned<greater<size_t>(sizeof(Index), 8)>;
        if (Wide(index) < Wide(bins))
            return true;
        outside = index;
        return false;
    }

    template <class A>
    JP_DEVICE void report(const A &args, bool drops) const {
        if (outside.present && !drops)
            report_bad_data(args, JPI_INDEX_OUTSIDE, int64_t(outside.value));
    }
};

} // namespace jp::detail::group
