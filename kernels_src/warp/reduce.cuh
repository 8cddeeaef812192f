// Folds across a logical warp, in lane order. They need no shared memory.
#pragma once

#include <jitprim/thread/items.cuh>
#include <jitprim/thread/operators.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp {
namespace detail {

// Whether one instruction folds a whole warp. The host has its twin.
template <int Width, class T, class Op>
constexpr bool folds_at_once = (JP_ARCH == 0 || JP_ARCH >= 800) && Width == 32 &&
                               sizeof(T) <= 4 && is_integer<T> &&is_built_in<Op> &&
                               !same<Op, Product>;

template <class Op, class T>
JP_DEVICE T fold_at_once(const T &given, int valid) {
    auto item = +(lane_index() < valid ? given : Op::template identity<T>());
    unsigned bits = item;
    if constexpr (same<Op, Sum>)
        return __reduce_add_sync(all_lanes, item);
    else if constexpr (same<Op, Min>)
        return __reduce_min_sync(all_lanes, item);
    else if constexpr (same<Op, Max>)
        return __reduce_max_sync(all_lanes, item);
    else if constexpr (same<Op, And>)
        return __reduce_and_sync(all_lanes, bits);
    else if constexpr (same<Op, Or>)
        return __reduce_or_sync(all_lanes, bits);
    else
        return __reduce_xor_sync(all_lanes, bits);
}

// Each lane below its `end` gets the fold of the items from its own up to there. The lanes of that
// stretch have the same `end`, and there are at most `Span` of them.
template <int Width, int Span = Width, class T, class Op>
JP_DEVICE T fold_up_to(T item, const Op &op, int end) {
    int lane = logical_lane<Width>();
    end = lesser(end, Width);
    JP_UNROLL_BY(sizeof(T) <= 64 ? 5 : 1)
    for (int distance = 1; distance < Span; distance *= 2) {
        T above = shuffle_down<Width>(item, distance);
        if (lane < end - distance)
            item = op(item, above);
    }
    return item;
}

// Folds the first `valid` lanes, at most `Span`, into lane 0.
template <int Width, int Span, class T, class Op>
JP_DEVICE T fold_first_lanes(T item, const Op &op, int valid) {
    if constexpr (folds_at_once<Width, T, Op>) {
        return fold_at_once<Op>(item, valid);
    } else if (is_built_in<Op> && 32 % Span == 0 && valid >= Span) {
        // What the other lanes compute is never used, and a built-in does no harm on it.
        JP_UNROLL
        for (int distance = 1; distance < Span; distance *= 2)
            item = op(item, shuffle_down<Width>(item, distance));
        return item;
    } else {
        return fold_up_to<Width, Span>(item, op, valid);
    }
}

// The first lane from `first` on whose flag is set, else Width.
template <int Width>
JP_DEVICE int next_flagged_lane(bool flag, int first) {
    int base = lane_index() - logical_lane<Width>();
    uint64_t flags = __ballot_sync(lanes_of_group<Width>(), flag);
    unsigned ahead = unsigned(flags >> (base + first));
    return ahead ? lesser(Width, first + __ffs(int(ahead)) - 1) : Width;
}

// A lane keeps half of its batches and hands the others to a partner, who does the opposite.
template <int Width, int Distance, class T, int Batches, class Op>
JP_DEVICE T fold_batches(const T (&items)[Batches], const Op &op) {
    if constexpr (Distance == Width) {
        return items[0];
    } else {
        constexpr int half = (Batches + 1) / 2;
        bool is_upper = threadIdx.x & Distance;
        T kept[half];
        for_items<T, half>(half, [&](int k) {
            T even = items[2 * k], odd = items[lesser(2 * k + 1, Batches - 1)];
            T theirs = shuffle_xor<Width>(is_upper ? even : odd, Distance);
            kept[k] = op(is_upper ? theirs : even, is_upper ? odd : theirs);
        });
        return fold_batches<Width, 2 * Distance>(kept, op);
    }
}

} // namespace detail

// Folds the items of the first `valid` lanes. The result lands in lane 0.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_reduce(const T &item, const Op &op, int valid = Width) {
    return detail::fold_first_lanes<Width, Width>(item, op, valid);
}

// The same, with the result in every lane.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_all_reduce(const T &item, const Op &op, int valid = Width) {
    if constexpr (detail::folds_at_once<Width, T, Op>)
        return detail::fold_at_once<Op>(item, valid);
    else
        return shuffle<Width>(detail::fold_up_to<Width>(item, op, valid), 0);
}

// Folds each segment of the first `valid` lanes into its first lane. A segment starts at each head,
// or ends at each tail.
template <int Width = 32, class T, class Op>
JP_DEVICE T warp_head_segmented_reduce(const T &item, bool is_head, const Op &op,
                                       int valid = Width) {
    int end = detail::next_flagged_lane<Width>(is_head, logical_lane<Width>() + 1);
    return detail::fold_up_to<Width>(item, op, detail::lesser(end, valid));
}

template <int Width = 32, class T, class Op>
JP_DEVICE T warp_tail_segmented_reduce(const T &item, bool is_tail, const Op &op,
                                       int valid = Width) {
    int last = detail::next_flagged_lane<Width>(is_tail, logical_lane<Width>());
    return detail::fold_up_to<Width>(item, op, detail::lesser(last + 1, valid));
}

// Several folds at once: lane b gets the fold of items[b] of all lanes. Where Width is a power of
// two, that takes about one shuffle a batch.
template <int Width = 32, class T, int Batches, class Op>
JP_DEVICE T warp_batched_reduce(const T (&items)[Batches], const Op &op) {
    static_assert(Batches <= Width, "each batch needs a lane for its result");
    if constexpr (32 % Width == 0) {
        return detail::fold_batches<Width, 1>(items, op);
    } else {
        T mine = items[0];
        detail::for_items<T, Batches>(Batches, [&](int batch) {
            T total = warp_all_reduce<Width>(items[batch], op);
            if (batch == logical_lane<Width>())
                mine = total;
        });
        return mine;
    }
}

} // namespace jp
