#include "peer.cuh"

#include <cub/device/device_scan.cuh>

template <class T>
static cudaError_t sum(const Call &c) {
    return cub::DeviceScan::InclusiveSum(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.n, c.stream);
}

PEER(scan_u8) {
    return sum<uint8_t>(c);
}
PEER(scan_u32) {
    return sum<uint32_t>(c);
}
PEER(scan_f32) {
    return sum<float>(c);
}
PEER(scan_u64) {
    return sum<uint64_t>(c);
}

struct Affine {
    float m, c;
};

struct Compose {
    __device__ Affine operator()(Affine a, Affine b) const { return {a.m * b.m, a.c * b.m + b.c}; }
};

PEER(scan_affine) {
    return cub::DeviceScan::InclusiveScan(c.scratch, c.bytes, c.in<Affine>(), c.out<Affine>(),
                                          Compose{}, c.n, c.stream);
}
