// What the peer's side of a family needs. Each family is built against every CUB at hand; put a
// case that an older one lacks under `#if CUB_VERSION >= ...`.
#pragma once

#include "data.h"

#include <cub/version.cuh>
#include <cuda_runtime_api.h>

#define PEER_API extern "C" __attribute__((visibility("default")))

struct Call {
    const bench_data &data;
    void *scratch; // as in CUB: when null, only set `bytes`
    size_t &bytes;
    cudaStream_t stream;
    int n; // 32 bits, for CUB's faster offsets

    template <class T>
    const T *in(int k = 0) const {
        return static_cast<const T *>(data.in[k]);
    }
    template <class T>
    T *out(int k = 0) const {
        return static_cast<T *>(data.out[k]);
    }
};

// PEER(name) { return cub::Device...(c.scratch, c.bytes, c.in<T>(), c.out<T>(), c.n, c.stream); }
#define PEER(name)                                                                                 \
    static cudaError_t run_##name(const Call &c);                                                  \
    PEER_API int peer_##name(const bench_data *data, void *scratch, size_t *bytes, void *stream) { \
        return run_##name(                                                                         \
            {*data, scratch, *bytes, static_cast<cudaStream_t>(stream), int(data->n)});            \
    }                                                                                              \
    static cudaError_t run_##name(const Call &c)
