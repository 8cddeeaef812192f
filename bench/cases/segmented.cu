#include "peer.cuh"

#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

PEER(segmented_sum) {
    return cub::DeviceSegmentedReduce::Sum(c.scratch, c.bytes, c.in<uint32_t>(), c.out<uint32_t>(),
                                           c.data.count, c.in<int>(1), c.in<int>(1) + 1, c.stream);
}

PEER(segmented_argmin) {
    return cub::DeviceSegmentedReduce::ArgMin(c.scratch, c.bytes, c.in<float>(),
                                              c.out<cub::KeyValuePair<int, float>>(), c.data.count,
                                              c.in<int>(1), c.in<int>(1) + 1, c.stream);
}

PEER(scan_by_key_u32_f32) {
    return cub::DeviceScan::InclusiveSumByKey(c.scratch, c.bytes, c.in<uint32_t>(1), c.in<float>(),
                                              c.out<float>(), c.n, cuda::std::equal_to<>{},
                                              c.stream);
}

#if CUB_VERSION >= 300300
#include <cub/device/device_segmented_scan.cuh>

PEER(segmented_scan) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedSum(
        c.scratch, c.bytes, c.in<uint32_t>(), c.out<uint32_t>(), c.in<int>(1), c.in<int>(1) + 1,
        c.data.count, c.stream);
}
#endif
