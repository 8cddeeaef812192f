// A whole radix sort in one block.
#include <jitprim/device/sort/radix/radix_small.h>

#include <jitprim/device/sort/varying_bytes.cuh>
#include <jitprim/device/sort/whole_route.cuh>

namespace jp::detail::sort {

using SmallStorage = BlockRadixSortStorage<Bits, threads, items>;
using Sorter = BitsSorter<shows_ties, threads, items, SmallStorage, Bits>;

JP_DEVICE void sort_bits(Sorter &sorter, const WholeRoute &route, int n) {
    Bits any;
    route.read_keys([&](const auto &keys) {
        any = bits_of(route.args, keys.at(0));
        JP_UNROLL
        for (int k = 0; k < items; k++)
            sorter.bits[k] =
                bits_of(route.args, keys.at(lesser(position_in_rows<items>(k), n - 1)));
    });
    sort_by_varying_bytes<KeyOrder::key_bytes>(sorter, any, n);
}

JP_DEVICE void take_record(const WholeRoute &route, const SmallStorage &storage, int position,
                           RecordKey &key, Payload &payload) {
    if (carries_keys && bits_tell_key)
        key = key_from_bits(storage.bits[spread(position)]);
    else if (carries_keys)
        route.read_keys(
            [&](const auto &keys) { key = keys.at(storage.origins[spread(position)]); });
    route.read_payloads(
        [&](const auto &payloads) { payload = payloads.at(storage.origins[spread(position)]); });
}

JP_PRECONDITIONS() {
    JP_REQUIRE(gridDim.x == 1 && params.bound <= threads * items);
    JP_REQUIRE(dynamic_shared_bytes() >= sizeof(SmallStorage));
}

JP_KERNEL(radix_small, threads) {
    auto &storage = *reinterpret_cast<SmallStorage *>(dynamic_shared());
    int n = int(item_count(args.n_device, params.bound)), thread = int(threadIdx.x);
    if (n == 0)
        return;
    Records views = {};
    WholeRoute route = {args, {args, params.positions}, views, views};
    Sorter sorter(storage);
    sort_bits(sorter, route, n);

    RecordKey keys[items] = {};
    Payload payloads[items] = {};
    JP_UNROLL
    for (int k = 0; k < items; k++)
        if (thread + k * threads < n)
            take_record(route, storage, thread + k * threads, keys[k], payloads[k]);
    if (shows_ties)
        __syncthreads(); // an output may be an input
    route.write_keys(
        [&](const auto &out) { store_strided<threads>(out, keys, thread, n - thread); });
    route.write_payloads(
        [&](const auto &out) { store_strided<threads>(out, payloads, thread, n - thread); });
}

} // namespace jp::detail::sort
