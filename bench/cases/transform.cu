#include "peer.cuh"

#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_transform.cuh>

struct AddOne {
    __device__ uint32_t operator()(uint32_t x) const { return x + 1; }
};

// Lets CUB load by bulk copies, its fastest way.
template <>
struct cuda::proclaims_copyable_arguments<AddOne> : cuda::std::true_type {};

PEER(transform_u32) {
    if (!c.scratch)
        return cudaSuccess;
    return cub::DeviceTransform::Transform(c.in<uint32_t>(), c.out<uint32_t>(), c.n, AddOne{},
                                           c.stream);
}

PEER(adjacent_difference_u32) {
    return cub::DeviceAdjacentDifference::SubtractLeftCopy(c.scratch, c.bytes, c.in<uint32_t>(),
                                                           c.out<uint32_t>(), c.n,
                                                           cuda::std::minus<>{}, c.stream);
}
