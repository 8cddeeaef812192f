// An index outside the bins becomes all ones, which sorts last.
#include <jitprim/device/group/by_index/narrow_indices.h>

#include <jitprim/device/common/packs.cuh>
#include <jitprim/device/group/by_index/indices.cuh>

namespace jp::detail::group {

JP_PRECONDITIONS() {
    JP_REQUIRE(uint64_t(params.bins) < Word(-1));
    JP_REQUIRE(int64_t(gridDim.x) * threads * loads * pack > params.bound);
}

JP_KERNEL(narrow_indices, threads) {
    IndexCheck<decltype(Args::indices)::Item> check(item_count(args.bins_device, params.bins),
                                                    params.drop_outside);
    auto narrow = [&]<class Indices>(const Indices &indices, int64_t i) {
        Pack<Word, Indices::size> keys;
        JP_UNROLL
        for (int k = 0; k < Indices::size; k++)
            keys.set(k, check.passes(indices[k]) ? Word(indices[k]) : Word(-1));
        check.note<Indices::size>(indices);
        store_pack<true>(params.keys + i, keys);
    };
    for_tile<pack, loads, threads>(args.indices, item_count(args.n_device, params.bound), narrow);
    check.report(args);
}

} // namespace jp::detail::group
