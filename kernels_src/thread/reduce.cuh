// A fold of one thread's items, from left to right.
#pragma once

#include <jitprim/thread/items.cuh>
#include <jitprim/thread/operators.cuh>

namespace jp {

// Folds the first `valid` items. With none the result has no meaning.
template <class T, int Items, class Op>
JP_DEVICE T thread_reduce(const T (&items)[Items], const Op &op, int valid = Items) {
    T total = items[0];
    detail::for_items<T, Items>(valid, [&](int k) {
        if (k > 0)
            total = op(total, items[k]);
    });
    return total;
}

} // namespace jp
