// A block's tile of rows and columns, and how it moves between the views and shared memory.
//
// Each of its lines is as aligned in shared memory as in the views. So however narrow or odd the rows
// are, items move in whole packs, but for those at the edges of a line.
#pragma once

#include <jitprim/arch/async_copy.cuh>
#include <jitprim/device/common/segments.cuh>
#include <jitprim/device/common/state.cuh>
#include <jitprim/device/engines/columns/columns.h>

namespace jp::detail {

constexpr bool has_segment_count = given<decltype(Args::segments_count_device)>;

static_assert(pack % cell_width == 0 && pack <= 16 && threads % 32 == 0);
static_assert(pack == 1 || !has_segment_count, "a pack must not hold items of no segment");

// How many blocks should fit on a multiprocessor. That of sm_75 has shared memory for just one.
constexpr int resident_blocks = JP_ARCH == 750 ? 1 : residents;
constexpr int most_loads = 9; // that a thread has in flight in registers
constexpr int thread_registers = (1 << 16) / (threads * residents);

// Where a tile lies. Tiles are numbered across the strips, so that all advance together.
struct TileCorner {
    uint32_t number; // among the tiles of its strip, in the order of the fold
    int64_t first_row, first_column, first_position;
    int rows, columns, line_items; // the last two leave out the columns past `inner`

    JP_DEVICE TileCorner(const jpi_column_tiling &tiling, uint32_t tile)
        : number(uint32_t(int64_t(tile) / tiling.by_strips)), rows(tiling.tile_rows) {
        first_row = int64_t(reverse ? uint32_t(tiling.tiles) - 1 - number : number) * rows;
        first_column = int64_t(tile - number * uint32_t(tiling.strips)) * tiling.width;
        first_position = first_row * tiling.inner + first_column;
        columns = int(lesser<int64_t>(tiling.width, tiling.inner - first_column));
        line_items = tiling.strips > 1 ? columns : tiling.lines.items;
    }
};

// The block's own tile. All threads make one, once.
struct TilePlace {
    const jpi_column_tiling &tiling;
    int64_t n, count; // of items and of segments
    Ticket ticket;
    TileCorner corner;

    JP_DEVICE TilePlace(const Args &args, const jpi_column_tiling &tiling)
        : tiling(tiling), n(item_count(args.n_device, tiling.bound)),
          count(item_count(args.segments_count_device, args.segments_count.at(0))),
          ticket(tiling.tree.levels ? take_block_ticket(tiling.tree.state) : Ticket{blockIdx.x, 0}),
          corner(tiling, ticket.number) {}

    // How many rows have an item in that column.
    JP_DEVICE int64_t rows_of(int64_t column) const {
        if constexpr (cell_width > 1 || whole_segments)
            return tiling.rows;
        int64_t below_n = (n + tiling.inner - 1 - column) / tiling.by_inner;
        if constexpr (has_segment_count) {
            int64_t matrices = (count + tiling.inner - 1 - column) / tiling.by_inner;
            return int64_t(lesser<jp_u128>(jp_u128(matrices) * uint64_t(tiling.length), below_n));
        }
        return below_n;
    }

    JP_DEVICE int64_t segment_of(int64_t position) const {
        int64_t row = position / tiling.by_inner;
        return position + (row / tiling.by_length - row) * tiling.inner;
    }

    // Calls use(s) in one thread of the grid for each segment that the counts leave with no item.
    template <class Use>
    JP_DEVICE void for_empty_segments(const Use &use) const {
        if constexpr (cell_width == 1 && !whole_segments) {
            int64_t full_rows = n / tiling.by_inner;
            int64_t first = (full_rows + tiling.length - 1) / tiling.by_length * tiling.inner;
            JP_NO_UNROLL
            for (int64_t s = first + int64_t(blockIdx.x) * threads + threadIdx.x; s < count;
                 s += int64_t(gridDim.x) * threads)
                if (int64_t column = s - first;
                    column >= tiling.inner || first * tiling.length + column >= n)
                    use(s);
        }
    }
};

// An input whose code is told the segment of each item.
template <class View>
struct WithSegments {
    using Item = typename View::Item;

    const View &view;
    const TilePlace &place;

    JP_DEVICE Item at(int64_t i) const { return view.at(i, place.segment_of(i)); }

    template <int N>
    JP_DEVICE Pack<Item, N> load(int64_t i) const {
        return load_one_by_one<N>(*this, i);
    }
};

// A tile's items in shared memory. All threads call `load` and `store`.
class ColumnTile : public TilePlace {
    // What a thread moves at once.
    struct Move {
        int64_t position;
        int slot;
        bool exists;
    };

    // The items before a line's first whole pack.
    JP_DEVICE int lead_of(int line) const {
        return int(-(uint32_t(corner.first_position) + line * uint32_t(tiling.lines.stride)) %
                   pack);
    }

    JP_DEVICE Move move_at(int line, int offset, int items) const {
        int64_t position = corner.first_position + line * tiling.lines.stride + offset;
        bool exists = line < tiling.lines.count && offset + items <= corner.line_items &&
                      position <= n - items;
        if constexpr (has_segment_count)
            exists &= segment_of(position) < count;
        return {position, line * tiling.lines.pitch + offset, exists};
    }

