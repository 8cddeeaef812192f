// The kernels of block.c around CUB's block primitives. Each method of a fold meets its like.
#include "peer.cuh"

#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace {

constexpr int THREADS = 256, ITEMS = 8, TILE = THREADS * ITEMS, ROUNDS = 32;

struct Affine {
    uint32_t m, c;
};

struct Compose {
    __device__ Affine operator()(Affine a, Affine b) const { return {a.m * b.m, a.c * b.m + b.c}; }
};

using Plus = cuda::std::plus<>;

__device__ uint32_t stir(uint32_t x, int round) {
    return x ^ round;
}
__device__ float stir(float x, int round) {
    return __int_as_float((__float_as_int(x) ^ round << 21) & 0x600000 | 0x40800000);
}
__device__ Affine stir(Affine x, int round) {
    return {x.m, x.c ^ round};
}

template <class T>
struct Tile {
    T items[ITEMS];
    T *out, *second_out;
    int first, n, rounds;

    __device__ void store(T *to, const T *from) const {
        for (int k = 0; k < ITEMS; k++)
            if (first + k * THREADS < n)
                to[first + k * THREADS] = from[k];
    }
};

template <class T, void Body(Tile<T> &)>
__global__ void __launch_bounds__(THREADS) run(const T *in, T *out, T *second, int n, int rounds) {
    Tile<T> tile = {{}, out, second, int(blockIdx.x * TILE + threadIdx.x), n, rounds};
    for (int k = 0; k < ITEMS; k++)
        tile.items[k] = tile.first + k * THREADS < n ? in[tile.first + k * THREADS] : T{};
    Body(tile);
    tile.store(out, tile.items);
}

template <class T, void Body(Tile<T> &)>
cudaError_t launch(const Call &c) {
    if (c.scratch)
        run<T, Body><<<(c.n + TILE - 1) / TILE, THREADS, 0, c.stream>>>(c.in<T>(), c.out<T>(),
                                                                        c.out<T>(1), c.n, ROUNDS);
    else
        c.bytes = 1;
    return cudaGetLastError();
}

template <class T, class Op, cub::BlockReduceAlgorithm Algorithm>
__device__ void reduce(Tile<T> &tile) {
    using Reduce = cub::BlockReduce<T, THREADS, Algorithm>;
    __shared__ typename Reduce::TempStorage storage;
#pragma unroll 1
    for (int round = 0; round < tile.rounds; round++) {
        for (T &item : tile.items)
            item = stir(item, round);
        T total = Reduce(storage).Reduce(tile.items, Op{});
        if (threadIdx.x == 0)
            tile.items[0] = total;
        __syncthreads();
    }
}

template <class T, class Op, cub::BlockScanAlgorithm Algorithm>
__device__ void scan(Tile<T> &tile) {
    using Scan = cub::BlockScan<T, THREADS, Algorithm>;
    __shared__ typename Scan::TempStorage storage;
#pragma unroll 1
    for (int round = 0; round < tile.rounds; round++) {
        for (T &item : tile.items)
            item = stir(item, round);
        Scan(storage).InclusiveScan(tile.items, tile.items, Op{});
        __syncthreads();
    }
}

__device__ void merge_sort(Tile<uint32_t> &tile) {
    using Sort = cub::BlockMergeSort<uint32_t, THREADS, ITEMS>;
    __shared__ Sort::TempStorage storage;
    Sort(storage).Sort(tile.items, cuda::std::less<>{});
}

template <int Bits>
__device__ void radix_sort(Tile<uint32_t> &tile) {
    using Sort = cub::BlockRadixSort<uint32_t, THREADS, ITEMS, cub::NullType, Bits>;
    __shared__ typename Sort::TempStorage storage;
    Sort(storage).Sort(tile.items);
}

template <int Bits>
__device__ void radix_sort_pairs(Tile<uint32_t> &tile) {
    using Sort = cub::BlockRadixSort<uint32_t, THREADS, ITEMS, uint32_t, Bits>;
    __shared__ typename Sort::TempStorage storage;
    uint32_t values[ITEMS];
    for (int k = 0; k < ITEMS; k++)
        values[k] = tile.first + k * THREADS;
    Sort(storage).Sort(tile.items, values);
    tile.store(tile.second_out, values);
}

} // namespace

#define FOLD_PEERS(fold, suffix, algorithm)                                                        \
    PEER(block_##fold##_u32##suffix) {                                                             \
        return launch<uint32_t, fold<uint32_t, Plus, algorithm>>(c);                               \
    }                                                                                              \
    PEER(block_##fold##_f32##suffix) {                                                             \
        return launch<float, fold<float, Plus, algorithm>>(c);                                     \
    }                                                                                              \
    PEER(block_##fold##_affine##suffix) {                                                          \
        return launch<Affine, fold<Affine, Compose, algorithm>>(c);                                \
    }

FOLD_PEERS(reduce, , cub::BLOCK_REDUCE_WARP_REDUCTIONS)
FOLD_PEERS(reduce, _raking, cub::BLOCK_REDUCE_RAKING)
FOLD_PEERS(scan, , cub::BLOCK_SCAN_WARP_SCANS)
FOLD_PEERS(scan, _raking, cub::BLOCK_SCAN_RAKING_MEMOIZE)

PEER(block_merge_sort_u32) {
    return launch<uint32_t, merge_sort>(c);
}
PEER(block_radix_sort_u32) {
    return launch<uint32_t, radix_sort<4>>(c);
}
PEER(block_radix_sort_pairs) {
    return launch<uint32_t, radix_sort_pairs<4>>(c);
}
