// Few ids are put in the order of their keys here, by counting. Many are left to a sort: a block
// lists each part.
#include <jitprim/device/group/by_key/list_ids.h>

#include <jitprim/device/group/by_key/sums.cuh>

namespace jp::detail::group {

JP_DEVICE void rank_few(const jpi_hashed &hashed, uint32_t groups) {
    const Bits *bits = static_cast<const Bits *>(hashed.key_bits);
    for (uint32_t id = (blockIdx.x * threads + threadIdx.x) / 32; id < groups;
         id += gridDim.x * threads / 32) {
        uint32_t rank = sum_as_warp(groups, [&](uint32_t other) { return bits[other] < bits[id]; });
        if (lane_index() == 0)
            hashed.order[rank] = id;
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        hashed.outcome->groups = groups;
}

JP_DEVICE void list_part(const jpi_hashed &hashed, const jpi_id_part *parts, Bits *listed_bits) {
    uint32_t part = blockIdx.x,
             before = sum_as_warp(part, [&](uint32_t k) { return parts[k].size; });
    for (uint32_t k = threadIdx.x; k < parts[part].size; k += threads) {
        uint32_t id = ((1 + part) << hashed.window_bits) + k;
        hashed.order[before + k] = id;
        listed_bits[before + k] = static_cast<const Bits *>(hashed.key_bits)[id];
    }
    if (part == gridDim.x - 1 && threadIdx.x == 0)
        hashed.outcome->groups = hashed.outcome->unsorted = before + parts[part].size;
}

JP_KERNEL(list_ids, threads) {
    const jpi_attempt *attempts = params.hashed.outcome->attempts;
    if (attempts[JPI_FEW_GROUPS].items > 0) {
        JP_FALLBACK("group_by_few");
        rank_few(params.hashed, attempts[JPI_FEW_GROUPS].parts[0].size);
    } else if (attempts[JPI_MANY_GROUPS].items > 0) {
        JP_FALLBACK("group_by_many");
        list_part(params.hashed, attempts[JPI_MANY_GROUPS].parts, params.listed_bits);
    }
}

} // namespace jp::detail::group
