// A thread has one key.
#include <jitprim/device/group/join/join_hash.h>

#include <jitprim/device/group/key_hash.cuh>

namespace jp::detail::group {

JP_KERNEL(join_hash, threads) {
    int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x;
    if (i < item_count(args.n_right_device, params.bound))
        static_cast<Bits *>(params.hashes)[i] = hash_of(KeyOrder{args}.bits(args.right.at(i)));
}

} // namespace jp::detail::group
