// A warp's items, parked in shared memory, and the boundaries among them at which folds restart.
//
// A window starts at a multiple of `grain`, so that packs are aligned, and holds items only from
// place `low` to below `high`. Each lane owns `packs` consecutive packs: an odd number, so that the
// lanes meet in no bank. The prelude gives pack, packs, lanes, grain and threads, from the function
// tile in src/primitives/walker.c.
#pragma once

#include <jitprim/arch/async_copy.cuh>
#include <jitprim/device/carry.cuh>
#include <jitprim/device/packs.cuh>
#include <jitprim/device/segments.cuh>

namespace jp::detail {

constexpr int warps = threads / 32, lane_items = pack * packs, window_items = lanes * lane_items;
static_assert(lane_items < 64 && grain % pack == 0);

// How many blocks should fit on a multiprocessor. That of sm_75 has shared memory for just one.
constexpr int resident_blocks = JP_ARCH == 750 ? 1 : residents;

// All lanes of a warp call each function, unless it says otherwise.
template <class T>
class Window {
    using Mask = Choose<(lane_items < 32), uint32_t, uint64_t>;
    static constexpr int mask_words = sizeof(Mask) / 4;

    T *items;
    Mask boundaries = 0; // bit k: one lies just before this lane's item k

    JP_DEVICE static uint32_t *marks_of(int lane) {
        __shared__ Mask marks[threads];
        return reinterpret_cast<uint32_t *>(marks + warp_index() * 32 + lane);
    }

    // The places of the whole packs among those from `from` to below `to`.
    struct Packs {
        int begin, end;

        JP_DEVICE Packs(int from, int to)
            : begin(lesser(to, (from + pack - 1) & -pack)), end(greater(begin, to & -pack)) {}
    };

    template <int Bytes>
    JP_DEVICE void start_copies(const T *source, int from, int to) const {
        constexpr int size = sizeof(T);
        auto *bytes = reinterpret_cast<const unsigned char *>(source + first);
        JP_NO_UNROLL
        for (int k = from * size + lane_index() * Bytes; k < to * size; k += 32 * Bytes)
            start_copy<Bytes>(reinterpret_cast<unsigned char *>(items) + k, bytes + k);
    }

    // Calls use(k) in one lane for each place that is in no whole pack.
    template <class Use>
    JP_DEVICE void for_loose_items(Packs whole, const Use &use) const {
        int lane = lane_index(), k = lane < 16 ? low + lane : whole.end + lane - 16;
        if (pack > 1 && k < (lane < 16 ? whole.begin : high))
            use(k);
    }

    template <int N, class Fold>
    JP_DEVICE Maybe<typename Fold::Partial> fold_packs(const Fold &fold, int from, int to) const {
        typename Fold::template Running<N> running;
        JP_NO_UNROLL
        for (int k = from; k < to; k += N)
            running.add(fold, load_pack<N, true>(items + k), first + k);
        return running.result(fold);
    }

    template <int N, class Change>
    JP_DEVICE void change_packs(int from, int to, const Change &change) const {
        Mask rest = boundaries >> ((from - lane_index() * lane_items) & (8 * sizeof(Mask) - 1));
        JP_NO_UNROLL
        for (int k = from; k < to; k += N, rest >>= N) {
            Pack<T, N> held = load_pack<N, true>(items + k);
            JP_UNROLL
            for (int j = 0; j < N; j++)
                held.set(j, change(held[j], bool(uint32_t(rest) >> j & 1)));
            store_pack<true>(items + k, held);
        }
    }

  public:
    int64_t first; // the position of place 0
    int low, high;

    // It takes as many of the first of `wanted` as fit.
    JP_DEVICE explicit Window(Range wanted)
        : items(reinterpret_cast<T *>(dynamic_shared()) + warp_index() * window_items),
          first(wanted.begin & -int64_t(grain)), low(int(wanted.begin - first)),
          high(int(lesser<int64_t>(wanted.end - first, window_items))) {
        __syncwarp();
        *reinterpret_cast<Mask *>(marks_of(lane_index())) = 0;
        __syncwarp();
    }

    JP_DEVICE T &operator[](int k) const { return items[k]; }

    // The lane that a boundary at place k belongs to, and the first place in use of a lane.
    JP_DEVICE static int owner(int k) { return lesser(int(unsigned(k) / lane_items), lanes - 1); }
    JP_DEVICE int start_of(int lane) const { return greater(low, lane * lane_items); }

