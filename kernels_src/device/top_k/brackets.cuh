// Two ways for a block to bracket a window of a source: from a random sample, which nearly always
// works, and by a radix select, which always does. All threads call each function.
#pragma once

#include <jitprim/device/top_k/sample_sort.cuh>

namespace jp::detail::top_k {

// A sample of 2^`bits` candidates, and the ranks in it of the bracket's ends. They lie `deviations`
// standard deviations outside the window. One that is outside the sample leaves its end open.
struct SamplePlan {
    int bits, low, high;
    bool fits; // whether the bracket will hold at most `room` candidates, by the same margin

    // The smallest that fits, or else the largest that `sort` takes.
    JP_DEVICE SamplePlan(const SampleSort &sort, Position count, Window window, Position room,
                         float deviations) {
        int most = int(lesser(count, Position(sort.capacity)));
        float share = 1 / float(count), skew = deviations * deviations / 6;
        auto spread = [=](float variance) { return deviations * sqrtf(greater(variance, 0.0f)); };
        float from = float(window.first) * share, to = float(window.end()) * share;
        for (bits = lesser(8, 31 - __clz(most));; bits++) {
            float size = float(1 << bits);
            low = int(floorf(size * from - spread(size * from * (1 - from)) - skew));
            high = int(size * to + spread(size * to * (1 - to)) + skew);
            float width = float(lesser(high, 1 << bits) - greater(low, -1));
            fits = width + spread(width) + 2 * skew <= float(room) * share * size;
            if (fits || 2 << bits > most)
                break;
        }
    }
};

JP_DEVICE Bracket bracket_by_sample(const SampleSort &sort, const Source &source,
                                    const SamplePlan &plan) {
    __shared__ Bracket bracket;
    int size = 1 << plan.bits;
    sort.load(source, size, [&](int j) { return draw(j, plan.bits, source.count); });
    if (threadIdx.x == 0)
        bracket = Bracket::open();
    int last = lesser(plan.high, size - 1), first = plan.low < 0 ? last : lesser(plan.low, last);
    sort.for_ranks(size, {Position(first), Position(last - first + 1)}, false,
                   [&](int rank, const Candidate &item) {
                       if (Bracket::has_low && rank == plan.low)
                           bracket.low = item;
                       if (rank == plan.high)
                           bracket.high = item;
                   });
    return bracket;
}

// A candidate's digits are the bytes of its index, and above them those of its bits.
constexpr int index_digits = sizeof(Position), digits = index_digits + KeyOrder::key_bytes;

JP_DEVICE int digit_of(const Candidate &item, int d) {
    return d < index_digits ? uint8_t(item.index >> 8 * d)
                            : uint8_t(item.bits >> 8 * (d - index_digits));
}

JP_DEVICE void flip_digit(Candidate &item, int d, int flipped) {
    if (d < index_digits)
        item.index ^= Position(flipped) << 8 * d;
    else
        item.bits ^= Bits(flipped) << 8 * (d - index_digits);
}

// A bracket of at most `most` candidates, among which is the one of this rank. Each pass over the
// source fixes one more digit.
JP_DEVICE Bracket radix_select(const Source &source, Position rank, Position most) {
    __shared__ Counter counts[256];
    Bracket bracket = Bracket::open();
    Position left = source.count;
    JP_NO_UNROLL
    for (int d = digits - 1; d >= 0 && left > most; d--) {
        for (int digit = int(threadIdx.x); digit < 256; digit += threads)
            counts[digit] = 0;
        __syncthreads();
        JP_NO_UNROLL
        for (Position i = threadIdx.x; i < source.count; i += threads) {
            Candidate item = source.list ? source.list[i] : source.key(i);
            if (!(item < bracket.low) && !(bracket.high < item))
                atomicAdd(&counts[digit_of(item, d)], Counter(1));
        }
        __syncthreads();
        int digit = 0;
        JP_NO_UNROLL
        for (; (left = counts[digit]) <= rank && digit < 255; digit++)
            rank -= left;
        flip_digit(bracket.low, d, digit);
        flip_digit(bracket.high, d, 255 - digit);
        __syncthreads();
    }
    return bracket;
}

JP_DEVICE Bracket bracket_exactly(const Source &source, Window window, Position room) {
    JP_FALLBACK("rank_radix_select");
    Position spare = (room - window.count) / 2;
    Bracket bracket = radix_select(source, window.end() - 1, spare);
    bracket.low =
        Bracket::has_low ? radix_select(source, window.first, spare).low : Bracket::open().low;
    return bracket;
}

} // namespace jp::detail::top_k
