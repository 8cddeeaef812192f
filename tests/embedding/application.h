/* What tests need that use the CUDA runtime API, as an application around the library does. */
#ifndef EMBEDDING_APPLICATION_H
#define EMBEDDING_APPLICATION_H

#include "six.h"
#include "support/test.h"

#include <cuda_runtime_api.h>

#define CUDA(call) expect_cuda(HERE, call)
static inline void expect_cuda(Place place, cudaError_t error) {
    if (error != cudaSuccess)
        fail_at(place, "%s", cudaGetErrorName(error));
}

enum {
    N = 1000003,     /* many tiles */
    SLOW = 100000000 /* clock cycles, which is far longer than a few calls take to queue */
};

/* Ones, the first of which takes `*cycles` to make. */
#define SLOW_ONES(cycles)                                                                          \
    JP_COMPUTED(                                                                                   \
        JP_U32,                                                                                    \
        JP_CODE("{ for (auto t = clock64(); i == 0 && clock64() - t < cycles;) {} return 1; }",    \
                JP_SCALAR("cycles", JP_I64, cycles)))

/* Writes 1, 2, ... n with a scan, whose blocks all wait in the queue's state for the first. */
static inline jp_status count_up(jp_queue *queue, uint32_t *d_out, int64_t n, int64_t cycles) {
    return jp_scan(queue, JP_ARGS(scan, .in = SLOW_ONES(&cycles), .out = JP_ARRAY(JP_U32, d_out),
                                  .n = n, .op = JP_SUM));
}

/* Writes the same with a sort, which needs scratch. The keys come as n, ... 2, 1. */
#define SORT_UP(d_out, count)                                                                      \
    JP_ARGS(sort, .keys = JP_COMPUTED(JP_U32, JP_CODE("n - i", JP_SCALAR("n", JP_I64, &(count)))), \
            .keys_out = JP_ARRAY(JP_U32, d_out), .n = (count))

/* Waits for all streams first. */
static inline void expect_counted_up(const uint32_t *d_items, int64_t n) {
    uint32_t *expected = blank_host(JP_U32, n);
    for (int64_t i = 0; i < n; i++)
        expected[i] = (uint32_t)i + 1;
    CUDA(cudaDeviceSynchronize());
    EXPECT_ITEMS(JP_U32, d_items, expected, n);
}

/* Blank items that any stream may use at once. */
static inline uint32_t *ready_items(int64_t n) {
    uint32_t *d_items = blank_device(JP_U32, n);
    OK(jp_wait(test_queue()));
    return d_items;
}

#endif
