// Onesweep: a stable partition into 256 parts, by any function of the key, in one pass over memory.
//
// A block ranks a tile in shared memory, learns by a decoupled look-back where each digit's records
// go, and scatters them. Keys pass through registers. Payloads are copied to shared memory as they
// come, and picked from there by the origins of the ranked keys.
//
// Ranking by atomics is stable only if the GPU serves lanes that collide in order, which CUDA does
// not promise. So each tile is checked during the look-back, and ranked again if it must be.
#pragma once

#include <jitprim/arch/async_copy.cuh>
#include <jitprim/block/radix_sort.cuh>
#include <jitprim/device/engines/digit_look_back.cuh>
#include <jitprim/device/engines/onesweep.h>
#include <jitprim/device/engines/route.cuh>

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

// It changes no key, as threadIdx.y is 0. Between two uses of them, it stops ptxas from keeping in
// registers all that it has worked out from them.
template <class T, int N>
JP_DEVICE void make_opaque(T (&keys)[N]) {
    JP_UNROLL
    for (T &key : keys)
        key = move_words(key, [](uint32_t word) { return word ^ threadIdx.y; });
}

// Whether, for any of `count` items, both `is_suspect(before, item)` and the costlier
// `is_wrong(position)` hold. `Team` threads call, each for its own stretch of an odd number of packs.
// `all` is aligned to 16.
template <int Team, int Most, class T, class IsSuspect, class IsWrong>
JP_DEVICE bool any_neighbours(const T *all, int count, int member, const IsSuspect &is_suspect,
                              const IsWrong &is_wrong) {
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
            found |= is_suspect(before, pack[k]);
            before = pack[k];
        }
    }
    JP_NO_UNROLL
    for (int at = greater(found ? member * each : first, 1); at < end; at++)
        if (is_suspect(all[at - 1], all[at]) && is_wrong(at))
            return true;
    return false;
}

// Whether any neighbours of one digit have changed places, by where the sorted keys came from. Rows
// are ranked one after another, so only those of one row can have.
template <int Team, int Most, class DigitAt>
JP_DEVICE bool any_ties_swapped(const uint16_t *origins, int count, int member,
                                const DigitAt &digit_at) {
    return any_neighbours<Team, Most>(
        origins, count, member, [](int a, int b) { return uint32_t(a - b - 1) < 31; },
        [&](int at) { return digit_at(at - 1) == digit_at(at); });
}

template <int Bytes>
JP_DEVICE void start_copies(void *to, const void *from, int total_bytes) {
    using Chunk = typename Chunks<Bytes, Bytes>::Chunk;
    for (int k = int(threadIdx.x); k < total_bytes / Bytes; k += threads)
        start_copy<Bytes>(static_cast<Chunk *>(to) + k, static_cast<const Chunk *>(from) + k);
}

// All threads call. The items are in shared memory after await_copies and a barrier.
template <class T, int Size, class View>
JP_DEVICE void start_tile_load(Uninitialized<T, Size> &to, const View &view, int64_t first,
                               int count) {
    if constexpr (is_array_of<View, T>) {
        if (uintptr_t(view.data + first) % 16 == 0 && count == Size)
            return start_copies<16>(&to, view.data + first, sizeof to);
        if constexpr (alignof(T) >= 4)
            return start_copies<lesser<int>(alignof(T), 16)>(&to, view.data + first,
                                                             count * sizeof(T));
    }
    JP_UNROLL_BY(4)
    for (int k = 0; k < divide_up(count, threads); k++) {
        int at = int(threadIdx.x) + k * threads;
        if (T item = view.at(first + lesser(at, count - 1)); Size % threads == 0 || at < Size)
            to[at] = item;
    }
}

// The shared memory of a tile. `Offset` holds any position in the output.
template <int Items, class Offset, bool KeepsDigits = false>
struct OnesweepStorage {
    static constexpr int size = threads * Items;
    // Shared memory is read or ranked in so many times before any result is used, to wait only once.
    static constexpr int batch = lesser(Items, 4);

