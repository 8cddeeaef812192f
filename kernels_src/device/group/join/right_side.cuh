// Looks up keys in the sorted right side.
//
// The table is probed linearly, but never far. A key that finds no slot near its home is left out,
// and found by binary search, as all are that have no radix bits. So keys that collide cost a search
// each, and where they land in the table changes no result.
#pragma once

#include <jitprim/device/group/join/match.cuh>
#include <jitprim/device/group/key_hash.cuh>
#include <jitprim/thread/search.cuh>

namespace jp::detail::group {

struct alignas(lesser<size_t>(2 * greater(sizeof(Bits), sizeof(Word)), 16)) JoinEntry {
    Bits bits;
    Word inverted_match; // so that zero is an empty slot
};

template <class Order>
class RightSideOf {
    static constexpr int max_probes = 32;

    const jpi_right_side &right;
    Order order;
    int64_t n, slots;

    JP_DEVICE JoinEntry *table() const { return static_cast<JoinEntry *>(in_global(right.table)); }
    JP_DEVICE int64_t next(int64_t slot) const { return slot + 1 < slots ? slot + 1 : 0; }

  public:
    JP_DEVICE RightSideOf(const Args &args, const jpi_right_side &right)
        : right(right), order{args}, n(item_count(args.right_n_device, right.bound)),
          slots(jpi_join_slots(n, right.slot_eighths)) {}

    JP_DEVICE int64_t size() const { return n; }
    JP_DEVICE const Key &key(int64_t i) const { return static_cast<const Key *>(right.keys)[i]; }

    // Whether key i + 1 is there, and equals key i.
    JP_DEVICE bool repeats(int64_t i) const { return i + 1 < n && !order(key(i), key(i + 1)); }

    // Most runs are short, so it gallops.
    JP_DEVICE int64_t run_length(int64_t start) const {
        auto is_in_run = [&](int64_t k) { return !order(key(start), key(start + k)); };
        int64_t past = 2;
        while (past < n - start && is_in_run(past))
            past *= 2;
        return first_failing(past / 2, lesser(past, n - start), is_in_run);
    }

    JP_DEVICE Match match_at(int64_t start) const {
        return repeats(start) ? Match::of_run(Word(start))
                              : Match{static_cast<const Word *>(right.positions)[start]};
    }

    JP_DEVICE Match search(const Key &wanted) const {
        int64_t start =
            first_failing(int64_t(0), n, [&](int64_t i) { return order(key(i), wanted); });
        return start < n && !order(wanted, key(start)) ? match_at(start) : Match::none();
    }

    // It is even, so that the next slot is mostly in the same sector.
    JP_DEVICE int64_t home_of(Bits bits) const {
        return 2 * int64_t(__umul64hi(hash_of(bits), uint64_t(slots / 2)));
    }

    JP_DEVICE JoinEntry entry_at(int64_t slot) const {
        return load_pack<1, true>(table() + slot)[0];
    }

    // No two threads insert the same key.
    JP_DEVICE void insert(Bits bits, Match match) const {
        using Atomic = Conditional<sizeof(Word) == 4, unsigned, unsigned long long>;
        int64_t slot = home_of(bits);
        for (int probes = 0; probes < max_probes; probes++, slot = next(slot)) {
            JoinEntry &entry = table()[slot];
            if (!atomicCAS(reinterpret_cast<Atomic *>(&entry.inverted_match), 0, ~match.word)) {
                entry.bits = bits;
                return;
            }
        }
    }

    // Starts from the entry at the key's home. It gives nothing if only a search can tell.
    JP_DEVICE Maybe<Match> look_up(Bits bits, JoinEntry entry) const {
        for (int64_t slot = home_of(bits), probes = 1; entry.inverted_match && entry.bits != bits;
             entry = entry_at(slot = next(slot)))
            if (probes++ == max_probes)
                return {};
        return Match{Word(~entry.inverted_match)};
    }
};

using RightSide = RightSideOf<KeyOrder>;

template <int Code>
JP_DEVICE bool field_is_nan(const Key &key) {
    using Field = KeyField<Code & ~1>;
    if constexpr (Field::number == JPI_FIELD_FLOAT || Field::number == JPI_FIELD_BF16)
        return Field::bits(key) == typename Field::Bits(-1);
    else
        return false;
}

template <int... Codes, class K>
JP_DEVICE bool has_nan(const K &key, KeyFields<Codes...>) {
    if constexpr (is_float<K> && !KeyOrder::has_fields)
        return key != key;
    else
        return (field_is_nan<Codes>(key) || ...);
}

} // namespace jp::detail::group