    // Other work, such as marking, can go between this and await_load.
    template <class View>
    JP_DEVICE void start_load(const View &view) const {
        constexpr int pack_width = Chunks<pack * sizeof(T), 16>::width;
        constexpr int item_width = Chunks<sizeof(T), alignof(T)>::width;
        constexpr bool aligned = is_aligned_array<View, T>;
        Packs whole(low, high);
        if constexpr (aligned && item_width >= 4) {
            start_copies<pack_width>(view.data, whole.begin, whole.end);
            if (pack > 1 && high - low < window_items) {
                start_copies<item_width>(view.data, low, whole.begin);
                start_copies<item_width>(view.data, whole.end, high);
            }
        } else if constexpr (same<View, Array<T>> && item_width >= 4) {
            start_copies<item_width>(view.data, low, high);
        } else {
            if constexpr (aligned && pack_width >= 4)
                start_copies<pack_width>(view.data, whole.begin, whole.end);
            else if (int k = whole.begin + lane_index() * pack; k < whole.end)
                for_packs<pack, packs, 32>(
                    view, uint64_t(first + k) / pack, uint64_t(first + whole.end) / pack,
                    [&](const auto &loaded, int64_t i) {
                        store_pack<true>(items + int(i - first), convert_pack<T>(loaded));
                    });
            for_loose_items(whole, [&](int k) { items[k] = convert<T>(view.at(first + k)); });
        }
    }

    // Any one lane marks a boundary at k + j for each bit j of `bits`, which stay within a pack.
    JP_DEVICE void mark(int k, uint32_t bits = 1) const {
        int lane = owner(k), bit = k - lane * lane_items;
        atomicOr(marks_of(lane) + (mask_words > 1 ? bit >> 5 : 0), bits << (bit & 31));
    }

    // Waits for the items and the marks.
    JP_DEVICE void await_load() {
        await_copies();
        __syncwarp();
        boundaries = *reinterpret_cast<Mask *>(marks_of(lane_index()));
    }

    // Any one lane folds the places from `from` to below `to`, with a Fold as in fold.cuh.
    template <class Fold>
    JP_DEVICE Maybe<typename Fold::Partial> fold(const Fold &how, int from, int to) const {
        if constexpr (pack == 1)
            return fold_packs<1>(how, from, to);
        Packs whole(from, to);
        auto result = fold_packs<1>(how, from, whole.begin);
        result.append(fold_packs<pack>(how, whole.begin, whole.end), how);
        result.append(fold_packs<1>(how, whole.end, to), how);
        return result;
    }

    // What this lane's items hand on.
    template <class Fold>
    JP_DEVICE Carry<typename Fold::Partial> carry(const Fold &how) const {
        int own = lane_index() * lane_items;
        int last = boundaries ? 63 - __clzll((long long)boundaries) : 0;
        return Carry<typename Fold::Partial>::of(
            fold(how, greater(low, own + last), lesser(high, own + lane_items)), boundaries != 0);
    }

    // Replaces each of this lane's items, in order, with change(item, follows_a_boundary).
    template <class Change>
    JP_DEVICE void change(const Change &change) const {
        int from = start_of(lane_index()), to = lesser(high, (lane_index() + 1) * lane_items);
        Packs whole(from, to);
        __syncwarp();
        if constexpr (pack > 1)
            change_packs<1>(from, whole.begin, change);
        change_packs<pack>(whole.begin, whole.end, change);
        if constexpr (pack > 1)
            change_packs<1>(whole.end, to, change);
        __syncwarp();
    }

    template <class View>
    JP_DEVICE void store(const View &view) const {
        Packs whole(low, high);
        JP_UNROLL_BY(is_big<T> ? 1 : packs)
        for (int j = 0; j < packs; j++)
            if (int k = (j * 32 + lane_index()) * pack; k >= whole.begin && k < whole.end)
                view.store(first + k, load_pack<pack, true>(items + k));
        for_loose_items(whole, [&](int k) { view.put(first + k, items[k]); });
    }
};

// A Fold, as in fold.cuh, of items that convert to T.
template <class T, class Op>
struct FoldWith {
    using Partial = T;

    const Op &op;

    JP_DEVICE T operator()(const T &a, const T &b) const { return op(a, b); }

    template <int N>
    struct Running {
        Maybe<T> so_far;

        template <class P>
        JP_DEVICE void add(const FoldWith &fold, const P &items, int64_t) {
            so_far.append(fold_pack<T>(items, fold.op), fold.op);
        }

        JP_DEVICE const Maybe<T> &result(const FoldWith &) const { return so_far; }
    };
};

} // namespace jp::detail
