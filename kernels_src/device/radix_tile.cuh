// What the steps of a radix sort keep in shared memory. The prelude gives what radix_plan.cuh
// needs, items and threads.
#pragma once

#include <jitprim/arch/async_copy.cuh>
#include <jitprim/device/digit_pass.cuh>
#include <jitprim/device/radix_plan.cuh>

namespace jp::detail {

constexpr int tile_items = threads * items;

// Shared memory is read or claimed this many times before any result is used, to wait only once.
constexpr int batch = lesser(items, 4);

JP_DEVICE void forget_derived(Carried (&keys)[items]) {
    JP_UNROLL
    for (Carried &key : keys)
        key = afresh(key);
}

// src/primitives/radix_sort.c knows its size.
struct TileStorage {
    BlockRadixRankStorage<threads> rank;
    Count shifts[radix_bins]; // from a position in the sorted tile to one in the output
    alignas(16) Room<Carried, tile_items> keys;                       // sorted
    alignas(16) uint16_t origins[needs_stability ? tile_items : 1];   // of the sorted keys
    alignas(16) Room<Payload, has_payload ? tile_items : 1> payloads; // as they came

    JP_DEVICE void place(uint32_t rank, const Carried &key, int origin) {
        keys[int(rank)] = key;
        if (needs_stability)
            origins[rank] = uint16_t(origin);
    }

    // All threads call. The payloads are there after await_copies and a barrier.
    template <class View>
    JP_DEVICE void start_payload_load(const View &view, int64_t first, int count) {
        if constexpr (is_array_of<View, Payload>)
            if (uintptr_t(view.data + first) % 16 == 0 && count == tile_items) {
                auto *to = reinterpret_cast<uint4 *>(&payloads);
                auto *from = reinterpret_cast<const uint4 *>(view.data + first);
                for (int k = int(threadIdx.x); k < int(sizeof payloads / 16); k += threads)
                    start_copy<16>(to + k, from + k);
                return;
            }
        JP_UNROLL_BY(4)
        for (int k = 0; k < items; k++) {
            int at = int(threadIdx.x) + k * threads;
            payloads[at] = view.at(first + lesser(at, count - 1));
        }
    }

    // All threads call. Of the first `count` records, each goes where `aim(key, position)` says, if
    // it says anything.
    template <class Aim>
    JP_DEVICE void write(const Route &route, int count, const Aim &aim) {
        int at = int(threadIdx.x);
        JP_NO_UNROLL
        for (; at < count - (batch - 1) * threads; at += batch * threads)
            write_some<batch>(route, at, aim);
        JP_NO_UNROLL
        for (; at < count; at += threads)
            write_some<1>(route, at, aim);
    }

  private:
    template <int N, class Aim>
    JP_DEVICE void write_some(const Route &route, int first, const Aim &aim) {
        Carried some_keys[N];
        Payload some_payloads[N];
        Maybe<Count> to[N];
        JP_UNROLL
        for (int k = 0, at = first; k < N; k++, at += threads) {
            some_keys[k] = keys[at];
            to[k] = aim(some_keys[k], at);
            if (has_payload)
                some_payloads[k] = payloads[origins[at]];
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

} // namespace jp::detail
