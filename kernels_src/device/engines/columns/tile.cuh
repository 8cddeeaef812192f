// A block's tile of rows and columns, and how it moves between the views and shared memory.
//
// A tile as wide as the rows is consecutive, and moves in whole vectors however narrow they are.
// Any other moves a cell's width at a time.
#pragma once

#include <jitprim/arch/async_copy.cuh>
#include <jitprim/device/common/segments.cuh>
#include <jitprim/device/common/state.cuh>
#include <jitprim/device/engines/columns/columns.h>

namespace jp::detail {

static_assert(pack % cell_width == 0 && pack <= 16 && threads % 32 == 0);

// How many blocks should fit on a multiprocessor. That of sm_75 has shared memory for just one.
constexpr int resident_blocks = JP_ARCH == 750 ? 1 : residents;

// An input whose code is told the segment of each item.
template <class View>
struct WithSegments {
    using Item = typename View::Item;

    const View &view;
    const jpi_column_tiling &tiling;

    JP_DEVICE Item at(int64_t i) const {
        int64_t row = i / tiling.by_inner;
        return view.at(i, i + (row / tiling.by_length - row) * tiling.inner);
    }

    template <int N>
    JP_DEVICE Pack<Item, N> load(int64_t i) const {
        return load_one_by_one<N>(*this, i);
    }
};

// Where a tile lies. All threads of the block make one, once.
class TilePlace {
    static constexpr bool has_segment_count = given<decltype(Args::segments_count_device)>;

  public:
    const jpi_column_tiling &tiling;
    int64_t n, count; // of items and of segments
    Ticket ticket;
    int64_t number; // among the tiles of its strip, in the order of the fold
    int64_t first_row, first_column;
    int rows, columns; // the second leaves out those past `inner`

    // Tickets go across the strips, so that all advance together and memory is read in order.
    JP_DEVICE TilePlace(const Args &args, const jpi_column_tiling &tiling)
        : tiling(tiling), n(item_count(args.n_device, tiling.bound)),
          count(item_count(args.segments_count_device, args.segments_count.at(0))),
          ticket(tiling.levels ? take_block_ticket(tiling.state) : Ticket{blockIdx.x, 0}),
          number(int64_t(ticket.number) / tiling.by_strips), rows(tiling.groups * tiling.height) {
        first_row = (reverse ? tiling.tiles - 1 - number : number) * rows;
        first_column = (ticket.number - number * tiling.strips) * tiling.width;
        columns = int(lesser<int64_t>(tiling.width, tiling.inner - first_column));
    }

    // How many rows have an item in that column.
    JP_DEVICE int64_t rows_of(int64_t column) const {
        int64_t below_n = (n + tiling.inner - 1 - column) / tiling.by_inner;
        if constexpr (has_segment_count) {
            int64_t matrices = (count + tiling.inner - 1 - column) / tiling.by_inner;
            return int64_t(lesser<jp_u128>(jp_u128(matrices) * uint64_t(tiling.length), below_n));
        }
        return below_n;
    }

    // How many of those are the tile's.
    JP_DEVICE int rows_here(int64_t column) const {
        return int(clamp_count(rows_of(column) - first_row, rows));
    }

    JP_DEVICE int64_t first_position() const { return first_row * tiling.inner + first_column; }

    JP_DEVICE bool is_consecutive() const { return tiling.strips == 1 && !has_segment_count; }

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

// A tile's items as T in shared memory, row after row. All threads call `load` and `store`.
template <class T>
class ColumnTile : public TilePlace {
    // The packs that one thread moves: at slots from `slot` to below `end`.
    struct Share {
        int64_t position, step;
        int slot, slot_step, end;
    };

    template <int N>
    struct Width {
        static constexpr int items = N;
    };

