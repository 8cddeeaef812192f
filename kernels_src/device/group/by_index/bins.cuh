// What fold_bins.cu and merge_bins.cu share.
#pragma once

#include <jitprim/device/group/by_index/by_index.h>
#include <jitprim/warp/shuffle.cuh>

namespace jp::detail::group {

// Folds in memory, of which any may be empty. An empty fold of real numbers under a built-in operator
// is an item that changes no other, so only the rest need flags.
template <class Op>
struct FoldsOf {
    static constexpr bool has_flags = !(Op::has_identity && is_real<Acc>);

    Acc *folds;
    uint8_t *filled;

    JP_DEVICE static Maybe<Acc> empty() {
        if constexpr (has_flags)
            return {};
        else if constexpr (is_float<Acc> && same<Op, Builtin<Sum, Acc>>)
            return Acc(-0.0f);
        else
            return Op::identity();
    }

    JP_DEVICE Maybe<Acc> get(int64_t k) const { return {folds[k], !has_flags || filled[k]}; }

    JP_DEVICE void set(int64_t k, const Maybe<Acc> &fold) const {
        if (has_flags)
            filled[k] = fold.present;
        if (fold.present)
            folds[k] = fold.value;
    }
};

using Folds = FoldsOf<decltype(Args::op)>;

JP_DEVICE Folds folds_in(const jpi_partials &partials) {
    return {static_cast<Acc *>(partials.folds), partials.filled};
}

// The items of each block of fold_bins, of `n` in all.
JP_DEVICE int64_t block_share(int64_t n, const jpi_windows &windows) {
    return divide_up(greater<int64_t>(n, 1), windows.blocks * 32) * 32;
}

// The last window also has the items whose indices lie past it.
template <class Word>
JP_DEVICE int64_t window_start(const jpi_windows &windows, int64_t window, int64_t n) {
    return window == 0               ? 0
           : window == windows.count ? n
                                     : int64_t(static_cast<const Word *>(windows.starts)[window]);
}

// A block's windows and a window's blocks both rise, so no two pairs have the same sum.
JP_DEVICE int64_t first_partial(int64_t block, int64_t window, int window_bits) {
    return (block + window) << window_bits;
}

// All lanes call, and the first gets the fold of all, in their order.
template <class Op>
JP_DEVICE Maybe<Acc> fold_lanes(Maybe<Acc> fold, const Op &op) {
    JP_NO_UNROLL
    for (int distance = 1; distance < 32; distance *= 2) {
        Maybe<Acc> next = {shuffle_down(fold.value, distance),
                           !Folds::has_flags || shuffle_down(fold.present, distance)};
        if (lane_index() % (2 * distance) == 0)
            fold.append(next, op);
    }
    return fold;
}

} // namespace jp::detail::group
