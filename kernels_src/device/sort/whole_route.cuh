// The route of the records of a radix or sample sort without segments, and the steps that both have.
#pragma once

#include <jitprim/device/engines/route.cuh>
#include <jitprim/device/sort/turns.h>
#include <jitprim/thread/search.cuh>

namespace jp::detail::sort {

using Bits = KeyOrder::Bits;

// `views` are the call's inputs or outputs. `work` may be the memory of the outputs, and so of the
// inputs too.
enum class Buffer : uint8_t { views, spare, work };

JP_DEVICE Records records_of(Buffer buffer, const jpi_workspace &spare, const jpi_workspace &work) {
    return buffer == Buffer::views ? Records{} : records_in(buffer == Buffer::spare ? spare : work);
}

// Whether the verdict is for this launch of the `algorithm`. There is none for a short input.
JP_DEVICE bool has_turn(const jpi_turns *turns, uint32_t algorithm) {
    return !turns || __syncthreads_and(turns->verdict ==
                                       (order_is_bare ? algorithm : algorithm | JPI_NOT_BARE));
}

template <class K>
JP_DEVICE bool is_bare_float(const K &key) {
    if constexpr (is_float<K>)
        return key == key && bits_as<Unsigned<sizeof(K)>>(key) != ordered_bits(K(0));
    else
        return false;
}

struct WholeEnds {
    const Args &args;
    Position *positions; // for the gather, if one follows

    JP_DEVICE decltype(auto) keys() const { return record_keys(args, args.keys); }
    JP_DEVICE decltype(auto) payloads() const { return record_payloads(args.values); }
    JP_DEVICE const WholeEnds &positions_out() const { return *this; }

    JP_DEVICE void put(int64_t i, Position position) const {
        args.indices.put(i, position);
        if (gathers_keys<Args> || gathers_values<Args>)
            in_global(positions)[i] = position;
    }
};

using WholeRoute = Route<WholeEnds>;

// Whether the key of a record can be told from its bits, and that key.
constexpr bool bits_tell_key = carries_bits || KeyOrder::is_exact;

template <class Order = KeyOrder, class K = RecordKey>
JP_DEVICE K key_from_bits(Bits bits) {
    if constexpr (carries_bits)
        return K(bits);
    else if constexpr (Order::is_exact)
        return Order::key_of(bits);
    else
        return {};
}

// All threads call these three, for `count` records from `first` on.
//
// Each warp asks for its share to be brought to L2.
template <bool Payloads>
JP_DEVICE void prefetch_records(const WholeRoute &route, int64_t first, int count) {
    int share = divide_up(count, threads) * 32, at = share * warp_index();
    if (lane_index() != 0 || at >= count)
        return;
    auto prefetch = [&](const auto &view) {
        prefetch_items(view, first + at, lesser(share, count - at));
    };
    route.read_keys(prefetch);
    if (Payloads)
        route.read_payloads(prefetch);
}

JP_DEVICE void copy_records(const WholeRoute &route, int64_t first, int count) {
    constexpr int at_once =
        greater<int>(1, lesser<int>(8, 48 / (sizeof(RecordKey) + has_payload * sizeof(Payload))));
    JP_NO_UNROLL
    for (int at = int(threadIdx.x); at < count; at += at_once * threads) {
        RecordKey keys[at_once];
        Payload payloads[at_once];
        int64_t i = first + at;
        int left = count - at;
        route.read_keys([&](const auto &in) { load_strided<threads>(keys, in, i, left); });
        route.read_payloads([&](const auto &in) { load_strided<threads>(payloads, in, i, left); });
        route.write_keys([&](const auto &out) { store_strided<threads>(out, keys, i, left); });
        route.write_payloads(
            [&](const auto &out) { store_strided<threads>(out, payloads, i, left); });
    }
}

// Writes keys that are known from their counts: key_of(r) from starts[r] on.
template <int Runs, class Start, class KeyOf>
JP_DEVICE void fill_runs(const Args &args, const Start (&starts)[Runs], int64_t first, int count,
                         const KeyOf &key_of) {
    int share = divide_up(count, threads) * 32, end = lesser(share * (warp_index() + 1), count);
    JP_NO_UNROLL
    for (int at = share * warp_index() + lane_index(); at < end;) {
        Start offset = Start(first);
        int next = upper_bound(&starts[0], Runs, Start(offset + at), Less{});
        int run_end = next < Runs ? int(lesser<Start>(starts[next] - offset, end)) : end;
        auto key = key_of(next - 1);
        JP_UNROLL_BY(4)
        for (; at < run_end; at += 32)
            if constexpr (!shows_ties)
                args.keys_out.put(first + at, key);
    }
}

} // namespace jp::detail::sort