    // Calls move(Width<N>, share) for this thread's shares of the tile.
    template <class Move>
    JP_DEVICE void for_shares(const Move &move) const {
        int thread = int(threadIdx.x), width = tiling.width;
        int64_t first = first_position();
        if (is_consecutive()) {
            int size = int(clamp_count(n - first, rows * width));
            int begin = lesser(size, int(-first & (pack - 1))), slot = begin + thread * pack;
            int end = begin + (size - begin) / pack * pack;
            move(Width<pack>{}, Share{first + slot, threads * pack, slot, threads * pack, end});
            if (int k = thread < 16 ? thread : end + thread - 16; pack > 1)
                move(Width<1>{}, Share{first + k, 0, k, size, thread < 16 ? begin : size});
            return;
        }
        // Threads go down the tile, unless it has more cells across than there are threads.
        bool goes_across = width > threads * cell_width;
        int row = int(thread / tiling.by_cells_across), column = thread * cell_width - row * width;
        int row_step = greater(1, int(int64_t(threads) / tiling.by_cells_across));
        if (row >= row_step || column >= columns)
            return;
        int valid_rows = rows_here(first_column + column);
        JP_NO_UNROLL
        for (; row < valid_rows; row += goes_across ? 1 : rows) {
            Share share = {first + row * tiling.inner + column, row_step * tiling.inner,
                           row * width + column, row_step * width, valid_rows * width};
            if (goes_across) {
                share.step = share.slot_step = threads * cell_width;
                share.end = row * width + columns;
            }
            move(Width<cell_width>{}, share);
        }
    }

    template <int N, int Bytes>
    JP_DEVICE void start_copies(const T *from, Share share) const {
        from += share.position;
        JP_UNROLL_BY(4)
        for (int slot = share.slot; slot < share.end; slot += share.slot_step, from += share.step) {
            JP_UNROLL
            for (int k = 0; k < int(N * sizeof(T)); k += Bytes)
                start_copy<Bytes>(reinterpret_cast<unsigned char *>(items + slot) + k,
                                  reinterpret_cast<const unsigned char *>(from) + k);
        }
    }

    // A load that is not needed repeats the one before, so that no branch keeps them from being in
    // flight together.
    template <int N, int Loads, class View>
    JP_DEVICE void load_packs(const View &view, Share share) const {
        JP_NO_UNROLL
        for (int slot = share.slot; slot < share.end; slot += Loads * share.slot_step) {
            decltype(view.template load<N>(0)) loaded[Loads];
            JP_UNROLL
            for (int k = 0; k < Loads; k++) {
                loaded[k] = view.template load<N>(share.position);
                share.position += slot + (k + 1) * share.slot_step < share.end ? share.step : 0;
            }
            JP_UNROLL
            for (int k = 0; k < Loads; k++)
                if (int to = slot + k * share.slot_step; to < share.end)
                    store_pack<true>(items + to, convert_pack<T>(loaded[k]));
        }
    }

    template <class View, int N>
    JP_DEVICE void load_share(const View &view, Width<N>, const Share &share) const {
        constexpr int bytes = N * sizeof(typename View::Item);
        constexpr int chunk = Chunks < N * sizeof(T),
                      is_aligned_array<View, T> ? 16 : alignof(T) > ::width;
        constexpr bool is_edge = N != pack && N != cell_width;
        constexpr int loads = is_edge ? 1 : greater(1, lesser(bytes < 8 ? 11 : 9, 144 / bytes));
        if constexpr (is_array_of<View, T> && chunk >= 4)
            start_copies<N, chunk>(view.data, share);
        else if constexpr (uses_segment<View>)
            load_packs<N, divide_up(loads, 4)>(WithSegments<View>{view, tiling}, share);
        else
            load_packs<N, loads>(view, share);
    }

  public:
    T *items; // placed so that a pack is as aligned here as in the views

    JP_DEVICE ColumnTile(const Args &args, const jpi_column_tiling &tiling)
        : TilePlace(args, tiling), items(reinterpret_cast<T *>(dynamic_shared()) +
                                         (is_consecutive() ? first_position() & (pack - 1) : 0)) {}

    template <class View>
    JP_DEVICE void load(const View &view) const {
        for_shares([&](auto width, const Share &share) { load_share(view, width, share); });
        await_copies();
        __syncthreads();
    }

    template <class View>
    JP_DEVICE void store(const View &view) const {
        __syncthreads();
        for_shares([&](auto width, Share share) {
            JP_UNROLL_BY(3)
            for (int slot = share.slot; slot < share.end; slot += share.slot_step) {
                view.store(share.position, load_pack<decltype(width)::items, true>(items + slot));
                share.position += share.step;
            }
        });
    }
};

} // namespace jp::detail
