// A hash table from keys to ids, which all threads fill as they read it.
//
// Every word of an entry has 32 bits of the key under the id plus one, so it is its own ready flag: a
// reader needs no fence, may use its L1 cache, and any key is valid. A key stays within one bucket of
// slots. So no search is long, and whether a bucket overflows does not depend on timing.
#pragma once

#include <jitprim/device/group/by_key/hashed.h>
#include <jitprim/device/group/key_hash.cuh>

namespace jp::detail::group {

constexpr uint32_t no_id = ~0u;

struct GroupEntry {
    static constexpr int count = sizeof(Bits) / 4;
    static constexpr uint64_t empty = 0, claimed = 1; // the first word, before it is ready

    Pack<uint64_t, count> words;

    JP_DEVICE uint32_t id() const { return uint32_t(words[0] >> 32) - 1; }

    JP_DEVICE bool is_ready() const {
        bool ready = true;
        JP_UNROLL
        for (int k = 0; k < count; k++)
            ready &= words[k] >> 32 != 0;
        return ready;
    }

    JP_DEVICE bool has(Bits bits) const {
        bool is_same = true;
        JP_UNROLL
        for (int k = 0; k < count; k++)
            is_same &= uint32_t(words[k]) == uint32_t(bits >> 32 * k);
        return is_same;
    }
};

struct GroupTable {
    uint64_t *words;
    int slot_bits;

    JP_DEVICE uint32_t home_of(Bits bits) const {
        return top_of<uint32_t>(hash_of(bits)) >> (32 - slot_bits);
    }

    // The entry as it was at some time.
    JP_DEVICE GroupEntry peek(uint32_t slot) const {
        return {load_pack<GroupEntry::count, true>(words_of(slot))};
    }

    // The id of a key, from the entry at its home on, or no_id if peeking does not show it.
    JP_DEVICE uint32_t find(Bits bits, uint32_t home, GroupEntry entry) const {
        for (uint32_t slot = home; entry.is_ready(); entry = peek(slot)) {
            if (entry.has(bits))
                return entry.id();
            if (slot = next(slot); slot == home)
                break;
        }
        return no_id;
    }

    // The id of a key, which is new_id() if it is not there yet; no_id if its bucket is full, or once
    // `*stop` is set.
    template <class NewId>
    JP_DEVICE uint32_t insert(Bits bits, const uint64_t *stop, const NewId &new_id) const {
        uint32_t slot = home_of(bits);
        for (int passed = 0; passed < JPI_BUCKET_SLOTS;) {
            GroupEntry entry = read(slot);
            if (load_relaxed(stop))
                break;
            if (entry.is_ready()) {
                if (entry.has(bits))
                    return entry.id();
                slot = next(slot);
                passed++;
            } else if (entry.words[0] == GroupEntry::empty && claim(slot)) {
                uint32_t id = new_id();
                publish(slot, bits, id);
                return id;
            }
        }
        return no_id;
    }

  private:
    JP_DEVICE uint64_t *words_of(uint32_t slot) const {
        return in_global(words) + slot * GroupEntry::count;
    }

    JP_DEVICE static uint32_t next(uint32_t slot) {
        return (slot & -JPI_BUCKET_SLOTS) | (slot + 1) % JPI_BUCKET_SLOTS;
    }

    JP_DEVICE GroupEntry read(uint32_t slot) const {
        GroupEntry entry;
        JP_UNROLL
        for (int k = 0; k < GroupEntry::count; k++)
            entry.words.set(k, load_relaxed(words_of(slot) + k));
        return entry;
    }

    JP_DEVICE bool claim(uint32_t slot) const {
        return atomicCAS(reinterpret_cast<unsigned long long *>(words_of(slot)), GroupEntry::empty,
                         GroupEntry::claimed) == GroupEntry::empty;
    }

    JP_DEVICE void publish(uint32_t slot, Bits bits, uint32_t id) const {
        JP_UNROLL
        for (int k = 0; k < GroupEntry::count; k++)
            store_relaxed(words_of(slot) + k, uint64_t(id + 1) << 32 | uint32_t(bits >> 32 * k));
    }
};

} // namespace jp::detail::group
