#include "peer.cuh"

#include <cub/device/device_segmented_sort.cuh>

PEER(segmented_keys) {
    return cub::DeviceSegmentedSort::SortKeys(c.scratch, c.bytes, c.in<uint32_t>(1),
                                              c.out<uint32_t>(), c.n, c.data.count, c.in<int>(),
                                              c.in<int>() + 1, c.stream);
}

PEER(segmented_pairs) {
    return cub::DeviceSegmentedSort::StableSortPairs(
        c.scratch, c.bytes, c.in<uint32_t>(1), c.out<uint32_t>(), c.in<uint32_t>(2),
        c.out<uint32_t>(1), c.n, c.data.count, c.in<int>(), c.in<int>() + 1, c.stream);
}
