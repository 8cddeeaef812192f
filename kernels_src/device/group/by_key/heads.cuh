// A warp's share of the sorted keys; see heads.h.
#pragma once

#include <jitprim/device/group/by_key/heads.h>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::group {

struct Share {
    uint32_t warp = uniform(blockIdx.x * (threads / 32) + warp_index());
    int64_t begin, end;

    JP_DEVICE explicit Share(int64_t n) {
        int64_t steps = divide_up<int64_t>(n, JPI_HEADS_STEP_KEYS);
        int64_t each = divide_up<int64_t>(steps, gridDim.x * (threads / 32)) * JPI_HEADS_STEP_KEYS;
        begin = warp * each;
        end = lesser(begin + each, n);
    }
};

} // namespace jp::detail::group
