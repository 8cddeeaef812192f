#include "peer.cuh"

#include <cub/device/device_histogram.cuh>

template <class T, class Level>
static cudaError_t even(const Call &c, Level upper) {
    return cub::DeviceHistogram::HistogramEven(c.scratch, c.bytes, c.in<T>(), c.out<uint32_t>(),
                                               int(c.data.parameter) + 1, Level(0), upper, c.n,
                                               c.stream);
}

PEER(histogram_u8) {
    return even<uint8_t>(c, 256);
}
PEER(histogram_f32) {
    return even<float>(c, 1.0f);
}
PEER(histogram_i32_100) {
    return even<int32_t>(c, 1000000);
}

PEER(histogram_f32_256_edges) {
    return cub::DeviceHistogram::HistogramRange(c.scratch, c.bytes, c.in<float>(0),
                                                c.out<uint32_t>(), int(c.data.parameter) + 1,
                                                c.in<float>(1), c.n, c.stream);
}

PEER(histogram_u8_rgba) {
    uint32_t *counts[] = {c.out<uint32_t>(0), c.out<uint32_t>(1), c.out<uint32_t>(2)};
#if CUB_VERSION >= 300100
    return cub::DeviceHistogram::MultiHistogramEven<4, 3>(
        c.scratch, c.bytes, c.in<uint8_t>(), cuda::std::to_array(counts),
        cuda::std::array{257, 257, 257}, cuda::std::array{0, 0, 0}, cuda::std::array{256, 256, 256},
        c.n / 4, c.stream);
#else
    const int levels[] = {257, 257, 257}, lower[] = {0, 0, 0}, upper[] = {256, 256, 256};
    return cub::DeviceHistogram::MultiHistogramEven<4, 3>(
        c.scratch, c.bytes, c.in<uint8_t>(), counts, levels, lower, upper, c.n / 4, c.stream);
#endif
}
