// How one block makes the schedule from the counts of digits.
#pragma once

#include <jitprim/device/sort/radix/ties.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail::sort {

// A pass for each bit of `sorted`, and then perhaps a finish and its repair. Steps go to and fro between
// `spare` and `work`, so that the last reads `spare`. A copy comes first if there would be no step, or if
// the first would write what it reads.
JP_DEVICE void schedule_steps(Step *next, uint32_t sorted, bool finishes, bool in_place) {
    int left = __popc(sorted) + finishes, copies = in_place ? left % 2 + 2 * !left : !left;
    uint8_t lowest = uint8_t(greater(__ffs(int(sorted)) - 1, 0)), passes = 0;
    Buffer from = Buffer::views;
    JP_NO_UNROLL
    for (left += copies; left-- > 0;) {
        Buffer to = left == 0 ? Buffer::views : left % 2 ? Buffer::spare : Buffer::work;
        Work work = copies-- > 0 ? Work::copy : sorted ? Work::pass : Work::finish;
        *next++ = {work,
                   from,
                   to,
                   uint8_t(__ffs(int(sorted)) - 1),
                   lowest,
                   passes,
                   left == 0 && !finishes};
        if (work == Work::pass) {
            sorted &= sorted - 1;
            passes++;
        }
        from = to;
    }
    if (finishes)
        *next = {.work = Work::repair, .is_last = true};
}

struct ByteCensus {
    Count most;    // keys with the same digit
    bool has_gaps; // between the digits that occur
};

// A warp turns the counts of a byte into the counts of lesser digits. Lane 0 gets the result.
JP_DEVICE ByteCensus scan_counts(Count *bins, int64_t n) {
    constexpr int each = radix_bins / 32;
    auto counts = load_pack<each, true>(bins + each * lane_index());
    Count sum = 0, most = 0;
    JP_UNROLL
    for (int k = 0; k < each; k++) {
        sum += counts[k];
        most = greater(most, counts[k]);
    }
    Count before = warp_inclusive_scan(sum, Sum{}) - sum;
    bool has_gaps = false;
    JP_UNROLL
    for (int k = 0; k < each; k++) {
        bins[each * lane_index() + k] = before;
        has_gaps |= !counts[k] && before && int64_t(before) < n;
        before += counts[k];
    }
    return {warp_reduce(most, Max{}), bool(__any_sync(all_lanes, has_gaps))};
}

// A finish of longer runs takes more time than one more pass and a finish of what that leaves.
constexpr float short_run = 3;

// The most keys that a run will have, where `run` are expected.
JP_DEVICE float with_margin(float run) {
    return run + 6 * sqrtf(run) + 64;
}

// The top bytes that must be sorted by for runs to be short, if bytes are independent.
struct Prefix {
    int lowest = digit_count;
    float run; // the length to expect of the longest

    JP_DEVICE Prefix(const ByteCensus *census, int64_t n, float longest) : run(float(n)) {
        JP_NO_UNROLL
        for (float share = 1 / run;
             lowest > 0 && (lowest == digit_count || with_margin(run) > longest);)
            run *= float(census[--lowest].most) * share;
    }

    JP_DEVICE uint32_t of(uint32_t varying) const { return varying >> lowest << lowest; }

    // Whether these passes and a finish are fewer steps than all passes.
    JP_DEVICE bool saves_steps(uint32_t varying) const {
        return of(varying) && __popc(varying ^ of(varying)) > 1;
    }
};

// Whether keys lie so evenly, down to byte `lowest`, that their values tell their positions. A
// key that is repeated very often shows at every byte.
JP_DEVICE bool lie_evenly(const ByteCensus *census, uint32_t varying, int lowest, int64_t n) {
    int top = 31 - __clz(int(varying));
    float mean = float(n) / radix_bins, chance = 5 * sqrtf(mean), least = float(n);
    bool is_even = !census[top].has_gaps;
    JP_NO_UNROLL
    for (int digit_index = 0; digit_index < top; digit_index++) {
        is_even &= digit_index < lowest || float(census[digit_index].most) < 1.25f * mean + chance;
        least = lesser(least, float(census[digit_index].most));
    }
    return is_even && least < mean + chance;
}

// Whether a sample bears out that keys lie evenly, at both prefixes. A finish that counts
// neighbours bears some ties, if it saves many passes.
JP_DEVICE bool are_even(const Sample &sample, uint32_t *table, Prefix fine, Prefix coarse,
                        uint32_t varying) {
    constexpr float borne = shows_ties && digit_count > 4 ? 16 : 1;
    JP_NO_UNROLL
    for (int k = 0; k <= (__popc(coarse.of(varying)) > 1); k++) {
        Prefix tried = k ? coarse : fine;
        Ties ties = sample.count_ties(table, tried.lowest);
        float run = greater(tried.run, borne);
        if (sample.shows_longer_runs(ties, run) || sample.shows_a_longer_run(ties, run))
            return false;
    }
    return true;
}

