// jp_scan with keys. Keys are only compared, so they pass through registers.
#include <jitprim/device/scan/scan_by_key.h>

#include <jitprim/device/engines/big_windows.cuh>
#include <jitprim/device/scan/restarts.cuh>

namespace jp::detail::scan {

using Key = decltype(Args::keys)::Item;

// The items of a view from `last` down.
template <class View>
struct Mirrored {
    using Item = typename View::Item;

    const View &view;
    int64_t last;

    JP_DEVICE Item at(int64_t i) const { return view.at(last - i); }

    template <int N>
    JP_DEVICE Pack<Item, N> load(int64_t i) const {
        return load_one_by_one<N>(*this, i);
    }

    JP_DEVICE void put(int64_t i, const Acc &value) const { view.put(last - i, value); }

    template <class P>
    JP_DEVICE void store(int64_t i, const P &items) const {
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            put(i + k, items[k]);
    }
};

template <class View>
JP_DEVICE decltype(auto) in_scan_order(const View &view, int64_t n) {
    if constexpr (reverse)
        return Mirrored<View>{view, n - 1};
    else
        return (view);
}

template <class Equal, class T>
JP_DEVICE bool in_one_run(const Equal &equal, const T &a, const T &b) {
    if constexpr (given<Equal>)
        return equal(a, b);
    else
        return a == b;
}

// A pack of keys, and the key before it. At position 0 that is the first key itself.
template <int N>
struct KeyPack {
    Key previous;
    Pack<Key, N> keys;

    JP_DEVICE void mark_runs(const Args &args, const Window<Acc> &window, int64_t i) const {
        uint32_t starts = i > 0 && !in_one_run(args.equal, previous, keys[0]);
        JP_UNROLL
        for (int k = 1; k < N; k++)
            starts |= uint32_t(!in_one_run(args.equal, keys[k - 1], keys[k])) << k;
        if (starts)
            window.mark(Slot(i - window.first), starts);
    }
};

template <class Keys>
struct KeyLoader {
    const Keys &keys;

    template <int N>
    JP_DEVICE KeyPack<N> load(int64_t i) const {
        return {keys.at(greater<int64_t>(i - 1, 0)), keys.template load<N>(i)};
    }
};

template <class Keys>
JP_DEVICE void mark_runs(const Args &args, const Keys &keys, const Window<Acc> &window) {
    constexpr int loads = lesser(packs, 3);
    KeyLoader<Keys> loader = {keys};
    auto mark = [&](const auto &loaded, int64_t i) { loaded.mark_runs(args, window, i); };
    int whole = int(window.high / pack);
    int64_t first = uint64_t(window.first) / pack;
    JP_NO_UNROLL
    for (int k = lane_index(); k < whole; k += 32 * loads)
        for_packs<pack, loads, 32>(loader, first + k, first + whole, mark);
    if (Slot k = whole * pack + lane_index(); pack > 1 && k < window.high)
        mark(loader.template load<1>(window.first + k), window.first + k);
}

constexpr int tile_items = warps * window_items;
static_assert(window_items % grain == 0);

JP_DEVICE Window<Acc> load_window(const Args &args, int64_t n, int64_t tile) {
    int64_t first = tile * tile_items + uniform(warp_index()) * window_items;
    Window<Acc> window({first, greater(first, n)});
    window.start_load(in_scan_order(args.in, n));
    mark_runs(args, in_scan_order(args.keys, n), window);
    window.await_load();
    return window;
}

template <class T>
JP_DEVICE void scan_runs(const Args &args, int64_t n, uint64_t *state) {
    CarryLookBack<T> look_back(state);
    if (look_back.number() * tile_items >= n)
        return look_back.abstain();
    Window<T> window = load_window(args, n, look_back.number());
    ScanFold fold = {args.op};
    scan_window(args, window, look_back.template before_thread<threads>(window.carry(fold), fold),
                [](Slot) { return 0; });
    window.store(in_scan_order(args.out, n));
}

template <walks_big T>
JP_DEVICE void scan_runs(const Args &args, int64_t n, uint64_t *state) {
    BigPair<Carry<T>> items;
    BigCarryLookBack<T> look_back(state, items);
    if (look_back.number() * tile_items >= n)
        return look_back.abstain();
    Window<T> window = load_window(args, n, look_back.number());
    look_back.run(
        lanes, [&](Carry<T> &carry) { load_carry(carry, window); }, args.op);
    scan_big_window<exclusive>(window, items, args.init, args.op);
    window.store(in_scan_order(args.out, n));
}

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * tile_items >= params.bound);
    require_windows<Acc>();
}

JP_KERNEL(scan_by_key, threads, resident_blocks) {
    scan_runs<Acc>(args, item_count(args.n_device, params.bound), params.state);
}

} // namespace jp::detail::scan
