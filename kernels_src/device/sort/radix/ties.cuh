// What a random sample tells of how keys tie in their top bytes.
#pragma once

#include <jitprim/device/sort/radix/schedule.cuh>
#include <jitprim/device/sort/varying_bytes.cuh>

namespace jp::detail::sort {

// The shared memory that counts digits, and holds a sample before and after.
constexpr int table_words = radix_bins * 32;

template <class T>
JP_DEVICE void clear_words(T *words, int64_t count, int64_t thread, int64_t team) {
    constexpr int at_once = 16 / sizeof(T);
    JP_NO_UNROLL
    for (int64_t k = thread * at_once; k < count; k += team * at_once)
        store_pack<true>(words + k, Pack<T, at_once>{});
}

JP_DEVICE uint64_t mix(uint64_t word) {
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15;
    return (word ^ word >> 29) * 0xD6E8FEB86659FD93;
}

struct Ties {
    int total;   // of sampled keys that tie with an earlier one
    int longest; // of those with one key
};

// All threads call. The same seed gives the same keys.
struct Sample {
    const Args &args;
    int64_t n;
    uint32_t seed;
    int size = lesser(int(sqrtf(float(n))) / 2, table_words / 4 * 3);

    // It shows up to 16 times as many ties. A table more than half full would be slow.
    JP_DEVICE Sample enlarged() const {
        return {args, n, seed, greater(size, lesser(4 * size, table_words / 2))};
    }

    JP_DEVICE Bits at(int k) const {
        uint64_t random = mix((uint64_t(seed) << 32) + k + 1);
        return KeyOrder{args}.bits(args.keys.at(int64_t(__umul64hi(random, uint64_t(n)))));
    }

    // A bit for each byte in which some of the first few differ.
    JP_DEVICE uint32_t find_varying() const {
        return varying_bytes<KeyOrder::key_bytes, threads>(at(int(threadIdx.x)) ^ at(0));
    }

    // From byte `lowest` up. A word of the hash table has part of a hash, above its count of ties.
    JP_DEVICE Ties count_ties(uint32_t *table, int lowest) const {
        constexpr uint32_t count_mask = table_words - 1;
        __shared__ Ties ties;
        clear_words(table, table_words, threadIdx.x, threads);
        if (threadIdx.x == 0)
            ties = {};
        __syncthreads();
        JP_NO_UNROLL
        for (int k = int(threadIdx.x); k < size; k += threads) {
            Bits top = at(k) >> 8 * lowest;
            uint64_t hash = mix(uint64_t(top) + mix(uint64_t(jp_u128(top) >> 64) + 1));
            uint32_t mark = (uint32_t(hash >> 19) | table_words) & ~count_mask,
                     slot = uint32_t(hash >> 51), found;
            while ((found = atomicCAS(table + slot % table_words, 0u, mark)) &&
                   (found & ~count_mask) != mark)
                slot++;
            if (found) {
                atomicAdd(&ties.total, 1);
                atomicMax(&ties.longest,
                          int(atomicAdd(table + slot % table_words, 1u) & count_mask) + 1);
            }
        }
        __syncthreads();
        Ties found = ties;
        __syncthreads();
        return found;
    }

    // The length of the run that a random key seems to be in.
    JP_DEVICE float usual_run(Ties ties) const {
        return 2 * float(ties.total) * float(n) / (float(size) * float(size));
    }

    // Whether many runs of keys that tie seem to be well over `run` long.
    JP_DEVICE bool shows_longer_runs(Ties ties, float run) const {
        float expected = 0.5f * float(size) * float(size) * run / float(n);
        return float(ties.total) > expected + 3 * sqrtf(expected) + 2;
    }

    // Whether any one seems to be.
    JP_DEVICE bool shows_a_longer_run(Ties ties, float run) const {
        return float(ties.longest) > 3 * float(size) * run / float(n) + 4;
    }
};

} // namespace jp::detail::sort
