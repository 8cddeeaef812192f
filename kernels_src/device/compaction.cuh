// The engine of the primitives that pick some items and write them one after another. The prelude
// gives Count, pack, packs and threads; the host side is src/primitives/compaction.h.
//
// A block parks its tile in shared memory, and each thread marks its picks in a mask. Each warp
// lists where its picks lie, a look-back tallies those before it, and the warp walks its list, so
// that neighbouring lanes write neighbouring items. Items never move within shared memory.
//
// A tile tells its tally only once it has read its input, and writes only once it has the tallies
// of all before it. That makes it safe in place.
#pragma once

#include <jitprim/block/scan.cuh>
#include <jitprim/device/look_back.cuh>
#include <jitprim/device/stage.cuh>

namespace jp::detail {

constexpr int thread_items = pack * packs, warp_items = 32 * thread_items;
constexpr int tile_items = threads * thread_items;

// A bit for each of a thread's items.
using Mask = Choose<(thread_items > 32), uint64_t, uint32_t>;
static_assert(thread_items < 64);

JP_DEVICE int count_of(Mask mask) {
    return sizeof mask == 8 ? __popcll(mask) : __popc(uint32_t(mask));
}

// Of a mask that is not empty.
JP_DEVICE int first_of(Mask mask) {
    return (sizeof mask == 8 ? __ffsll(int64_t(mask)) : __ffs(int(mask))) - 1;
}

JP_DEVICE int last_of(Mask mask) {
    return sizeof mask == 8 ? 63 - __clzll(int64_t(mask)) : 31 - __clz(int(mask));
}

// A thread's view of the tile that its block's ticket stands for.
struct Tile {
    uint64_t *state;
    Ticket ticket;
    int64_t n, first;
    int count;
    unsigned char *free_memory;

    JP_DEVICE Tile(uint64_t *state, int64_t n)
        : state(state), ticket(take_block_ticket(state)), n(n),
          first(int64_t(ticket.number) * tile_items),
          count(int(lesser<int64_t>(tile_items, greater<int64_t>(0, n - first)))),
          free_memory(dynamic_shared()) {}

    JP_DEVICE void *take_memory(int bytes) {
        void *taken = free_memory;
        free_memory += divide_up(bytes, 128) * 128;
        return taken;
    }

    JP_DEVICE int64_t warp_first() const { return first + warp_index() * warp_items; }
    JP_DEVICE int64_t my_first() const { return first + int(threadIdx.x) * thread_items; }
    JP_DEVICE int my_count() const {
        return greater(0, lesser(thread_items, count - int(threadIdx.x) * thread_items));
    }

    JP_DEVICE Mask my_mask() const { return Mask((uint64_t(1) << my_count()) - 1); }

    // Whether this thread has the last item of all.
    JP_DEVICE bool has_last() const { return my_count() > 0 && my_first() + my_count() == n; }

    // The fold of the tallies of all earlier threads, of this tile and others. All threads call
    // this once; one that has no items gives any tally and gets none.
    template <class Tally, class Op>
    JP_DEVICE Maybe<Tally> tally_before(const Tally &mine, const Op &op) const {
        __shared__ BlockScanStorage<Tally, threads> storage;
        LookBack<Tally> look_back(state, ticket);
        return block_scan_after(storage, mine, op, divide_up(count, thread_items),
                                [&](const Tally &all) { return look_back.exchange(all, op); });
    }

    // The same for a tally that starts from zero.
    template <class Tally, class Op>
    JP_DEVICE Tally count_before(const Tally &mine, const Op &op) const {
        Maybe<Tally> before = tally_before(mine, op);
        return before.present ? before.value : Tally{};
    }

    // All that the threads of an empty tile do. The first tile is empty only if the input is.
    template <class Tally, class... Counts>
    JP_DEVICE void abstain(const Counts &...counts) const {
        LookBack<Tally>(state, ticket).abstain();
        if (first == 0 && threadIdx.x == 0)
            (counts.put(0, 0), ...);
    }
};

// The tile's items of one input, as T. They are on their way from construction until `await`.
template <class View, class T = typename View::Item>
class Column {
    using Store = StageFor<T, pack, packs, threads>;

    const View &view;
    Store store;

  public:
    using Item = T;
    static constexpr bool staged = Store::bytes > 0;

    // Tickets mostly follow the order of blocks, so memory can start while ours is on its way.
    JP_DEVICE static void prefetch(const View &view, int64_t n, int lead) {
        if (lead >= 0)
            Store::prefetch(view, (int64_t(blockIdx.x) + lead) * tile_items, n);
    }

    JP_DEVICE Column(const View &view, Tile &tile)
        : view(view), store(tile.take_memory(Store::bytes), tile.first, tile.count) {
        store.start_load(view);
    }