    BlockRadixRankStorage<threads> rank;
    Offset shifts[radix_bins]; // from a slot of the tile to a position in the output
    alignas(16) Uninitialized<RecordKey, size> keys;                     // by rank
    alignas(16) uint16_t origins[shows_ties ? size : 1];                 // of those keys
    alignas(16) Uninitialized<Payload, has_payload ? size : 1> payloads; // as they came
    uint8_t digits[KeepsDigits ? size : 1];                              // of the keys

    JP_DEVICE static constexpr int64_t bytes() {
        return jpi_onesweep_bytes(threads, Items,
                                  sizeof(RecordKey) + has_payload * sizeof(Payload) + KeepsDigits,
                                  shows_ties, sizeof(Offset));
    }

    JP_DEVICE static OnesweepStorage &in_dynamic_shared() {
        static_assert(threads >= radix_bins && radix_bins == JPI_RADIX_BINS && size <= 1 << 16);
        static_assert(sizeof(OnesweepStorage) <= bytes());
        return *reinterpret_cast<OnesweepStorage *>(dynamic_shared());
    }

    JP_DEVICE void put(uint32_t slot, const RecordKey &key, int origin, uint32_t digit = 0) {
        keys[int(slot)] = key;
        if (KeepsDigits)
            digits[slot] = uint8_t(digit);
        if (shows_ties)
            origins[slot] = uint16_t(origin);
    }

    // All threads call. Of the first `count` records, each goes to the position that
    // `target(key, slot)` gives, if it gives any.
    template <class Route, class Target>
    JP_DEVICE void write(const Route &route, int count, const Target &target) {
        int slot = int(threadIdx.x);
        JP_NO_UNROLL
        for (; slot < count - (batch - 1) * threads; slot += batch * threads)
            write_some<batch>(route, slot, target);
        JP_NO_UNROLL
        for (; slot < count; slot += threads)
            write_some<1>(route, slot, target);
    }

  private:
    template <int N, class Route, class Target>
    JP_DEVICE void write_some(const Route &route, int first, const Target &target) {
        RecordKey some_keys[N];
        Payload some_payloads[N];
        Maybe<Offset> to[N];
        JP_UNROLL
        for (int k = 0, slot = first; k < N; k++, slot += threads) {
            some_keys[k] = keys[slot];
            to[k] = target(some_keys[k], slot);
            if (has_payload)
                some_payloads[k] = payloads[origins[slot]];
        }
        auto put_all = [&](const auto &out, const auto &all) {
            JP_UNROLL
            for (int k = 0; k < N; k++)
                if (to[k].present)
                    out.put(int64_t(to[k].value), all[k]);
        };
        route.write_keys([&](const auto &out) { put_all(out, some_keys); });
        route.write_payloads([&](const auto &out) { put_all(out, some_payloads); });
    }
};

// The digits of a pass of an LSD radix sort. `Earlier()` gives the bits that earlier passes have
// sorted by.
template <class Earlier>
struct RadixDigits {
    const Args &args;
    int digit_index;
    Earlier earlier;

    JP_DEVICE uint32_t operator()(const RecordKey &key) const {
        return digit_of(bits_of(args, key), digit_index);
    }

    // Where ties do not show, a pass is right if it keeps those bits sorted within each digit.
    template <int Team, int Most>
    JP_DEVICE bool any_out_of_order(const RecordKey *keys, int count, int member) const {
        KeyOrder::Bits before = earlier(), sorted = before | KeyOrder::Bits(radix_bins - 1)
                                                                 << 8 * digit_index;
        auto falls = [&](auto a, auto b) {
            return (bits_of(args, a) & sorted) > (bits_of(args, b) & sorted);
        };
        return before &&
               any_neighbours<Team, Most>(keys, count, member, falls, [](int) { return true; });
    }
};

