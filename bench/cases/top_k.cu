#include "peer.cuh"
#include "top_k.h"

#if CUB_VERSION >= 300500

#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda_bf16.h>

// The only form that CUB has: in any order, with any of the keys that tie.
static auto loosely(cudaStream_t stream) {
    namespace ex = cuda::execution;
    return cuda::std::execution::env{cuda::stream_ref{stream},
                                     ex::require(ex::determinism::not_guaranteed,
                                                 ex::tie_break::unspecified,
                                                 ex::output_ordering::unsorted)};
}

PEER(top_k_u32) {
    return cub::DeviceTopK::MaxKeys(c.scratch, c.bytes, c.in<uint32_t>(), c.out<uint32_t>(), c.n,
                                    int(whole_k(c.data.parameter, c.n)), loosely(c.stream));
}

template <class T>
static auto rows_of(T *items, int64_t length) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(items), length);
}

template <int K, int Longest, class T>
static cudaError_t by_rows(const Call &c, size_t &bytes, const T *in, T *out, int64_t rows,
                           int64_t length) {
    return cub::DeviceBatchedTopK::MaxKeys(
        c.scratch, bytes, rows_of(in, length), rows_of(out, K),
        cuda::args::immediate{length, cuda::args::bounds<1, Longest>()}, cuda::args::constant<K>{},
        cuda::args::immediate{rows}, loosely(c.stream));
}

// DeviceBatchedTopK takes only rows that fit a block, so it runs on chunks and then on their
// winners.
PEER(top_k_bf16_50_of_128000) {
    using T = __nv_bfloat16;
    size_t own_bytes = 1 << 16;
    int64_t rows = logits_rows(c.n), chunks = logits_chunks(c.n);
    if (!c.scratch) {
        c.bytes = own_bytes + rows * chunks * LOGITS_K * sizeof(T);
        return cudaSuccess;
    }
    T *winners = reinterpret_cast<T *>(static_cast<char *>(c.scratch) + own_bytes);
    if (cudaError_t error = by_rows<LOGITS_K, LOGITS_CHUNK>(c, own_bytes, c.in<T>(), winners,
                                                            rows * chunks, LOGITS_CHUNK))
        return error;
    return by_rows<LOGITS_K, LOGITS_CHUNKS * LOGITS_K>(c, own_bytes, winners, c.out<T>(), rows,
                                                       chunks * LOGITS_K);
}

PEER(top_k_f32_8_of_256) {
    return by_rows<EXPERTS_K, EXPERTS>(c, c.bytes, c.in<float>(), c.out<float>(), c.n / EXPERTS,
                                       EXPERTS);
}

#endif
