#include "peer.cuh"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

template <class T>
static cudaError_t sum(const Call &c) {
    return cub::DeviceReduce::Sum(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.n, c.stream);
}

template <class T>
static cudaError_t argmin(const Call &c) {
    return cub::DeviceReduce::ArgMin(c.scratch, c.bytes, c.in<T>(), c.out<T>(0), c.out<int64_t>(1),
                                     c.n, c.stream);
}

PEER(reduce_i8) {
    return sum<int8_t>(c);
}
PEER(reduce_u32) {
    return sum<uint32_t>(c);
}
PEER(reduce_u64) {
    return sum<uint64_t>(c);
}
PEER(argmin_u32) {
    return argmin<uint32_t>(c);
}
PEER(argmin_u8) {
    return argmin<uint8_t>(c);
}

struct Multiply {
    __device__ uint32_t operator()(thrust::tuple<uint32_t, uint32_t> pair) const {
        return thrust::get<0>(pair) * thrust::get<1>(pair);
    }
};

PEER(reduce_u32_dot) {
    auto pairs = thrust::make_zip_iterator(c.in<uint32_t>(0), c.in<uint32_t>(1));
    return cub::DeviceReduce::TransformReduce(c.scratch, c.bytes, pairs, c.out<uint32_t>(), c.n,
                                              cuda::std::plus<>{}, Multiply{}, 0U, c.stream);
}

struct Range {
    uint32_t least, greatest;
};

struct RangeOf {
    __device__ Range operator()(uint32_t x) const { return {x, x}; }
};

struct Widen {
    __device__ Range operator()(Range a, Range b) const {
        return {min(a.least, b.least), max(a.greatest, b.greatest)};
    }
};

PEER(min_max_u32) {
    return cub::DeviceReduce::TransformReduce(c.scratch, c.bytes, c.in<uint32_t>(), c.out<Range>(),
                                              c.n, Widen{}, RangeOf{}, Range{~0U, 0}, c.stream);
}
