// An item that was not kept has all ones for an id, and gets -1.
#include <jitprim/device/group/by_key/number_items.h>

namespace jp::detail::group {

template <class Id>
JP_DEVICE void number(const Args &args, const Id *ids, int64_t n, const uint32_t *groups_by_id) {
    constexpr int batch = 8;
    for (int64_t first = int64_t(blockIdx.x) * threads * batch + threadIdx.x; first < n;
         first += int64_t(gridDim.x) * threads * batch) {
        int groups[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++) {
            Id id = ids[lesser(first + k * threads, n - 1)];
            groups[k] = id == Id(-1) ? -1 : int(groups_by_id[id]);
        }
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            if (first + k * threads < n)
                args.groups.put(first + k * threads, groups[k]);
    }
}

JP_KERNEL(number_items, threads) {
    const jpi_hashed &hashed = params.hashed;
    number(args, static_cast<const uint16_t *>(hashed.ids),
           hashed.outcome->attempts[JPI_FEW_GROUPS].items, params.groups_by_id);
    number(args, static_cast<const uint32_t *>(hashed.ids),
           hashed.outcome->attempts[JPI_MANY_GROUPS].items,
           params.groups_by_id + (1 << hashed.window_bits));
}

} // namespace jp::detail::group
