// jp_reduce. The prelude gives Args {n_device, in, out, init, op}, Acc, pack, loads and threads.
#include <jitprim/device/fold.cuh>

namespace jp::detail {

struct Reduction {
    using Partial = Acc;
    static constexpr bool commutative = decltype(Args::op)::commutative;

    const decltype(Args::op) &op;

    JP_DEVICE Acc operator()(const Acc &a, const Acc &b) const { return op(a, b); }

    template <int N>
    struct Running {
        Maybe<Acc> so_far;

        template <class P>
        JP_DEVICE void add(const Reduction &fold, const P &items, int64_t) {
            so_far.append(fold_pack<Acc>(items, fold.op), fold.op);
        }

        JP_DEVICE const Maybe<Acc> &result(const Reduction &) const { return so_far; }
    };
};

template <class Functor, class T>
JP_DEVICE Functor merger(const Builtin<Functor, T> &) {
    return {};
}

JP_DEVICE auto merger(const Reduction &fold) {
    return merger(fold.op);
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_reduce(const __grid_constant__ Args args, int64_t bound, uint64_t *state) {
    int64_t n = item_count(args.n_device, bound);
    FoldEngine<Reduction, pack, loads, threads>::run(
        {args.op}, args.in, n, state, [&](const Maybe<Acc> &of_items) {
            Maybe<Acc> result = initial_value<Acc>(args.init);
            result.append(of_items, args.op);
            result = or_identity(result, args.op);
            if (result.present)
                args.out.put(0, result.value);
        });
}

} // namespace jp::detail
