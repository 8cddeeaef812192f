// What a tile does in any pass of a radix sort, of a whole input or of a segment.
#pragma once

#include <jitprim/block/radix_rank.cuh>

namespace jp::detail {

// Calls use(k, fetch(k)) for each k below N. It fetches `Batch` at a time, to wait only once.
template <int N, int Batch, class Fetch, class Use>
JP_DEVICE void in_batches(const Fetch &fetch, const Use &use) {
    JP_UNROLL
    for (int first = 0; first < N; first += Batch) {
        decltype(fetch(0)) fetched[Batch];
        JP_UNROLL
        for (int k = first; k < lesser(first + Batch, N); k++)
            fetched[k - first] = fetch(k);
        JP_UNROLL
        for (int k = first; k < lesser(first + Batch, N); k++)
            use(k, fetched[k - first]);
    }
}

// The same key, as threadIdx.y is 0. Between two uses of a key, it stops ptxas from keeping in
// registers all that it has worked out from it.
template <class T>
JP_DEVICE T afresh(const T &key) {
    return move_words(key, [](uint32_t word) { return word ^ threadIdx.y; });
}

// Whether `is_wrong(before, item, position)` holds for any of `count` items and the one before it.
// `Team` threads call, each for its own stretch of an odd number of packs. `all` is aligned to 16.
template <int Team, int Most, class T, class IsWrong>
JP_DEVICE bool any_neighbours(const T *all, int count, int member, const IsWrong &is_wrong) {
    constexpr int at_once = 16 % sizeof(T) ? 1 : 16 / sizeof(T),
                  each = (divide_up(Most, at_once * Team) | 1) * at_once;
    int first = member * each, end = lesser(first + each, count);
    if (first >= end)
        return false;
    bool found = false;
    T before = all[greater(first - 1, 0)];
    JP_UNROLL_BY(2)
    for (; first + at_once <= end; first += at_once) {
        auto pack = load_pack<at_once, 16 % sizeof(T) == 0>(all + first);
        JP_UNROLL
        for (int k = 0; k < at_once; k++) {
            found |= is_wrong(before, pack[k], first + k);
            before = pack[k];
        }
    }
    JP_NO_UNROLL
    for (; first < end; before = all[first++])
        found |= is_wrong(before, all[first], first);
    return found;
}

// Whether any neighbours of one digit have changed places, by where the sorted keys came from. Rows
// are claimed one after another, so only those of one row can have.
template <int Team, int Most, class DigitAt>
JP_DEVICE bool any_ties_swapped(const uint16_t *origins, int count, int member,
                                const DigitAt &digit_at) {
    return any_neighbours<Team, Most>(origins, count, member, [&](int a, int b, int at) {
        return uint32_t(a - b - 1) < 31 && digit_at(at - 1) == digit_at(at);
    });
}

// How a tile learns where its keys of one digit go. Thread d has the chain of digit d.
//
// For each tile and digit there is a count under a tag of two bits: first that of the tile's own
// keys, then the position past them. A pass leaves every word with its second tag, and the next
// pass uses the two after that, so the words are cleared only once.
template <class Count>
class DigitChain {
    static constexpr int tag_shift = 8 * sizeof(Count) - 2;
    static constexpr Count tag_step = Count(1) << tag_shift;

    Count *word;
    Count own_tag;
    uint32_t tile;

  public:
    // The tile has this `row` of the words, and the `tile` tiles before it those before.
    JP_DEVICE DigitChain(Count *words, int64_t row, uint32_t tile, int passes_before)
        : word(words + row * radix_bins + threadIdx.x),
          own_tag(Count(2 * passes_before + 1) << tag_shift), tile(tile) {}

    JP_DEVICE void clear() const { *word = 0; }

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
