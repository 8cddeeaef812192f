// Items of any trivially copyable type, passed between the lanes of a warp with no shared memory.
//
// All warp pieces work on logical warps: groups of `Width` consecutive lanes, where Width is a
// power of two up to 32. All lanes of a group must call together; groups are independent of each
// other.
#pragma once

#include <jitprim/thread/maybe.cuh>

namespace jp {
namespace detail {

// The lanes of this thread's logical warp.
template <int Width>
JP_DEVICE unsigned lanes_of_group() {
    static_assert(Width >= 1 && Width <= 32 && (Width & (Width - 1)) == 0);
    return all_lanes >> (32 - Width) << (lane_index() & -Width);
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

// The item of lane `from` of the logical warp.
template <int Width = 32, class T>
JP_DEVICE T shuffle(const T &item, int from) {
    unsigned lanes = detail::lanes_of_group<Width>();
    return detail::move_words(item, [=](uint32_t w) { return __shfl_sync(lanes, w, from, Width); });
}

// The item of the lane `distance` below, or a lane's own where there is none.
template <int Width = 32, class T>
JP_DEVICE T shuffle_up(const T &item, int distance) {
    unsigned lanes = detail::lanes_of_group<Width>();
    return detail::move_words(
        item, [=](uint32_t w) { return __shfl_up_sync(lanes, w, distance, Width); });
}

// The item of the lane `distance` above, or a lane's own where there is none.
template <int Width = 32, class T>
JP_DEVICE T shuffle_down(const T &item, int distance) {
    unsigned lanes = detail::lanes_of_group<Width>();
    return detail::move_words(
        item, [=](uint32_t w) { return __shfl_down_sync(lanes, w, distance, Width); });
}

// The item of the lane whose number differs in the bits of `flip`.
template <int Width = 32, class T>
JP_DEVICE T shuffle_xor(const T &item, int flip) {
    unsigned lanes = detail::lanes_of_group<Width>();
    return detail::move_words(item,
                              [=](uint32_t w) { return __shfl_xor_sync(lanes, w, flip, Width); });
}

} // namespace jp