// Bytes are seldom independent, so a sample measures the runs. Where they are a little too long, one
// more byte may part them. Keys that it does not part are mostly equal, and cheap to finish.
JP_DEVICE bool have_short_runs(const Sample &sample, uint32_t *table, Prefix &prefix,
                               uint32_t varying) {
    constexpr float longest_of_equals = 48, longest_parted = 1024;
    if (!prefix.saves_steps(varying))
        return false;
    Ties ties = sample.count_ties(table, prefix.lowest);
    if (sample.shows_a_longer_run(ties, short_run) || sample.usual_run(ties) > longest_parted)
        return false;
    if (sample.shows_longer_runs(ties, short_run)) {
        Ties deeper = sample.count_ties(table, prefix.lowest - 1);
        if (4 * deeper.total < 3 * ties.total) {
            JP_FALLBACK("radix_prefix_deepened");
            prefix.lowest--;
            ties = deeper;
        }
        // Keys that need a long prefix and still tie, as text does, have runs of every length.
        if (sample.shows_longer_runs(ties, short_run) &&
            2 * __popc(prefix.of(varying)) > __popc(varying))
            return false;
    }
    prefix.run = greater(prefix.run, 4 * sample.usual_run(ties));
    return prefix.saves_steps(varying) && !sample.shows_longer_runs(ties, longest_of_equals);
}

// The bytes to sort by before a finish, or 0 for no finish. All threads call.
JP_DEVICE uint32_t choose_finish(Finish &finish, const ByteCensus *census, uint32_t varying,
                                 uint32_t *table, const Sample &sample, int tile_items) {
    float half_tile = 0.5f * float(tile_items);
    Prefix fine(census, sample.n, with_margin(short_run)), coarse(census, sample.n, half_tile);
    finish.spreads = may_spread && coarse.lowest > fine.lowest && coarse.saves_steps(varying) &&
                     lie_evenly(census, varying, fine.lowest, sample.n) &&
                     are_even(sample, table, fine, coarse, varying);
    if (!finish.spreads && !have_short_runs(sample.enlarged(), table, fine, varying))
        return 0;
    Prefix chosen = finish.spreads ? coarse : fine;
    finish.stride = (tile_items - int(lesser(with_margin(chosen.run), half_tile))) / 32 * 32;
    return chosen.of(varying);
}

// The sample sort takes about as long as so many passes, and a finish as two.
constexpr int sample_sort_passes = 5;

// The lowest of the top `count` bytes from the first that varies.
JP_DEVICE int lowest_of_top(int count, uint32_t varying) {
    return greater(32 - __clz(int(varying)) - count, 0);
}

// Whether a sample shows that counting would only confirm the choice of the sample sort: the keys are
// few, which it sorts in one pass, or a finish would need over three passes before it.
JP_DEVICE bool clearly_suits_sample_sort(Sample sample, uint32_t *table, uint32_t varying) {
    constexpr int few_keys = 100;
    if (__popc(varying) <= 2)
        return false;
    bool is_wide = __popc(varying) > sample_sort_passes;
    if (!is_wide)
        sample.size = lesser(sample.size, 8 * few_keys);
    Ties ties = sample.count_ties(table, is_wide ? lowest_of_top(3, varying) : 0);
    return sample.size - ties.total < lesser(few_keys, sample.size / 2) ||
           (is_wide && sample.shows_longer_runs(ties, 32));
}

// Whether keys crowd at every scale, as those of text do: many share a long prefix, and yet differ. The
// sample sort would take several more rounds, and passes over all bytes are faster.
JP_DEVICE bool crowd_at_every_scale(const Sample &sample, uint32_t *table, uint32_t varying) {
    int surplus = 0;
    JP_NO_UNROLL
    for (int sign = -1; sign <= 1; sign += 2)
        surplus += sign * sample.count_ties(table, sign < 0 ? 0 : lowest_of_top(4, varying)).total;
    return surplus > 16 + sample.size / 32;
}

// Whether so many keys are frequent that the sample sort's first partition leaves little to do.
JP_DEVICE bool repeat_often(const Sample &sample, uint32_t *table) {
    return 8 * sample.count_ties(table, 0).total > 3 * sample.size &&
           !crowd_at_every_scale(sample, table, sample.find_varying());
}

// All threads call. It says whether the schedule is longer than a sample sort.
JP_DEVICE bool make_schedule(Schedule &schedule, uint32_t *table, const Args &args, int64_t n,
                             int tile_items, bool in_place) {
    __shared__ ByteCensus census[digit_count];
    JP_NO_UNROLL
    for (int digit_index = warp_index(); digit_index < digit_count; digit_index += threads / 32)
        if (ByteCensus found = scan_counts(schedule.bins[digit_index], n); lane_index() == 0)
            census[digit_index] = found;
    __syncthreads();
    uint32_t varying = 0;
    for (int digit_index = 0; digit_index < digit_count; digit_index++)
        varying |= uint32_t(int64_t(census[digit_index].most) < n) << digit_index;

    Finish finish = {};
    uint32_t deciding =
        may_finish && varying && n >= tile_items
            ? choose_finish(finish, census, varying, table, {args, n, random_seed()}, tile_items)
            : 0;
    uint32_t sorted = deciding ? deciding : varying;
    bool is_long = __popc(sorted) + (deciding ? 2 : 0) > sample_sort_passes;
    if (threadIdx.x != 0)
        return is_long;
    if (!shows_ties && __popc(varying) <= 1) {
        schedule.first_key = n ? KeyOrder{args}.bits(args.keys.at(0)) : 0;
        schedule.steps[0] = {Work::fill, {}, {}, uint8_t(varying ? __ffs(int(varying)) - 1 : 0)};
    } else {
        schedule.finish = finish;
        schedule_steps(schedule.steps, sorted, deciding, in_place);
    }
    return is_long;
}

} // namespace jp::detail::sort
