// What the block pieces share. They work on a one-dimensional block of `Threads` threads, all of
// which call and give the same `valid`. In a blocked tile, thread t holds the items from number
// t * Items on. A `valid` past the end of a tile stands for all of it.
#pragma once

#include <jitprim/thread/items.cuh>
#include <jitprim/thread/operators.cuh>

namespace jp::detail {

template <int Threads>
constexpr bool is_block_size = Threads % 32 == 0 && Threads >= 32 && Threads <= 1024;

// Up to here, a thread reads all warps' totals faster than a warp shuffles them.
constexpr int max_threads_for_serial_warps = 256;

// The share of the first `valid` items that falls to this thread or warp; with none it may be
// negative. The first test lets the compiler drop all others in a full tile.
template <int Threads, int Items>
JP_DEVICE int valid_in_thread(int valid) {
    return valid >= Threads * Items ? Items : valid - int(threadIdx.x) * Items;
}

template <int Threads, int Items = 1>
JP_DEVICE int valid_in_warp(int valid) {
    return valid >= Threads * Items ? 32 * Items
                                    : lesser(32 * Items, valid - 32 * Items * warp_index());
}

// How many threads hold any of them, or how many warps at one item a thread.
template <int Threads, int Items>
JP_DEVICE int threads_with_items(int valid) {
    return divide_up(lesser(valid, Threads * Items), Items);
}

template <int Threads>
JP_DEVICE int warps_with_items(int valid) {
    return threads_with_items<Threads / 32, 32>(valid);
}

// Where an operator has one, starting from it saves each thread a test.
template <class T, class Op>
JP_DEVICE Maybe<T> exact_identity(const Op &) {
    if constexpr (is_built_in<Op> && is_integer<T>)
        return Op::template identity<T>();
    else if constexpr (same<Op, Sum> && is_one_of<T, float, double>)
        return T(-0.0);
    else
        return {};
}

} // namespace jp::detail
