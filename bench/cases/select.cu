#include "peer.cuh"

#include <cub/device/device_partition.cuh>
#include <cub/device/device_select.cuh>

struct Words3 {
    uint32_t w[3];
};

struct IsOdd {
    template <class T>
    __device__ bool operator()(T x) const {
        return x & 1;
    }
    __device__ bool operator()(Words3 x) const { return x.w[0] & 1; }
};

template <uint32_t Limit>
struct IsBelow {
    __device__ bool operator()(uint32_t x) const { return x < Limit; }
};

template <class T>
static cudaError_t keep_odd(const Call &c) {
    return cub::DeviceSelect::If(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.out<int>(1), c.n,
                                 IsOdd{}, c.stream);
}

PEER(select_u8) {
    return keep_odd<uint8_t>(c);
}
PEER(select_u16) {
    return keep_odd<uint16_t>(c);
}
PEER(select_u32) {
    return keep_odd<uint32_t>(c);
}
PEER(select_12_bytes) {
    return keep_odd<Words3>(c);
}
PEER(select_u128) {
    return keep_odd<__uint128_t>(c);
}
PEER(select_u32_counted) {
    return keep_odd<uint32_t>({c.data, c.scratch, c.bytes, c.stream, int(c.data.count)});
}
PEER(select_u32_flagged) {
    return cub::DeviceSelect::Flagged(c.scratch, c.bytes, c.in<uint32_t>(), c.in<uint8_t>(1),
                                      c.out<uint32_t>(), c.out<int>(1), c.n, c.stream);
}

template <class T>
static cudaError_t split_odd(const Call &c) {
    return cub::DevicePartition::If(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.out<int>(1), c.n,
                                    IsOdd{}, c.stream);
}

PEER(partition_u16) {
    return split_odd<uint16_t>(c);
}
PEER(partition_u32) {
    return split_odd<uint32_t>(c);
}
PEER(partition_12_bytes) {
    return split_odd<Words3>(c);
}
PEER(partition_u128) {
    return split_odd<__uint128_t>(c);
}
PEER(partition3_u32) {
    return cub::DevicePartition::If(c.scratch, c.bytes, c.in<uint32_t>(), c.out<uint32_t>(0),
                                    c.out<uint32_t>(1), c.out<uint32_t>(2), c.out<int>(3), c.n,
                                    IsBelow<0x40000000>{}, IsBelow<0xC0000000>{}, c.stream);
}
