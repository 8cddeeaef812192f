// How the fold of a bin becomes its result.
#pragma once

#include <jitprim/device/common/bad_data.cuh>
#include <jitprim/device/group/by_index/by_index.h>

namespace jp::detail::group {

// The operator, on each column of two packs.
struct ByColumn {
    const decltype(Args::op) &op;

    template <class P>
    JP_DEVICE P operator()(const P &a, const P &b) const {
        P both;
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            both.set(k, op(a[k], b[k]));
        return both;
    }
};

template <int N>
JP_DEVICE Pack<Acc, N> repeated(const Acc &item) {
    Pack<Acc, N> pack;
    JP_UNROLL
    for (int k = 0; k < N; k++)
        pack.set(k, item);
    return pack;
}

// What the `N` results from `at` on start from. A complex product starts from no identity, which
// would turn an infinity into a NaN.
template <int N, class A>
JP_DEVICE Maybe<Pack<Acc, N>> first_terms(const A &args, int64_t at, bool is_empty) {
    using Op = decltype(A::op);
    if constexpr (given<decltype(A::inits)>) {
        return Pack<Acc, N>(convert_pack<Acc>(args.inits.template load<N>(at)));
    } else if constexpr (given<decltype(A::init)>) {
        return repeated<N>(convert<Acc>(args.init.at(0)));
    } else if constexpr (Op::has_identity) {
        return {repeated<N>(Op::identity()), is_real<Acc> || is_empty};
    } else {
        return {};
    }
}

template <int N, class A>
JP_DEVICE void put_results(const A &args, int64_t at, const Maybe<Pack<Acc, N>> &folds,
                           bool is_required) {
    Maybe<Pack<Acc, N>> results = first_terms<N>(args, at, !folds.present);
    results.append(folds, ByColumn{args.op});
    if (results.present)
        args.out.store(at, results.value);
    else if (is_required)
        report_bad_data(args, JPI_NOTHING_TO_FOLD, at);
}

} // namespace jp::detail::group
