// A fold of one thread's items, in order.
#pragma once

#include <jitprim/thread/items.cuh>
#include <jitprim/thread/operators.cuh>

namespace jp {
namespace detail {

// The two halves do not wait for each other.
template <int First, int Count, class T, class Op>
JP_DEVICE T fold_halves(const T *items, const Op &op, int valid) {
    if constexpr (Count == 1) {
        return items[First];
    } else {
        constexpr int half = Count / 2;
        T total = fold_halves<First, half>(items, op, valid);
        if (First + half < valid)
            total = op(total, fold_halves<First + half, Count - half>(items, op, valid));
        return total;
    }
}

template <int Items, class T, class Op>
JP_DEVICE T fold_items(const T *items, const Op &op, int valid) {
    if constexpr (sizeof(T) <= 16) {
        return fold_halves<0, Items>(items, op, valid);
    } else {
        T total = items[0];
        for_items<T, Items - 1>(valid - 1, [&](int k) { total = op(total, items[k + 1]); });
        return total;
    }
}

} // namespace detail

// Folds the first `valid` items. With none the result has no meaning.
template <class T, int Items, class Op>
JP_DEVICE T thread_reduce(const T (&items)[Items], const Op &op, int valid = Items) {
    return detail::fold_items<Items>(items, op, valid);
}

} // namespace jp
