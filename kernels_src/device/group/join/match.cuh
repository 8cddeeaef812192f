// What a left key matches, in one word.
#pragma once

#include <jitprim/device/group/join/join.h>

namespace jp::detail::group {

// The position of the only right key, the start of a run under the top bit, or all ones for none.
struct Match {
    static constexpr Word run_bit = ~(Word(-1) >> 1);

    Word word;

    JP_DEVICE static Match none() { return {Word(-1)}; }
    JP_DEVICE static Match of_run(Word start) { return {start | run_bit}; }

    JP_DEVICE bool is_none() const { return word == Word(-1); }
    JP_DEVICE bool is_run() const { return (word & run_bit) && !is_none(); }
    JP_DEVICE Word run_start() const { return word & ~run_bit; }

    JP_DEVICE Word results(const jpi_matches &matches, const jpi_right_side &right) const {
        if (matches.is_paired && is_run())
            return static_cast<const Word *>(right.run_lengths)[run_start()];
        return is_none() ? matches.keeps_unmatched : matches.keeps_matched;
    }

    // The right position of result k.
    JP_DEVICE int64_t position(Word k, const jpi_right_side &right) const {
        if (is_run())
            return int64_t(static_cast<const Word *>(right.positions)[run_start() + k]);
        return is_none() ? -1 : int64_t(word);
    }
};

} // namespace jp::detail::group
