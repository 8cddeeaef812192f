#include "peer.cuh"

#include <cub/device/device_radix_sort.cuh>

template <class T>
static cudaError_t sort_keys(const Call &c) {
    return cub::DeviceRadixSort::SortKeys(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.n, 0,
                                          8 * sizeof(T), c.stream);
}

template <class T>
static cudaError_t sort_pairs(const Call &c) {
    return cub::DeviceRadixSort::SortPairs(c.scratch, c.bytes, c.in<T>(0), c.out<T>(0),
                                           c.in<int32_t>(1), c.out<int32_t>(1), c.n, 0,
                                           8 * sizeof(T), c.stream);
}

PEER(sort_u8) {
    return sort_keys<uint8_t>(c);
}
PEER(sort_u32) {
    return sort_keys<uint32_t>(c);
}
PEER(sort_i32) {
    return sort_keys<int32_t>(c);
}
PEER(sort_f32) {
    return sort_keys<float>(c);
}
PEER(sort_u64) {
    return sort_keys<uint64_t>(c);
}
PEER(sort_i64) {
    return sort_keys<int64_t>(c);
}
PEER(sort_f64) {
    return sort_keys<double>(c);
}

PEER(sort_pairs_u32_u32) {
    return sort_pairs<uint32_t>(c);
}
PEER(sort_pairs_i32) {
    return sort_pairs<int32_t>(c);
}
PEER(sort_pairs_f32) {
    return sort_pairs<float>(c);
}
PEER(sort_pairs_i64) {
    return sort_pairs<int64_t>(c);
}
PEER(sort_pairs_f64) {
    return sort_pairs<double>(c);
}
