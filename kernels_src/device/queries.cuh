// What the kernels of jp_search share. The prelude gives Args {n_device, query_count_device, keys,
// queries, indices}, the order, Index (an unsigned type that holds 2n), upper and threads.
#pragma once

#include <jitprim/device/order.cuh>
#include <jitprim/device/search_tree.cuh>

namespace jp::detail {

// Evenly spaced keys, gathered so that they stay in the L2 cache. Its twin is in
// src/primitives/search.c.
struct KeySamples {
    Key *keys; // may be null; there are fewer than 2^bits
    int bits;

    JP_DEVICE Index spacing(Index n) const { return keys ? (n >> bits) + 1 : 1; }
};

// The `precedes` of search_tree.cuh: whether a key counts towards the index of queries[k].
template <class Queries>
struct Precedes {
    KeyOrder order;
    const Queries &queries;

    JP_DEVICE bool operator()(const Key &key, int k) const {
        return upper ? !order(queries[k], key) : order(key, queries[k]);
    }
};

template <class Queries>
JP_DEVICE Precedes<Queries> precedes(const Args &args, const Queries &queries) {
    return {{args}, queries};
}

} // namespace jp::detail
