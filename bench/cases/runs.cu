#include "peer.cuh"

#include <algorithm>
#include <cub/device/device_copy.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

struct Words3 {
    uint32_t w[3];

    __host__ __device__ bool operator==(const Words3 &b) const {
        return w[0] == b.w[0] && w[1] == b.w[1] && w[2] == b.w[2];
    }
};

template <class Key>
static cudaError_t unique(const Call &c) {
    return cub::DeviceSelect::Unique(c.scratch, c.bytes, c.in<Key>(), c.out<Key>(), c.out<int>(1),
                                     c.n, c.stream);
}

PEER(unique_u16) {
    return unique<uint16_t>(c);
}
PEER(unique_u32) {
    return unique<uint32_t>(c);
}
PEER(unique_12_bytes) {
    return unique<Words3>(c);
}
PEER(unique_u128) {
    return unique<__uint128_t>(c);
}

template <class Key>
static cudaError_t encode(const Call &c) {
    return cub::DeviceRunLengthEncode::Encode(c.scratch, c.bytes, c.in<Key>(), c.out<Key>(),
                                              c.out<int>(2), c.out<int>(1), c.n, c.stream);
}

PEER(run_length_encode_u16) {
    return encode<uint16_t>(c);
}
PEER(run_length_encode_u32) {
    return encode<uint32_t>(c);
}
PEER(run_length_encode_u128) {
    return encode<__uint128_t>(c);
}

template <class Key>
static cudaError_t sum_by_key(const Call &c) {
    return cub::DeviceReduce::ReduceByKey(c.scratch, c.bytes, c.in<Key>(), c.out<Key>(),
                                          c.in<float>(1), c.out<float>(2), c.out<int>(1),
                                          cuda::std::plus<>{}, c.n, c.stream);
}

PEER(reduce_by_key_u16_f32) {
    return sum_by_key<uint16_t>(c);
}
PEER(reduce_by_key_u32_f32) {
    return sum_by_key<uint32_t>(c);
}
PEER(reduce_by_key_12_bytes_f32) {
    return sum_by_key<Words3>(c);
}

struct Constant {
    uint32_t key;

    __host__ __device__ uint32_t operator()(int) const { return key; }
};

struct Repeat {
    __host__ __device__ auto operator()(uint32_t key) const {
        return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Constant{key});
    }
};

struct Locate {
    uint32_t *out;

    __host__ __device__ uint32_t *operator()(int start) const { return out + start; }
};

// CUB has no decode for a whole device. This sums the lengths, and copies a constant for each run.
PEER(run_length_decode_u32) {
    const int runs = int(c.data.count), *lengths = c.in<int>(1);
    const size_t starts_bytes = (runs * sizeof(int) / 256 + 1) * 256;
    int *starts = static_cast<int *>(c.scratch);
    void *rest = c.scratch ? static_cast<char *>(c.scratch) + starts_bytes : nullptr;
    size_t scan_bytes = c.bytes - starts_bytes, copy_bytes = scan_bytes;
    cudaError_t error =
        cub::DeviceScan::ExclusiveSum(rest, scan_bytes, lengths, starts, runs, c.stream);
    if (error == cudaSuccess)
        error = cub::DeviceCopy::Batched(
            rest, copy_bytes, thrust::make_transform_iterator(c.in<uint32_t>(), Repeat{}),
            thrust::make_transform_iterator(starts, Locate{c.out<uint32_t>()}), lengths, runs,
            c.stream);
    c.bytes = starts_bytes + std::max(scan_bytes, copy_bytes);
    return error;
}
