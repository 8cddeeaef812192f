// An operator as a Fold, which fold.cuh describes.
#pragma once

#include <jitprim/device/packs.cuh>

namespace jp::detail {

// It takes items that convert to T.
template <class T, class Op>
struct FoldWith {
    using Partial = T;
    static constexpr bool commutative = Op::commutative;

    const Op &op;

    JP_DEVICE T operator()(const T &a, const T &b) const { return op(a, b); }

    template <int N>
    struct Running {
        Maybe<T> so_far;

        template <class P>
        JP_DEVICE void add(const FoldWith &fold, const P &items, int64_t) {
            so_far.append(fold_pack<T>(items, fold.op), fold.op);
        }

        JP_DEVICE const Maybe<T> &result(const FoldWith &) const { return so_far; }
    };
};

// What merges the results of any Fold. A warp has faster ways for an operator that it knows.
template <class Fold>
JP_DEVICE const Fold &merger(const Fold &fold) {
    return fold;
}

template <class T, class Functor>
JP_DEVICE Functor merger(const FoldWith<T, Builtin<Functor, T>> &) {
    return {};
}

} // namespace jp::detail
