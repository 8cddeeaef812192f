// What the kernels of jp_adjacent_difference share.
#pragma once

#include <jitprim/device/transform/difference.h>

namespace jp::detail::transform {

using In = decltype(Args::in)::Item;
using Out = decltype(Args::out)::Item;
constexpr int tile_items = threads * loads * pack;

template <class Op, class T, class D = Difference>
JP_DEVICE Out difference(const Op &op, const T &item, const T &neighbour) {
    if constexpr (given<Op>)
        return convert<Out>(op(item, neighbour));
    else
        return Out(D(Wrapping<D>(convert<D>(item)) - Wrapping<D>(convert<D>(neighbour))));
}

} // namespace jp::detail::transform
