// Looks up keys in the sorted right side.
//
// Keys that have radix bits stand as their hashes, so that the table is filled from end to end and
// not at random. It is probed linearly, but never far. A key that finds no slot near its home is left
// out, and found by binary search, as all are that have no hash. So keys that collide cost a search
// each, and where they land in the table changes no result.
#pragma once

#include <jitprim/device/group/join/match.cuh>
#include <jitprim/device/group/key_hash.cuh>
#include <jitprim/thread/search.cuh>

namespace jp::detail::group {

constexpr bool is_hashed = KeyOrder::is_radix;
using SortedKey = Conditional<is_hashed, Bits, Key>;

struct alignas(lesser<size_t>(2 * greater(sizeof(Bits), sizeof(Word)), 16)) JoinEntry {
    Bits hash;
    Word inverted_match; // so that zero is an empty slot
};

class RightSide {
    const Args &args;
    const jpi_right_side &right;
    int64_t n, slots;

    template <class K>
    JP_DEVICE bool less(const K &a, const K &b) const {
        if constexpr (is_hashed)
            return a < b;
        else
            return KeyOrder{args}(a, b);
    }

    JP_DEVICE JoinEntry *table() const { return static_cast<JoinEntry *>(in_global(right.table)); }

    // The first of a pair of slots, which share a sector.
    JP_DEVICE JoinEntry *home_of(Bits hash) const {
        return table() + 2 * __umul64hi(top_of<uint64_t>(hash), uint64_t(slots / 2));
    }

  public:
    JP_DEVICE RightSide(const Args &args, const jpi_right_side &right)
        : args(args), right(right), n(item_count(args.n_right_device, right.bound)),
          slots(jpi_join_homes(n, right.slot_eighths)) {}

    JP_DEVICE int64_t size() const { return n; }
    JP_DEVICE const SortedKey &key(int64_t i) const {
        return static_cast<const SortedKey *>(right.keys)[i];
    }

    // Whether key i + 1 is there, and equals key i.
    JP_DEVICE bool repeats(int64_t i) const { return i + 1 < n && !less(key(i), key(i + 1)); }

    // Most runs are short, so it gallops.
    JP_DEVICE int64_t run_length(int64_t start) const {
        auto is_in_run = [&](int64_t k) { return !less(key(start), key(start + k)); };
        int64_t past = 2;
        while (past < n - start && is_in_run(past))
            past *= 2;
        return first_failing(past / 2, lesser(past, n - start), is_in_run);
    }

    JP_DEVICE Match match_at(int64_t start) const {
        return repeats(start) ? Match::of_run(Word(start))
                              : Match{static_cast<const Word *>(right.positions)[start]};
    }

    JP_DEVICE Match search(const SortedKey &wanted) const {
        int64_t start =
            first_failing(int64_t(0), n, [&](int64_t i) { return less(key(i), wanted); });
        return start < n && !less(wanted, key(start)) ? match_at(start) : Match::none();
    }

    // No two threads insert the same key.
    JP_DEVICE void insert(Bits hash, Match match) const {
        using Atomic = Conditional<sizeof(Word) == 4, unsigned, unsigned long long>;
        JoinEntry *entries = home_of(hash);
        for (int k = 0; k < JPI_JOIN_MAX_PROBES; k++)
            if (!atomicCAS(reinterpret_cast<Atomic *>(&entries[k].inverted_match), 0,
                           ~match.word)) {
                entries[k].hash = hash;
                return;
            }
    }

    // It gives nothing if only a search can tell.
    JP_DEVICE Maybe<Match> look_up(Bits hash) const {
        const JoinEntry *entries = home_of(hash);
        JP_NO_UNROLL
        for (int k = 0; k < JPI_JOIN_MAX_PROBES; k += 2) {
            auto pair = load_pack<2, true>(entries + k);
            if (!pair[0].inverted_match || pair[0].hash == hash)
                return Match{Word(~pair[0].inverted_match)};
            if (!pair[1].inverted_match || pair[1].hash == hash)
                return Match{Word(~pair[1].inverted_match)};
        }
        return {};
    }
};

} // namespace jp::detail::group
