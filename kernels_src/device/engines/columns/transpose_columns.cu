// A block transposes a tile of matrices, rows and columns in shared memory. Its sides are powers of
// two, so a cell's number splits into coordinates by shifts, in the order of either side's memory.
#include <jitprim/device/engines/columns/transpose_columns.h>

#include <jitprim/device/common/segments.cuh>

namespace jp::detail::engines {

using Item = decltype(Args::in)::Item;

constexpr int cells = 1 << tile_bits, thread_cells = cells / threads;
static_assert(thread_cells >= 1 && (threads & (threads - 1)) == 0);

// Coordinates within a tile.
struct Cell {
    int matrix, row, column;

    JP_DEVICE Cell operator+(const Cell &other) const {
        return {matrix + other.matrix, row + other.row, column + other.column};
    }
};

class Tile {
    const Args &args;
    const jpi_transposition &shape;
    int64_t n, count;
    int64_t first_segment, first_position, first_in_rows;
    Cell end; // of the cells that lie within the shape

    template <bool InRows>
    JP_DEVICE Cell split(int number) const {
        int fast_bits = InRows ? shape.row_bits : shape.column_bits;
        int matrix_bits = shape.row_bits + shape.column_bits;
        int fast = number & ((1 << fast_bits) - 1);
        int slow = (number & ((1 << matrix_bits) - 1)) >> fast_bits;
        return {number >> matrix_bits, InRows ? fast : slow, InRows ? slow : fast};
    }

    // From the tile's corner.
    template <bool InRows>
    JP_DEVICE int64_t offset(const Cell &cell) const {
        return cell.matrix * (shape.length * shape.inner) +
               (InRows ? cell.column * shape.length + cell.row
                       : cell.row * shape.inner + cell.column);
    }

    // Folding the number onto its lowest five bits spreads any five adjoining bits over the banks.
    JP_DEVICE int slot(const Cell &cell) const {
        int number =
            ((cell.matrix << shape.row_bits) + cell.row << shape.column_bits) + cell.column;
        return number ^ ((number >> 5 ^ number >> 10) & 31);
    }

  public:
    JP_DEVICE Tile(const Args &args, const Parameters &params, const Segments<Args> &segments)
        : args(args), shape(params.shape), count(segments.count) {

        n = params.is_whole ? segments.n : shape.matrices * shape.length * shape.inner;
        uint32_t down = blockIdx.x / uint32_t(shape.tiles_across);
        int64_t column = int64_t(blockIdx.x % uint32_t(shape.tiles_across)) << shape.column_bits;
        int64_t row = int64_t(down % uint32_t(shape.tiles_down)) << shape.row_bits;
        int64_t matrix = int64_t(down / uint32_t(shape.tiles_down))
                         << (tile_bits - shape.row_bits - shape.column_bits);
        first_segment = matrix * shape.inner + column;
        first_position = (matrix * shape.length + row) * shape.inner + column;
        first_in_rows = first_segment * shape.length + row;
        end = {int(clamp_count(shape.matrices - matrix, cells)),
               int(clamp_count(shape.length - row, cells)),
               int(clamp_count(shape.inner - column, cells))};
    }

    // Calls visit(k, slot, position, segment) for the thread's cells that have an item, where the
    // position is on one side. A thread's part of each coordinate, and its k-th step, are separate
    // bits, so all but their sum is computed once for a thread or once for a block.
    template <bool InRows, class Visit>
    JP_DEVICE void for_cells(const Visit &visit) const {
        Cell mine = split<InRows>(int(threadIdx.x));
        JP_UNROLL
        for (int k = 0; k < thread_cells; k++) {
            Cell step = split<InRows>(k * threads), cell = mine + step;
            int64_t position = first_position + offset<false>(mine) + offset<false>(step);
            int64_t in_rows = first_in_rows + offset<true>(mine) + offset<true>(step);
            int64_t segment = first_segment + cell.matrix * shape.inner + cell.column;
            bool exists =
                cell.matrix < end.matrix && cell.row < end.row && cell.column < end.column;
            if constexpr (!InRows) // the scratch has room for all
                exists &= position < n &&
                          (!given<decltype(args.segments_count_device)> || segment < count);
            if (exists && (InRows || is_picked(args.picks, in_rows)))
                visit(k, slot(mine) ^ slot(step), InRows ? in_rows : position, segment);
        }
    }

    template <class Picks>
    JP_DEVICE static bool is_picked(const Picks &picks, int64_t i) {
        if constexpr (given<Picks>)
            return picks.at(i) >= 0;
        return true;
    }
};

JP_DEVICE void write_ranges(const Parameters &params, const Segments<Args> &segments) {
    JP_NO_UNROLL
    for (int64_t s = int64_t(blockIdx.x) * threads + threadIdx.x; s < segments.count;
         s += int64_t(gridDim.x) * threads) {
        int64_t length = segments[s].length(), begin = length ? s * params.shape.length : 0;
        params.begins[s] = begin;
        params.ends[s] = begin + length;
    }
}

JP_PRECONDITIONS() {
    JP_REQUIRE(params.shape.row_bits + params.shape.column_bits <= tile_bits);
    JP_REQUIRE(dynamic_shared_bytes() >= cells * sizeof(Item));
}

JP_KERNEL(transpose_columns, threads) {
    Segments<Args> segments(args, params.bound);
    if (to_rows && params.begins)
        write_ranges(params, segments);
    Tile tile(args, params, segments);
    Item *staged = reinterpret_cast<Item *>(dynamic_shared());
    if constexpr (thread_cells == 1) {
        tile.for_cells<!to_rows>(
            [&](int, int slot, int64_t i, int64_t s) { staged[slot] = args.in.at(i, s); });
    } else {
        Pack<Item, thread_cells, false> loaded;
        tile.for_cells<!to_rows>(
            [&](int k, int, int64_t i, int64_t s) { loaded.set(k, args.in.at(i, s)); });
        tile.for_cells<!to_rows>(
            [&](int k, int slot, int64_t, int64_t) { staged[slot] = loaded[k]; });
    }
    __syncthreads();
    tile.for_cells<to_rows>(
        [&](int, int slot, int64_t i, int64_t) { args.out.put(i, staged[slot]); });
}

} // namespace jp::detail::engines
