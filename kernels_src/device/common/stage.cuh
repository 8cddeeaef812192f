// A tile staged in shared memory, where waiting for other tiles costs no registers.
//
// Each thread owns `Packs` consecutive packs of N items. With an odd number of packs, there are no
// bank conflicts. A warp moves its own part in and out, so no block barrier is involved. Where
// the GPU has bulk copies, they move aligned arrays.
#pragma once

#include <jitprim/arch/bulk.cuh>
#include <jitprim/device/common/packs.cuh>
#include <jitprim/device/common/sizes.h>
#include <jitprim/device/common/warp_span.cuh>

namespace jp::detail {

template <class T, int N, int Packs, int Threads>
class Stage {
    static constexpr int items = N * Packs, warp_items = 32 * items;
    static constexpr uint32_t warp_bytes = warp_items * sizeof(T);

    static_assert(Threads > 0 && Threads % 32 == 0 && sizeof(T) <= JPI_MAX_STAGED_ITEM_BYTES);

    using Span = WarpSpan<T, N, Packs, 32, false>;
    Span part; // this warp's

    template <class View>
    static constexpr bool in_bulk = has_bulk_copy &&is_aligned_array<View, T>;

  public:
    // Of shared memory, aligned to 16 bytes and for T: the items, and an mbarrier for each warp.
    static constexpr int bytes = jpi_stage_bytes(sizeof(T), items, Threads);

    // The tile starts at position `tile_first` and has `tile_count` items.
    JP_DEVICE Stage(void *memory, int64_t tile_first, int tile_count)
        : part{static_cast<T *>(memory) + warp_index() * warp_items,
               tile_first + warp_index() * warp_items, 0,
               Slot(greater(0, lesser(warp_items, tile_count - warp_index() * warp_items)))} {}

    JP_DEVICE T *of_warp() const { return part.items; }

    // This thread's items, and how many of them there are.
    JP_DEVICE T *mine() const { return part.items + lane_index() * items; }
    JP_DEVICE int my_count() const {
        return greater(0, lesser(items, count() - lane_index() * items));
    }

    // Prefetches the tile at `tile_first` into L2, if it lies whole below `n`.
    template <class View>
    JP_DEVICE static void prefetch(const View &view, int64_t tile_first, int64_t n) {
        using Item = typename View::Item;
        if constexpr (has_bulk_copy && is_array_of<View, Item>)
            if (threadIdx.x == Threads - 1 && tile_first + Threads * items <= n) {
                auto start = reinterpret_cast<const unsigned char *>(view.data + tile_first);
                uint32_t skew = is_aligned_array<View, Item> ? 0 : -uintptr_t(start) % 16;
                bulk_prefetch(start + skew, (Threads * items * sizeof(Item) - skew) / 16 * 16);
            }
    }

    // A stage is loaded once. Other work, such as loading another, can go between the two halves.
    template <class View>
    JP_DEVICE void start_load(const View &view) const {
        if constexpr (in_bulk<View>) {
            if (lane_index() == 0 && bulk_count() > 0)
                start_bulk_load(part.items, view.data + part.first, bulk_count() * sizeof(T),
                                barrier());
            if (int k = bulk_count() + lane_index(); k < count())
                part.items[k] = view.at(part.first + k);
        } else {
            part.start_load(view);
        }
    }

    template <class View>
    JP_DEVICE void await_load(const View &) const {
        if constexpr (!in_bulk<View> && Span::template copies<View>)
            await_copies();
        __syncwarp();
        if constexpr (in_bulk<View>)
            if (bulk_count() > 0)
                await_bulk_load(barrier());
    }

    template <class View>
    JP_DEVICE void store(const View &view) const {
        if constexpr (in_bulk<View>)
            if (count() == warp_items) {
                release_to_bulk_store();
                __syncwarp();
                if (lane_index() == 0)
                    bulk_store(view.data + part.first, part.items, warp_bytes);
                return;
            }
        __syncwarp();
        part.template store<in_bulk<View> ? 1 : 4>(view);
    }

    // Calls visit(pack, k) for this thread's items in order, where k is the number of the pack's
    // first item among them. Items that fill no pack come as packs of one. With `Write`, what it
    // leaves in the pack goes back. The loop is unrolled by `Unrolled` packs.
    template <bool Write, int Unrolled = Packs, class Visit>
    JP_DEVICE void visit(const Visit &visit) const {
        int valid = my_count();
        if (valid == items) {
            JP_UNROLL_BY(Unrolled)
            for (int k = 0; k < items; k += N)
                visit_one<N, Write>(k, visit);
            return;
        }
        int k = 0;
        JP_NO_UNROLL
        for (; k + N <= valid; k += N)
            visit_one<N, Write>(k, visit);
        JP_NO_UNROLL
        for (; N > 1 && k < valid; k++)
            visit_one<1, Write>(k, visit);
    }

  private:
    JP_DEVICE int count() const { return int(part.high); }

    // The part's first items, as many as end on a multiple of 16 bytes.
    JP_DEVICE int bulk_count() const { return count() & -(16 / Chunks<sizeof(T), 16>::width); }

    JP_DEVICE uint64_t *barrier() const {
        T *end = part.items + (Threads / 32 - warp_index()) * warp_items;
        return reinterpret_cast<uint64_t *>(end) + warp_index();
    }

    template <int Size, bool Write, class Visit>
    JP_DEVICE void visit_one(int k, const Visit &visit) const {
        Pack<T, Size> pack = load_pack<Size, true>(mine() + k);
        visit(pack, k);
        if constexpr (Write)
            store_pack<true>(mine() + k, pack);
    }
};

// The same for items too big for shared memory: each thread holds just one.
template <class T>
class Unstaged {
    Pack<T, 1> held;
    int64_t position;
    bool valid;

  public:
    static constexpr int bytes = 0;

    JP_DEVICE Unstaged(void *, int64_t tile_first, int tile_count)
        : position(tile_first + threadIdx.x), valid(int(threadIdx.x) < tile_count) {}

    JP_DEVICE T *mine() { return held.items; }
    JP_DEVICE int my_count() const { return valid; }

    template <class View>
    JP_DEVICE static void prefetch(const View &, int64_t, int64_t) {}

    template <class View>
    JP_DEVICE void start_load(const View &view) {
        if (valid)
            held.set(0, convert<T>(view.at(position)));
    }

    template <class View>
    JP_DEVICE void await_load(const View &) const {}

    template <class View>
    JP_DEVICE void store(const View &view) const {
        if (valid)
            view.put(position, held[0]);
    }

    template <bool Write, int Unrolled = 1, class Visit>
    JP_DEVICE void visit(const Visit &visit) {
        if (valid)
            visit(held, 0);
    }
};

static_assert(JPI_MAX_STAGED_ITEM_BYTES == max_small_item_bytes);

template <class T, int N, int Packs, int Threads>
requires(sizeof(T) <= max_small_item_bytes || N * Packs == 1) using StageFor =
    Conditional<(sizeof(T) > max_small_item_bytes), Unstaged<T>, Stage<T, N, Packs, Threads>>;

} // namespace jp::detail