    JP_DEVICE void await() const {
        store.await_load(view);
        if constexpr (!staged) // nothing else waits for a load into registers
            __threadfence();
    }

    // This thread's items, and those of its warp. An unstaged column has only the former.
    JP_DEVICE T *mine() { return store.mine(); }
    JP_DEVICE const T *of_warp() { return mine() - lane_index() * thread_items; }

    // As Stage::visit.
    template <bool Write = false, class Visit>
    JP_DEVICE void visit(const Visit &visit) {
        store.template visit<Write>(visit);
    }
};

// An input that is left out, or not needed.
template <>
class Column<None, None> {
  public:
    template <class View>
    JP_DEVICE static void prefetch(const View &, int64_t, int) {}
    template <class View>
    JP_DEVICE Column(const View &, Tile &) {}
    JP_DEVICE void await() const {}
};

template <class View, bool Needed>
struct ColumnChoice {
    using Type = Column<View>;
};
template <class View>
struct ColumnChoice<View, false> {
    using Type = Column<None, None>;
};
template <class View, bool Needed = given<View>>
using ColumnOf = typename ColumnChoice<View, Needed>::Type;

// Whether a view is plain memory that holds T.
template <class View, class T>
constexpr bool is_array_of = same<View, Array<T, false>> || same<View, Array<T, true>>;

// What a warp has picked. All its lanes make every call together. Picks are numbered j = 0, 1, ...
class Picks {
    uint16_t *list; // the place of each among the warp's items
    Mask mask;
    int rank, count; // of the picks of earlier lanes, and of all lanes

    JP_DEVICE Picks(uint16_t *list, Mask mask) : list(list), mask(mask) {
        int through = warp_inclusive_scan(count_of(mask), Sum{});
        rank = through - count_of(mask);
        count = shuffle(through, 31);
        uint16_t *entry = list + through;
        JP_UNROLL
        for (int low = 8 * sizeof mask - 32; low >= 0; low -= 32) {
            JP_NO_UNROLL
            for (uint32_t bits = uint32_t(mask >> low); bits;) {
                int k = 31 - __clz(int(bits));
                *--entry = uint16_t(lane_index() * thread_items + low + k);
                bits ^= 1u << k;
            }
        }
        __syncwarp();
    }

  public:
    JP_DEVICE Picks(Tile &tile, Mask mask)
        : Picks(static_cast<uint16_t *>(tile.take_memory(tile_items * sizeof(uint16_t))) +
                    warp_index() * warp_items,
                mask) {}

    // Further picks, among the items that neither these nor any before them have taken.
    JP_DEVICE Picks then(Mask next_mask) const { return Picks(list + count, next_mask); }

    JP_DEVICE int place(int j) const { return list[j]; }

    // Calls use(j) for each pick, in one lane.
    template <class Use>
    JP_DEVICE void for_each(const Use &use) const {
        JP_UNROLL_BY(4)
        for (int j = lane_index(); j < count; j += 32)
            use(j);
    }

    // Calls use(j, item) for each pick, in one lane.
    template <class Items, class Use>
    JP_DEVICE void for_each_item(Items &items, const Use &use) const {
        if constexpr (Items::staged)
            for_each([&](int j) { use(j, load_pack<1, true>(items.of_warp() + place(j))[0]); });
        else if (mask)
            use(rank, *items.mine());
    }

    // Writes pick j to position start + Step * j.
    template <int Step = 1, class Items, class Out>
    JP_DEVICE void store(Items &items, const Out &out, int64_t start) const {
        if constexpr (given<Out>) {
            using T = typename Items::Item;
            if constexpr (Items::staged && is_array_of<Out, T>)
                copy<Step>(items.of_warp(), out.data + start);
            else
                for_each_item(items,
                              [&](int j, const T &item) { out.put(start + Step * j, item); });
        }
    }

    // Drops the picks from number `most` on.
    JP_DEVICE void keep_at_most(int64_t most) {
        count = int(lesser<int64_t>(count, greater<int64_t>(most, 0)));
        mask = rank < count ? mask : 0;
    }

  private:
    // Items too wide for one access are shared among lanes, so that writes stay contiguous.
    template <int Step, class T>
    JP_DEVICE void copy(const T *from, T *to) const {
        using Item = Chunks<sizeof(T), alignof(T)>;
        using Chunk = typename Item::Chunk;
        JP_UNROLL_BY(4)
        for (unsigned c = lane_index(); c < unsigned(count * Item::count); c += 32) {
            int j = int(c / Item::count), part = int(c % Item::count);
            reinterpret_cast<Chunk *>(to + Step * j)[part] =
                reinterpret_cast<const Chunk *>(from + place(j))[part];
        }
    }
};

// What lane 0 has, for all of its warp.
template <class T>
JP_DEVICE T of_first_lane(const T &item) {
    return shuffle(item, 0);
}

} // namespace jp::detail
