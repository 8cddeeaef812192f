// The installed cooperative primitives in an nvcc project. Without a GPU it exits with 77.
#include <jitprim/block/load_store.cuh>
#include <jitprim/block/merge_sort.cuh>
#include <jitprim/block/reduce.cuh>
#include <jitprim/block/scan.cuh>
#include <jitprim/jitprim.h>
#include <jitprim/thread/order.cuh>

#include <cstdio>

constexpr int threads = 64, items_each = 3, count = 100;

// Sorts the numbers, replaces them with their running sums, and appends the greatest of those.
__global__ void sort_and_sum(int *numbers) {
    __shared__ jp::BlockMergeSortStorage<int, threads, items_each> sort;
    __shared__ jp::BlockScanStorage<int, threads> scan;
    __shared__ jp::BlockReduceStorage<int, threads> reduce;
    int items[items_each] = {};
    jp::block_load<threads>(numbers, items, count);
    jp::block_merge_sort(sort, items, jp::Less{}, count);
    auto add = [](int a, int b) { return a + b; };
    jp::block_inclusive_scan(scan, items, add, count);
    jp::block_store<threads>(numbers, items, count);
    int greatest = jp::block_reduce(reduce, items, jp::Max{}, count);
    if (threadIdx.x == 0)
        numbers[count] = greatest;
}

int main() {
    int *numbers;
    if (cudaMallocManaged(&numbers, (count + 1) * sizeof *numbers) != cudaSuccess)
        return 77;
    for (int i = 0; i < count; i++)
        numbers[i] = count - i;
    sort_and_sum<<<1, threads>>>(numbers);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    std::printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[count - 1], numbers[count]);
}
