#include "peer.cuh"

#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>

struct Below {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

PEER(sort_u32_comparator) {
    return cub::DeviceMergeSort::StableSortKeysCopy(c.scratch, c.bytes, c.in<uint32_t>(),
                                                    c.out<uint32_t>(), c.n, Below{}, c.stream);
}

PEER(sort_pairs_comparator) {
    return cub::DeviceMergeSort::SortPairsCopy(c.scratch, c.bytes, c.in<uint32_t>(0),
                                               c.in<uint32_t>(1), c.out<uint32_t>(0),
                                               c.out<uint32_t>(1), c.n, Below{}, c.stream);
}

PEER(merge_u32) {
    return cub::DeviceMerge::MergeKeys(c.scratch, c.bytes, c.in<uint32_t>(0), c.n / 2,
                                       c.in<uint32_t>(1), c.n - c.n / 2, c.out<uint32_t>(),
                                       cuda::std::less<>{}, c.stream);
}

PEER(merge_pairs_u32_u32) {
    return cub::DeviceMerge::MergePairs(c.scratch, c.bytes, c.in<uint32_t>(0), c.in<uint32_t>(2),
                                        c.n / 2, c.in<uint32_t>(1), c.in<uint32_t>(3),
                                        c.n - c.n / 2, c.out<uint32_t>(0), c.out<uint32_t>(1),
                                        cuda::std::less<>{}, c.stream);
}

// Hands Thrust the scratch that was allocated beforehand.
struct Lender {
    using value_type = char;
    void *scratch;

    char *allocate(ptrdiff_t) const { return static_cast<char *>(scratch); }
    void deallocate(char *, size_t) const {}
};

// CUB has no set operations. Thrust waits for its count, so only large sizes compare fairly.
PEER(set_union_u32) {
    if (!c.scratch) {
        c.bytes = c.n / 16 + (1 << 20);
        return cudaSuccess;
    }
    const uint32_t *a = c.in<uint32_t>(0), *b = c.in<uint32_t>(1);
    Lender lender = {c.scratch};
    thrust::set_union(thrust::cuda::par_nosync(lender).on(c.stream), a, a + c.n / 2, b,
                      b + (c.n - c.n / 2), c.out<uint32_t>());
    return cudaGetLastError();
}
