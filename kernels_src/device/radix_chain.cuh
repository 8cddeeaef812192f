// How a tile of a pass learns where its keys of one digit go. The prelude gives what radix_plan.cuh
// needs.
#pragma once

#include <jitprim/device/radix_plan.cuh>

namespace jp::detail {

// For each tile and digit, a count under a tag of two bits: first that of the tile's own keys, then
// the output position past them. A pass leaves every word with its second tag, and the next pass
// uses the two after that, so the words are cleared only once.
class DigitChain {
    static constexpr int tag_shift = 8 * sizeof(Count) - 2;
    static constexpr Count tag_step = Count(1) << tag_shift;

    Count *word;
    Count own_tag;
    uint32_t tile;

  public:
    JP_DEVICE DigitChain(Count *words, const Step &step, uint32_t tile, int digit)
        : word(words + int64_t(tile) * radix_bins + digit),
          own_tag(Count(2 * step.passes + 1) << tag_shift), tile(tile) {}

    JP_DEVICE void publish_own(uint32_t count) const {
        if (tile > 0)
            store_relaxed(word, own_tag + count);
    }

    JP_DEVICE void publish_end(Count end) const { store_relaxed(word, own_tag + tag_step + end); }

    // Where the keys of a tile other than the first start. Tiles follow each other much faster than
    // a load returns, so it asks for several at once.
    JP_DEVICE Count find_start() const {
        constexpr int look_ahead = 4;
        Count start = 0;
        for (uint32_t back = 1;;) {
            const Count *nearest = word - int64_t(back) * radix_bins;
            Count seen[look_ahead];
            JP_UNROLL
            for (int k = 0; k < look_ahead; k++)
                seen[k] = back + k <= tile ? load_relaxed(nearest - k * radix_bins) : 0;
            JP_UNROLL
            for (int k = 0; k < look_ahead; k++) {
                Count count = seen[k] - own_tag;
                if (count >= 2 * tag_step)
                    break;
                start += count % tag_step;
                if (count >= tag_step)
                    return start;
                back++;
            }
        }
    }
};

} // namespace jp::detail