    // The tile's whole packs, or with `Edges` its other items. Not every number has one.
    template <bool Edges>
    struct Moves {
        static constexpr int items = Edges ? 1 : pack;

        const ColumnTile &tile;
        int count, edge_bits; // a line has 2^edge_bits numbers for its edges

        JP_DEVICE explicit Moves(const ColumnTile &tile) : tile(tile) {
            const jpi_column_lines &lines = tile.tiling.lines;
            bool is_ragged = tile.corner.line_items % pack != 0 ||
                             tile.corner.first_position + lines.count * lines.stride > tile.n;
            edge_bits = __ffs(pack) - 1 + is_ragged;
            count = !Edges            ? lines.count * lines.packs
                    : lines.has_edges ? lines.count << edge_bits
                                      : 0;
        }

        JP_DEVICE Move operator[](int k) const {
            const jpi_column_lines &lines = tile.tiling.lines;
            int line = Edges ? k >> edge_bits : k / lines.by_packs, lead = tile.lead_of(line);
            if constexpr (!Edges)
                return tile.move_at(line, lead + (k - line * lines.packs) * pack, pack);
            int64_t left = tile.n - tile.corner.first_position - line * lines.stride;
            int packed = greater(0, int(clamp_count(left, tile.corner.line_items)) - lead) & -pack;
            int edge = k - (line << edge_bits);
            return tile.move_at(line, edge < lead ? edge : edge + packed, 1);
        }
    };

    template <int Bytes, class M>
    JP_DEVICE void start_copies(const Staged *from, const M &moves) const {
        JP_UNROLL_BY(2)
        for (int k = int(threadIdx.x); k < moves.count; k += threads) {
            Move move = moves[k];
            JP_UNROLL
            for (int byte = 0; move.exists && byte < int(M::items * sizeof(Staged)); byte += Bytes)
                start_copy<Bytes>(reinterpret_cast<unsigned char *>(items + move.slot) + byte,
                                  reinterpret_cast<const unsigned char *>(from + move.position) +
                                      byte);
        }
    }

    // A load that is not needed repeats another, so that no branch keeps them from being in flight
    // together.
    template <int Loads, class View, class M>
    JP_DEVICE void load_in_registers(const View &view, const M &moves) const {
        JP_NO_UNROLL
        for (int first = int(threadIdx.x); first < moves.count; first += Loads * threads) {
            Move batch[Loads];
            int64_t any = -1;
            JP_UNROLL
            for (int k = 0; k < Loads; k++) {
                batch[k] = moves[first + k * threads];
                any = batch[k].exists ? batch[k].position : any;
            }
            if (any < 0)
                continue;
            decltype(view.template load<M::items>(0)) loaded[Loads];
            JP_UNROLL
            for (int k = 0; k < Loads; k++)
                loaded[k] = view.template load<M::items>(batch[k].exists ? batch[k].position : any);
            JP_UNROLL
            for (int k = 0; k < Loads; k++)
                if (batch[k].exists)
                    store_pack<true>(items + batch[k].slot, convert_pack<Staged>(loaded[k]));
        }
    }

    template <class View, class M>
    JP_DEVICE void start_load(const View &view, const M &moves) const {
        constexpr int alignment = is_aligned_array<View, Staged> ? 16 : alignof(Staged);
        constexpr int chunk = Chunks<M::items * sizeof(Staged), alignment>::width;
        constexpr int registers =
            1 + greater(2, divide_up<int>(M::items * sizeof(typename View::Item), 4));
        constexpr int loads = greater(1, lesser(most_loads, thread_registers * 5 / 8 / registers));
        if constexpr (is_array_of<View, Staged> && chunk >= 4)
            start_copies<chunk>(view.data, moves);
        else if constexpr (uses_segment<View>)
            load_in_registers<divide_up(loads, 4)>(WithSegments<View>{view, *this}, moves);
        else
            load_in_registers<loads>(view, moves);
    }

    template <class View, class M>
    JP_DEVICE void store(const View &view, const M &moves) const {
        JP_UNROLL_BY(2)
        for (int k = int(threadIdx.x); k < moves.count; k += threads)
            if (Move move = moves[k]; move.exists)
                view.store(move.position, load_pack<M::items, true>(items + move.slot));
    }

  public:
    Staged *items;

    JP_DEVICE ColumnTile(const Args &args, const jpi_column_tiling &tiling)
        : TilePlace(args, tiling), items(reinterpret_cast<Staged *>(dynamic_shared()) +
                                         uint32_t(corner.first_position) % pack) {}

    template <class View>
    JP_DEVICE void load(const View &view) const {
        start_load(view, Moves<false>(*this));
        if constexpr (pack > 1)
            start_load(view, Moves<true>(*this));
        await_copies();
        __syncthreads();
    }

    template <class View>
    JP_DEVICE void store(const View &view) const {
        __syncthreads();
        store(view, Moves<false>(*this));
        if constexpr (pack > 1)
            store(view, Moves<true>(*this));
    }
};

} // namespace jp::detail
