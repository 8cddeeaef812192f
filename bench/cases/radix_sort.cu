#include "peer.cuh"

#include <cub/device/device_radix_sort.cuh>

template <class T>
static cudaError_t sort_keys(const Call &c) {
    return cub::DeviceRadixSort::SortKeys(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.n, 0,
                                          8 * sizeof(T), c.stream);
}

PEER(sort_u8) {
    return sort_keys<uint8_t>(c);
}
PEER(sort_u32) {
    return sort_keys<uint32_t>(c);
}
PEER(sort_f32) {
    return sort_keys<float>(c);
}
PEER(sort_u64) {
    return sort_keys<uint64_t>(c);
}

PEER(sort_pairs_u32_u32) {
    return cub::DeviceRadixSort::SortPairs(c.scratch, c.bytes, c.in<uint32_t>(0),
                                           c.out<uint32_t>(0), c.in<uint32_t>(1),
                                           c.out<uint32_t>(1), c.n, 0, 32, c.stream);
}
