// Binary searches by one thread. `items` is a pointer or anything else with [], and less(a, b) says
// whether a goes strictly before b. On unsorted items the answer is unspecified but in range.
#pragma once

#include <jitprim/arch/base.cuh>

namespace jp {
namespace detail {

// The first position in [first, last) at which `holds` is false, else `last`.
template <class Index, class Holds>
JP_DEVICE Index first_failing(Index first, Index last, const Holds &holds) {
    while (first < last) {
        Index middle = first + ((last - first) >> 1);
        if (holds(middle))
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

} // namespace detail

// How many of `count` sorted items go before `key`.
template <class Items, class Index, class Key, class Less>
JP_DEVICE Index lower_bound(const Items &items, Index count, const Key &key, const Less &less) {
    return detail::first_failing(Index(0), count, [&](Index i) { return less(items[i], key); });
}

// How many of `count` sorted items go before `key` or tie with it.
template <class Items, class Index, class Key, class Less>
JP_DEVICE Index upper_bound(const Items &items, Index count, const Key &key, const Less &less) {
    return detail::first_failing(Index(0), count, [&](Index i) { return !less(key, items[i]); });
}

// How many of the first `taken` items of the merge of `a` and `b` come from `a`, which wins ties.
// `taken` is at most a_count + b_count.
template <class A, class B, class Index, class Less>
JP_DEVICE Index merge_path(const A &a, Index a_count, const B &b, Index b_count, Index taken,
                           const Less &less) {
    Index fewest = taken > b_count ? taken - b_count : 0, most = detail::lesser(taken, a_count);
    return detail::first_failing(fewest, most,
                                 [&](Index i) { return !less(b[taken - 1 - i], a[i]); });
}

} // namespace jp
