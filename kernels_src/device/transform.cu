// jp_transform. The prelude gives Args {n_device, in, out, where}, pack, loads and threads.
#include <jitprim/device/packs.cuh>

namespace jp::detail {

template <class Out, class Where, class P>
JP_DEVICE void store_where(const Out &out, const Where &where, const P &items, int64_t i) {
    if constexpr (given<Where>) {
        uint32_t holds = where.test(items, i);
        if (holds != (1u << P::size) - 1) {
            JP_UNROLL
            for (int k = 0; k < P::size; k++)
                if (holds >> k & 1)
                    out.put(i + k, items[k]);
            return;
        }
    }
    out.store(i, items);
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_transform(const __grid_constant__ Args args, int64_t bound) {
    for_tile<pack, loads, threads>(
        args.in, item_count(args.n_device, bound),
        [&](const auto &items, int64_t i) { store_where(args.out, args.where, items, i); });
}

} // namespace jp::detail
