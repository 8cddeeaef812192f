// The storage with which the exchanges of <jitprim/warp/exchange.cuh> work across a block.
#pragma once

#include <jitprim/block/tile.cuh>
#include <jitprim/warp/exchange.cuh>

namespace jp {
namespace detail {

template <int Threads>
struct BlockTeam {
    static_assert(is_block_size<Threads>);
    static constexpr int size = Threads;

    JP_DEVICE static int member() { return int(threadIdx.x); }
    JP_DEVICE static void meet() { __syncthreads(); }
};

} // namespace detail

// Declare it __shared__; it holds the whole tile. It can be used again after a barrier.
template <class T, int Threads, int Items>
using BlockExchangeStorage = detail::ExchangeStorage<T, Items, detail::BlockTeam<Threads>>;

} // namespace jp
