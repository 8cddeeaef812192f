#include "peer.cuh"

#include <cub/device/device_copy.cuh>
#include <cub/device/device_memcpy.cuh>

PEER(copy_batched) {
    return cub::DeviceMemcpy::Batched(c.scratch, c.bytes, c.in<const char *>(2), c.in<char *>(3),
                                      c.in<uint32_t>(1), c.data.count, c.stream);
}

#if CUB_VERSION >= 300500
PEER(copy_transposed) {
    using Extents = cuda::std::dextents<int, 2>;
    Extents extents(c.n / c.data.parameter, c.data.parameter);
    cuda::std::mdspan<const uint32_t, Extents> by_rows(c.in<uint32_t>(), extents);
    cuda::std::mdspan<uint32_t, Extents, cuda::std::layout_left> by_columns(c.out<uint32_t>(),
                                                                            extents);
    return cub::DeviceCopy::Copy(c.scratch, c.bytes, by_rows, by_columns, c.stream);
}
#endif
