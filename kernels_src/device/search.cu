// jp_search for queries in any order. With `splitting` it serves search_sorted.cu instead: it
// answers every query whose number is a multiple of `spacing`, and the last, into `splits`.
#include <jitprim/device/queries.cuh>

namespace jp::detail {

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_search(const __grid_constant__ Args args, int64_t key_bound, int64_t query_bound,
                   int tree_levels, int64_t spacing, Index *splits) {
    if (splitting)
        let_next_grid_start();
    int64_t query_count = item_count(args.query_count_device, query_bound);
    int64_t end = splitting && query_count ? divide_up(query_count, spacing) + 1 : query_count;
    int64_t first = int64_t(blockIdx.x) * (threads * items), step = gridDim.x * (threads * items);
    if (first >= end)
        return;

    Pack<Key, items> next;
    auto load_from = [&](int64_t j) {
        JP_UNROLL
        for (int k = 0; k < items; k++, j += threads)
            next.set(k, args.queries.at(lesser(splitting ? j * spacing : j, query_count - 1)));
    };
    first += threadIdx.x;
    load_from(first);

    auto key_at = [&](Index i) -> Key { return args.keys.at(i); };
    SearchTree<Key, Index> tree(dynamic_shared(), tree_levels,
                                Index(item_count(args.n_device, key_bound)), key_at);
    __syncthreads();

    JP_NO_UNROLL
    for (; first < end; first += step) {
        Pack<Key, items> queries = next;
        if (first + step < end)
            load_from(first + step);
        Index found[items];
        tree.search(found, key_at, precedes(args, queries));
        JP_UNROLL
        for (int k = 0; k < items; k++) {
            int64_t j = first + k * threads;
            if (j < end && splitting)
                splits[j] = found[k];
            else if (j < end)
                args.indices.put(j, found[k]);
        }
    }
}

} // namespace jp::detail