// One tile, of `count` records from `first` on. All threads call the public functions, in their
// order. `Digits` gives a key's digit; unless `shows_ties`, it is like RadixDigits in all. Where digits
// are costly, it has `find_all` for a thread's keys, and each key's is found only once.
// `Rerank` is for tests: it stands in for a GPU that serves odd lanes first.
template <int Items, class Offset, class Route, class Digits, bool Rerank = false>
struct OnesweepTile {
    static constexpr bool keeps_digits = requires { Digits::are_costly; };
    using Storage = OnesweepStorage<Items, Offset, keeps_digits>;
    using Keys = RecordKey[Items];

    Storage &storage;
    const Route &route;
    Digits digit;
    int64_t first;
    int count;
    mutable uint32_t kept_digits[(Items + 3) / 4];

    // Keys past the tile's end become zeros.
    JP_DEVICE void load(Keys &keys) const {
        int start = position_in_rows<Items>(0);
        route.read_keys(
            [&](const auto &view) { load_strided<32>(keys, view, first + start, count - start); });
    }

    // Thread d calls publish(count of digit d), and gets that count. A barrier must follow.
    template <class Publish>
    JP_DEVICE uint32_t count_digits(const Keys &keys, const Publish &publish) const {
        WarpCounters counters(storage.rank);
        counters.clear();
        if constexpr (keeps_digits) {
            digit.find_all(keys, [&](int k, uint32_t found) {
                kept_digits[k / 4] = (k % 4 ? kept_digits[k / 4] : 0) | found << 8 * (k % 4);
                atomicAdd(counters.of_digit + found, 1u);
            });
        } else {
            JP_UNROLL
            for (int k = 0; k < Items; k++)
                atomicAdd(counters.of_digit + digit(keys[k]), 1u);
        }
        if (int zeros = Items - rows())
            atomicSub(counters.of_digit + digit_at(keys, Items - 1), uint32_t(zeros));
        __syncthreads();
        uint32_t total = 0;
        counts_to_ranks(storage.rank, [&](int, uint32_t found) { publish(total = found); });
        return total;
    }

    // Puts the tile in shared memory, sorted by digit. A barrier must follow.
    JP_DEVICE void rank(Keys &keys) const {
        make_opaque(keys);
        if (keeps_digits)
            make_opaque(kept_digits);
        route.read_payloads(
            [&](const auto &view) { start_tile_load(storage.payloads, view, first, count); });
        if (!Rerank && __all_sync(all_lanes, rows() == Items) &&
            !WarpCounters::has_runs(digit_at(keys, Items / 2)))
            rank_full_rows(keys);
        else
            rank_by_runs(keys, rows());
    }

    // Thread d alone says at which position of the output the tile's records of digit d end.
    JP_DEVICE void set_global_end(Offset end) const {
        storage.shifts[threadIdx.x] = end - storage.rank.counters[threads / 32 - 1][threadIdx.x];
    }

    // It ends with a barrier. If there are enough others, neither the threads that look back nor the
    // last `Busy` take part in the check.
    template <int Busy = 0>
    JP_DEVICE void verify() const {
        constexpr bool has_spare = threads >= radix_bins + Busy + 128;
        constexpr int team = has_spare ? threads - radix_bins - Busy : threads;
        int member = int(threadIdx.x) - has_spare * radix_bins;
        bool is_wrong = member >= 0 && (!Busy || member < team) && sees_disorder<team>(member);
        if (has_payload)
            await_copies();
        if (__syncthreads_or(is_wrong)) {
            JP_FALLBACK("onesweep_reranked");
            rank_again();
            __syncthreads();
        }
    }

    // Each record goes to bounded(its position).
    template <class Bounded>
    JP_DEVICE void scatter(const Bounded &bounded) const {
        storage.write(route, count, [&](const RecordKey &key, int slot) {
            return Maybe<Offset>{bounded(Offset(storage.shifts[digit_in(slot, key)] + slot)), true};
        });
    }

