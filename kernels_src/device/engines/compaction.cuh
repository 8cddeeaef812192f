// Stream compaction: the engine of the primitives that pick some items and write them in order.
//
// A block stages its tile in shared memory, and each thread marks its picks in a mask. A block scan
// with decoupled look-back counts the picks before each warp, which then writes its own; see
// picks.cuh. The look-back is long, so the speed depends on how much input waiting blocks can hold.
//
// A tile publishes its aggregate only once it has read its input, and writes only once it has the
// prefix of all before it. In place, the one is a release and the other an acquire.
#pragma once

#include <jitprim/block/scan.cuh>
#include <jitprim/device/common/look_back.cuh>
#include <jitprim/device/common/stage.cuh>
#include <jitprim/device/engines/compaction.h>

namespace jp::detail {

constexpr int thread_items = pack * packs, warp_items = 32 * thread_items;
constexpr int tile_items = threads * thread_items;

// A bit for each of a thread's items.
using Mask = Conditional<(thread_items > 32), uint64_t, uint32_t>;
static_assert(thread_items > 0 && thread_items < 64);
static_assert(is_block_size<threads>);

JP_DEVICE int count_of(Mask mask) {
    return sizeof mask == 8 ? __popcll(mask) : __popc(uint32_t(mask));
}

// Of a mask that is not empty.
JP_DEVICE int first_of(Mask mask) {
    return (sizeof mask == 8 ? __ffsll(int64_t(mask)) : __ffs(int(mask))) - 1;
}

template <class Bits>
JP_DEVICE int last_of(Bits mask) {
    return sizeof mask == 8 ? 63 - __clzll(int64_t(mask)) : 31 - __clz(int(mask));
}

// What every such kernel assumes of its launch.
JP_DEVICE void require_tiles(int64_t bound) {
    JP_REQUIRE(bound >= 0 && bound <= int64_t(gridDim.x) * tile_items);
    JP_REQUIRE(bound == int64_t(Count(bound)));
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
        free_memory += int(jpi_compaction_bytes(bytes));
        JP_ASSERT(size_t(free_memory - dynamic_shared()) <= dynamic_shared_bytes());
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
};

// Whether an input, or code, reads an array that starts there.
template <class Input>
JP_DEVICE bool reads_from(const Input &input, const void *start) {
    if constexpr (requires { input.data; })
        return input.data == start;
    else if constexpr (requires { input.code; })
        return input.code.has_column_at(start);
    else
        return false;
}

// The host lets an output overlap an input only if they start at one address. So one kernel serves
// in place and out of place, and jp_prepare need not know which it will be.
template <class Output, class... Inputs>
JP_DEVICE bool writes_over(const Output &output, const Inputs &...inputs) {
    if constexpr (requires { output.data; })
        return (reads_from(inputs, output.data) || ...);
    else if constexpr (requires { output.code; })
        return decltype(output.code)::has_out_columns;
    else
        return false;
}

// An exclusive scan of one value for each thread, across all tiles. Make it along with the tile.
template <class T>
class GridScan {
    const Tile &tile;
    LookBack<T> look_back;

  public:
    JP_DEVICE explicit GridScan(const Tile &tile, bool in_place = false)
        : tile(tile), look_back(tile.state, tile.ticket, in_place) {}

    // The fold of the values of all earlier threads, of this tile and others. All threads call
    // this once; one that has no items gives any value and gets none.
    template <class Op>
    JP_DEVICE Maybe<T> before(const T &mine, const Op &op) const {
        __shared__ BlockScanStorage<T, threads> storage;
        return block_scan_after(storage, mine, op, divide_up(tile.count, thread_items),
                                [&](const T &all) { return look_back.exchange(all, op); });
    }

    // The same for a sum that starts from zero.
    template <class Op>
    JP_DEVICE T count_before(const T &mine, const Op &op) const {
        Maybe<T> earlier = before(mine, op);
        return earlier.present ? earlier.value : T{};
    }

    // What an empty tile does instead. If it is the first, the input is empty and `counts` get 0.
    template <class... Counts>
    JP_DEVICE void skip(const Counts &...counts) const {
        look_back.abstain();
        if (tile.first == 0 && threadIdx.x == 0)
            (counts.put(0, 0), ...);
    }
};

// The tile's items of one input, as T. Construction starts their load, and `await` ends it.
template <class View, class T = typename View::Item>
class Column {
    using Store = StageFor<T, pack, packs, threads>;

    const View &view;
    Store store;

  public:
    using Item = T;
    static constexpr bool staged = Store::bytes > 0;

    // Tickets mostly follow the order of blocks, so a block prefetches the tile that comes
    // `lookahead` blocks later. That keeps slow loads from holding up later tiles' look-backs.
    JP_DEVICE static void prefetch(const View &view, int64_t n, int lookahead) {
        int64_t block = blockIdx.x;
        if (block < lookahead)
            Store::prefetch(view, block * tile_items, n);
        Store::prefetch(view, (block + lookahead) * tile_items, n);
    }

    JP_DEVICE Column(const View &view, Tile &tile)
        : view(view), store(tile.take_memory(Store::bytes), tile.first, tile.count) {
        store.start_load(view);
    }

    JP_DEVICE void await() const { store.await_load(view); }

    // This thread's items, and those of its warp. An unstaged column has only the former.
    JP_DEVICE T *mine() { return store.mine(); }
    JP_DEVICE const T *of_warp() { return store.of_warp(); }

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

// What lane 0 has, for all of its warp.
template <class T>
JP_DEVICE T of_first_lane(const T &item) {
    return shuffle(item, 0);
}

} // namespace jp::detail
