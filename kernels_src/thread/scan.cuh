// Running folds of one thread's items, in place. Each gives the fold of the prefix and the first
// `valid` items, and leaves the other items as they were.
#pragma once

#include <jitprim/thread/items.cuh>
#include <jitprim/thread/operators.cuh>

namespace jp {

// Each item becomes the fold of the prefix, if there is one, and the items up to and with itself.
template <class T, int Items, class Op>
JP_DEVICE T thread_inclusive_scan(T (&items)[Items], const Op &op, int valid = Items,
                                  const detail::Exactly<Maybe<T>> &prefix = {}) {
    T running = prefix.value;
    detail::for_items<T, Items>(valid, [&](int k) {
        if (k > 0 || prefix.present)
            items[k] = op(running, items[k]);
        running = items[k];
    });
    return running;
}

// Each item becomes the fold of the prefix and the items before itself.
template <class T, int Items, class Op>
JP_DEVICE T thread_exclusive_scan(T (&items)[Items], const Op &op, detail::Exactly<T> prefix,
                                  int valid = Items) {
    detail::for_items<T, Items>(valid, [&](int k) {
        T through = op(prefix, items[k]);
        items[k] = prefix;
        prefix = through;
    });
    return prefix;
}

} // namespace jp
