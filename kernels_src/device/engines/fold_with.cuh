// An operator as a Fold, which fold.cuh describes, and how its result is written.
#pragma once

#include <jitprim/device/common/packs.cuh>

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

// A view from one of its items on.
template <class View>
struct ViewFrom {
    using Item = typename View::Item;

    const View &view;
    int64_t first;

    JP_DEVICE decltype(auto) at(int64_t i) const { return view.at(first + i); }
};

// The view whose item 0 is the initial value of segment `s`, or None.
template <class A>
JP_DEVICE decltype(auto) init_of(const A &args, int64_t s) {
    if constexpr (given<decltype(A::inits)>)
        return ViewFrom<decltype(A::inits)>{args.inits, s};
    else
        return (args.init);
}

// Writes a fold after the initial value, or the identity if there is neither. It says whether there
// was anything to write.
template <class Out, class Init, class T, class Op>
JP_DEVICE bool put_fold(const Out &out, int64_t i, const Init &init, const Maybe<T> &of_items,
                        const Op &op) {
    Maybe<T> result = initial_value<T>(init);
    result.append(of_items, op);
    result = or_identity(result, op);
    if (result.present)
        out.put(i, result.value);
    return result.present;
}

} // namespace jp::detail
