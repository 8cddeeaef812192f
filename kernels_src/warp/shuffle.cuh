// Items of any trivially copyable type, passed between the lanes of a warp with no shared memory.
//
// All warp pieces work on logical warps: groups of `Width` consecutive lanes, where Width is from 1
// to 32. All lanes of a group must call together; groups are independent of each other. A group
// never spans two warps, and the last 32 % Width lanes of each warp must not call. Distances and
// lane numbers are below Width.
#pragma once

#include <jitprim/thread/maybe.cuh>

namespace jp {
namespace detail {

// The lanes of this thread's logical warp.
template <int Width>
JP_DEVICE unsigned lanes_of_group() {
    static_assert(Width >= 1 && Width <= 32, "a logical warp has 1 to 32 lanes");
    return all_lanes >> (32 - Width) << (threadIdx.x % 32 / Width * Width);
}

template <class T, class Move>
JP_DEVICE T move_words(const T &item, const Move &move) {
    Words<T> words = Words<T>::of(item);
    JP_UNROLL_BY(Words<T>::unrolled)
    for (int k = 0; k < Words<T>::count; k++)
        words.word[k] = move(words.word[k]);
    return words.item();
}

} // namespace detail

// Whether this thread is not one of the 32 % Width lanes that are left over.
template <int Width>
JP_DEVICE bool in_logical_warp() {
    return detail::lane_index() < 32 / Width * Width;
}

// This thread's place in its logical warp.
template <int Width = 32>
JP_DEVICE int logical_lane() {
    return int(threadIdx.x % 32 % Width);
}

// The place of its logical warp among those of the block, of which each warp has 32 / Width.
template <int Width = 32>
JP_DEVICE int logical_warp() {
    return detail::warp_index() * (32 / Width) + detail::lane_index() / Width;
}

// The item of lane `from` of the logical warp: a broadcast, if all lanes name the same one.
template <int Width = 32, class T>
JP_DEVICE T shuffle(const T &item, int from) {
    unsigned lanes = detail::lanes_of_group<Width>();
    constexpr int span = 32 % Width ? 32 : Width; // the hardware divides a warp only evenly
    if constexpr (span != Width)
        from += detail::lane_index() - logical_lane<Width>();
    return detail::move_words(item, [=](uint32_t w) { return __shfl_sync(lanes, w, from, span); });
}

// The item of the lane `distance` below, or a lane's own where there is none.
template <int Width = 32, class T>
JP_DEVICE T shuffle_up(const T &item, int distance) {
    if constexpr (32 % Width) {
        int lane = logical_lane<Width>();
        return shuffle<Width>(item, lane >= distance ? lane - distance : lane);
    } else {
        unsigned lanes = detail::lanes_of_group<Width>();
        return detail::move_words(
            item, [=](uint32_t w) { return __shfl_up_sync(lanes, w, distance, Width); });
    }
}

// The item of the lane `distance` above, or a lane's own where there is none.
template <int Width = 32, class T>
JP_DEVICE T shuffle_down(const T &item, int distance) {
    if constexpr (32 % Width) {
        int lane = logical_lane<Width>();
        return shuffle<Width>(item, lane + distance < Width ? lane + distance : lane);
    } else {
        unsigned lanes = detail::lanes_of_group<Width>();
        return detail::move_words(
            item, [=](uint32_t w) { return __shfl_down_sync(lanes, w, distance, Width); });
    }
}

// The item of the lane whose number differs in the bits of `flip`.
template <int Width = 32, class T>
JP_DEVICE T shuffle_xor(const T &item, int flip) {
    static_assert(32 % Width == 0, "shuffle_xor needs a width that is a power of two");
    unsigned lanes = detail::lanes_of_group<Width>();
    return detail::move_words(item,
                              [=](uint32_t w) { return __shfl_xor_sync(lanes, w, flip, Width); });
}

namespace detail {

// A value that the whole warp shares, in a form in which ptxas can tell so. It then keeps what
// follows from it in uniform registers, and need not guard later shuffles against parted lanes.
template <class T>
JP_DEVICE T uniform(const T &value) {
    return shuffle(value, 0);
}

} // namespace detail
} // namespace jp
