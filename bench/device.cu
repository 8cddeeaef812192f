#include "device.h"

#include <algorithm>
#include <cstdio>
#include <cuda.h>
#include <dlfcn.h>

namespace {

using Word = unsigned long long;
constexpr int blocks = 2048, threads = 256;

cudaStream_t stream;
cudaEvent_t starts[DEVICE_MAX_RUNS], stops[DEVICE_MAX_RUNS];
Word *flush_memory;
size_t flush_bytes;
Word *answer;
CUfunction nothing_function;
decltype(&cuLaunchKernel) launch_kernel;

void check(cudaError_t error) {
    if (error != cudaSuccess)
        bench_fail("CUDA: %s", cudaGetErrorString(error));
}

__global__ void nothing() {}

template <class Unit>
__global__ void find_difference(const Unit *a, const Unit *b, size_t count, Word *first_byte) {
    for (size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        if (a[i] != b[i]) {
            atomicMin(first_byte, i * sizeof(Unit));
            return;
        }
}

__global__ void sum_hashes(const uint8_t *items, size_t count, size_t item_bytes, Word *total) {
    Word sum = 0;
    for (size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
        Word hash = 1;
        for (size_t k = 0; k < item_bytes; k++) {
            hash = (hash + items[i * item_bytes + k]) * 0x9E3779B97F4A7C15;
            hash ^= hash >> 29;
        }
        sum += hash;
    }
    atomicAdd(total, sum);
}

Word fetch_answer() {
    Word value;
    check(cudaGetLastError());
    check(cudaMemcpyAsync(&value, answer, sizeof value, cudaMemcpyDeviceToHost, stream));
    device_wait();
    return value;
}

} // namespace

void device_open(char *name, size_t name_size) {
    cudaDeviceProp properties;
    check(cudaSetDevice(0));
    check(cudaGetDeviceProperties(&properties, 0));
    snprintf(name, name_size, "%s", properties.name);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    flush_bytes = 3 * size_t(properties.l2CacheSize);
    check(cudaMalloc(&flush_memory, flush_bytes));
    device_fill(flush_memory, 0, flush_bytes);
    check(cudaMalloc(&answer, sizeof *answer));

    check(cudaGetFuncBySymbol(&nothing_function, reinterpret_cast<const void *>(nothing)));
    launch_kernel = reinterpret_cast<decltype(launch_kernel)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
    if (!launch_kernel)
        bench_fail("the driver has no cuLaunchKernel");
}

void *device_stream() {
    return stream;
}

void device_wait() {
    check(cudaStreamSynchronize(stream));
}

const char *device_error_text(int error) {
    return cudaGetErrorString(cudaError_t(error));
}

void *device_allocate(size_t *bytes) {
    size_t available, total;
    check(cudaMemGetInfo(&available, &total));
    *bytes = std::min(*bytes, available / 4 * 3);
    void *memory;
    check(cudaMalloc(&memory, *bytes));
    return memory;
}

void device_fill(void *memory, int byte, size_t bytes) {
    check(cudaMemsetAsync(memory, byte, bytes, stream));
}

void device_copy(void *to, const void *from, size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream));
}

int64_t device_first_difference(const void *a, const void *b, int64_t count, size_t item_bytes) {
    const size_t bytes = count * item_bytes;
    device_fill(answer, 0xFF, sizeof *answer);
    if ((uintptr_t(a) | uintptr_t(b) | item_bytes) % 4 == 0)
        find_difference<<<blocks, threads, 0, stream>>>(
            static_cast<const uint32_t *>(a), static_cast<const uint32_t *>(b), bytes / 4, answer);
    else
        find_difference<<<blocks, threads, 0, stream>>>(
            static_cast<const uint8_t *>(a), static_cast<const uint8_t *>(b), bytes, answer);
    const Word first_byte = fetch_answer();
    return first_byte < bytes ? int64_t(first_byte / item_bytes) : -1;
}

uint64_t device_hash_unordered(const void *items, int64_t count, size_t item_bytes) {
    device_fill(answer, 0, sizeof *answer);
    sum_hashes<<<blocks, threads, 0, stream>>>(static_cast<const uint8_t *>(items), count,
                                               item_bytes, answer);
    return fetch_answer();
}

void device_start_run(int run) {
    if (!starts[run]) {
        check(cudaEventCreate(&starts[run]));
        check(cudaEventCreate(&stops[run]));
    }
    // Reading zeros leaves L2 clean. After a fill, the run would pay for writing that back.
    const size_t half = flush_bytes / 2 / sizeof(Word);
    find_difference<<<blocks, threads, 0, stream>>>(flush_memory, flush_memory + half, half,
                                                    answer);
    check(cudaEventRecord(starts[run], stream));
}

void device_stop_run(int run) {
    check(cudaEventRecord(stops[run], stream));
}

double device_run_microseconds(int run) {
    float milliseconds;
    check(cudaEventSynchronize(stops[run]));
    check(cudaEventElapsedTime(&milliseconds, starts[run], stops[run]));
    return 1000.0 * milliseconds;
}

void device_bare_launch() {
    if (launch_kernel(nothing_function, 1, 1, 1, threads, 1, 1, 0, stream, nullptr, nullptr))
        bench_fail("a bare launch failed");
}
