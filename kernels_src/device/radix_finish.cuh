// The last step for keys that are sorted by their top places: each finds its own position within
// its run of keys that tie there, by looking at its neighbours.
#pragma once

#include <jitprim/device/radix_pass.cuh>

namespace jp::detail {

// A tile is loaded with this many keys on either side. A longer run makes the finish fail.
constexpr int finish_reach = 64, finish_items = tile_items - 2 * finish_reach;

// How far the key at `at` must move. Keys [begin, end) of the storage are real.
JP_DEVICE Maybe<int> move_within_run(TileStorage &storage, const Route &route, Bits upper_bits,
                                     int at, int begin, int end) {
    Bits mine = route.bits(storage.keys[at]);
    int move = 0;
    JP_NO_UNROLL
    for (int distance = 1; distance <= finish_reach; distance++) {
        Bits before = route.bits(storage.keys[at - distance]);
        Bits after = route.bits(storage.keys[at + distance]);
        bool ties_before = at - distance >= begin && !((before ^ mine) & upper_bits);
        bool ties_after = at + distance < end && !((after ^ mine) & upper_bits);
        if (!ties_before && !ties_after)
            return move;
        move += (ties_after && after < mine) - (ties_before && before > mine);
    }
    return {};
}

// All threads call, with the storage free. Gives false where a thread met a run that is too long.
JP_DEVICE bool finish_tile(TileStorage &storage, const Route &route, const Step &step,
                           int64_t first, int64_t n) {
    int64_t origin = first - finish_reach;
    int thread = int(threadIdx.x);
    int begin = first ? 0 : finish_reach, end = int(lesser<int64_t>(tile_items, n - origin));
    route.read_keys([&](const auto &view) {
        Carried keys[items];
        JP_UNROLL
        for (int k = 0; k < items; k++)
            keys[k] = view.at(origin + greater(begin, lesser(thread + k * threads, end - 1)));
        JP_UNROLL
        for (int k = 0; k < items; k++)
            storage.keys[thread + k * threads] = keys[k];
    });
    __syncthreads();

    JP_NO_UNROLL
    for (int at = finish_reach + thread; at < lesser(end, finish_reach + finish_items);
         at += threads) {
        Payload payload;
        route.read_payloads([&](const auto &view) { payload = view.at(origin + at); });
        Maybe<int> move = move_within_run(storage, route, step.upper_bits(), at, begin, end);
        if (!move.present)
            return false;
        int64_t to = origin + at + move.value;
        route.write_keys([&](const auto &out) { out.put(to, storage.keys[at]); });
        route.write_payloads([&](const auto &out) { out.put(to, payload); });
    }
    return true;
}

} // namespace jp::detail
