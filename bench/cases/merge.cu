#include "peer.cuh"

#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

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
