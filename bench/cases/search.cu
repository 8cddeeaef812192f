#include "peer.cuh"

#if CUB_VERSION >= 300500
#include <cub/device/device_find.cuh>

PEER(search_u32) {
    return cub::DeviceFind::LowerBound(c.scratch, c.bytes, c.in<uint32_t>(0), int(c.data.count),
                                       c.in<uint32_t>(1), c.n, c.out<int32_t>(),
                                       cuda::std::less<>{}, c.stream);
}

PEER(search_u32_sorted) {
    return cub::DeviceFind::LowerBoundSortedValues(c.scratch, c.bytes, c.in<uint32_t>(0),
                                                   int(c.data.count), c.in<uint32_t>(1), c.n,
                                                   c.out<int32_t>(), cuda::std::less<>{}, c.stream);
}

struct IsZero {
    __device__ bool operator()(uint32_t x) const { return x == 0; }
};

PEER(find_u32) {
    return cub::DeviceFind::FindIf(c.scratch, c.bytes, c.in<uint32_t>(), c.out<int32_t>(), IsZero{},
                                   c.n, c.stream);
}
#endif