  private:
    static constexpr int batch = Storage::batch;

    JP_DEVICE uint32_t digit_at(const Keys &keys, int k) const {
        return keeps_digits ? digit_of(kept_digits[k / 4], k % 4) : digit(keys[k]);
    }

    JP_DEVICE uint32_t digit_in(int slot, const RecordKey &key) const {
        return keeps_digits ? storage.digits[slot] : digit(key);
    }

    // In how many of its warp's rows this thread has a key.
    JP_DEVICE int rows() const {
        return greater(0, lesser(divide_up(count - position_in_rows<Items>(0), 32), Items));
    }

    JP_DEVICE void put(const RecordKey &key, int row, uint32_t slot, uint32_t its_digit) const {
        storage.put(slot, key, position_in_rows<Items>(row), its_digit);
    }

    JP_DEVICE void rank_full_rows(const Keys &keys) const {
        in_batches<Items, batch>(
            [&](int k) { return WarpCounters(storage.rank).rank_by_atomics(digit_at(keys, k)); },
            [&](int k, uint32_t slot) { put(keys[k], k, slot, digit_at(keys, k)); });
    }

    JP_DEVICE RunRank start_rank_by_runs(uint32_t mine) const {
        WarpCounters counters(storage.rank);
        if (!Rerank)
            return counters.start_rank_by_runs(mine);
        bool is_odd = lane_index() % 2;
        RunRank odd = counters.start_rank_by_runs(is_odd ? mine : counters.no_digit);
        RunRank even = counters.start_rank_by_runs(is_odd ? counters.no_digit : mine);
        return is_odd ? odd : even;
    }

    // Unrolled only in part, so that the kernel compiles quickly.
    JP_DEVICE void rank_by_runs(Keys &keys, int my_rows) const {
        JP_FALLBACK("onesweep_ranked_by_runs");
        JP_NO_UNROLL
        for (int row = 0; row < Items; row += batch, rotate<batch>(keys), rotate<1>(kept_digits))
            in_batches<batch, batch>(
                [&](int k) {
                    return start_rank_by_runs(row + k < my_rows ? digit_at(keys, k)
                                                                : WarpCounters::no_digit);
                },
                [&](int k, RunRank pending) {
                    if (uint32_t slot = pending.get(); row + k < my_rows)
                        put(keys[k], row + k, slot, digit_at(keys, k));
                });
    }

    template <int Team>
    JP_DEVICE bool sees_disorder(int member) const {
        if constexpr (shows_ties)
            return any_ties_swapped<Team, Storage::size>(
                storage.origins, count, member,
                [&](int slot) { return digit_in(slot, storage.keys[slot]); });
        else
            return digit.template any_out_of_order<Team, Storage::size>(&storage.keys[0], count,
                                                                        member);
    }

    // Takes back all ranks, and then finds them in the way that is certain to keep order. Keys are
    // read again; should they have changed, as where segments overlap, slots stay within the tile.
    JP_DEVICE void rank_again() const {
        WarpCounters counters(storage.rank);
        JP_NO_UNROLL
        for (int k = -Items; k < Items; k++) {
            int row = k < 0 ? k + Items : k, position = position_in_rows<Items>(row);
            bool has_key = position < count;
            RecordKey key = {};
            if (has_key)
                route.read_keys([&](const auto &keys) { key = keys.at(first + position); });
            if (k < 0 && has_key)
                atomicSub(counters.of_digit + digit(key), 1u);
            __syncwarp();
            uint32_t slot =
                counters.rank_by_match(k >= 0 && has_key ? digit(key) : counters.no_digit);
            if (k >= 0 && has_key)
                put(key, row, lesser<uint32_t>(slot, count - 1), digit(key));
        }
    }
};

} // namespace jp::detail
