// A block transposes a tile of matrices, rows and columns in shared memory. Its sides are powers of
// two, so a cell's number splits into coordinates by shifts, in the order of either side's memory.
#include <jitprim/device/engines/columns/transpose_columns.h>

#include <jitprim/device/common/segments.cuh>

namespace jp::detail::engines {

using Item = decltype(Args::in)::Item;

constexpr int cells = 1 << tile_bits, thread_cells = cells / threads;
static_assert(thread_cells >= 1 && thread_cells <= JPI_MAX_TRANSPOSED_CELLS &&
              (threads & (threads - 1)) == 0);

JP_DEVICE jpi_cell_place operator+(const jpi_cell_place &a, const jpi_cell_place &b) {
    return {a.in_columns + b.in_columns, a.in_rows + b.in_rows, a.segment + b.segment,
            a.slot ^ b.slot, a.coordinates + b.coordinates};
}

class Tile {
    const Args &args;
    const Parameters &params;
    int64_t n, count;
    jpi_cell_place corner; // its coordinates make those past the shape carry into their spare bits
    uint32_t spare_bits;

    template <class Picks>
    JP_DEVICE bool is_in_columns(const jpi_cell_place &place, const Picks &picks) const {
        bool exists = place.in_columns < n &&
                      (!given<decltype(args.segments_count_device)> || place.segment < count);
        if constexpr (given<Picks>)
            return exists && picks.at(place.in_rows) >= 0;
        return exists;
    }

  public:
    JP_DEVICE Tile(const Args &args, const Parameters &params, const Segments<Args> &segments)
        : args(args), params(params), count(segments.count) {
        const jpi_transposition &shape = params.shape;
        n = params.is_whole ? segments.n : shape.matrices * shape.length * shape.inner;
        uint32_t wide = 1 << shape.column_bits, tall = 1 << shape.row_bits;
        uint32_t deep = cells >> (shape.row_bits + shape.column_bits);
        int64_t down = int64_t(blockIdx.x) / shape.by_tiles_across,
                back = down / shape.by_tiles_down;
        int64_t column = (blockIdx.x - down * shape.tiles_across) * wide;
        int64_t row = (down - back * shape.tiles_down) * tall, matrix = back * deep;
        corner = jpi_cell_at(&shape, matrix, row, column);
        corner.coordinates = jpi_cell_coordinates(
            &shape, deep - uint32_t(clamp_count(shape.matrices - matrix, deep)),
            tall - uint32_t(clamp_count(shape.length - row, tall)),
            wide - uint32_t(clamp_count(shape.inner - column, wide)));
        spare_bits = jpi_cell_coordinates(&shape, deep, tall, wide);
    }

    // Whether every cell is known to have an item.
    JP_DEVICE bool is_full() const {
        return !given<decltype(args.picks)> && !given<decltype(args.segments_count_device)> &&
               corner.coordinates == 0 && corner.in_columns + params.last_cell < n;
    }

    // Calls visit(k, slot, position, segment) for those of the thread's cells that have an item, in
    // the order of one side. The rows have room for every cell within the shape.
    template <bool InRows, bool Full, class Visit>
    JP_DEVICE void for_cells(const Visit &visit) const {
        jpi_cell_place first = corner + jpi_cell_numbered(&params.shape, threadIdx.x, InRows);
        JP_UNROLL
        for (int k = 0; k < thread_cells; k++) {
            jpi_cell_place place = first + params.steps[InRows][k];
            if (Full ||
                (!(place.coordinates & spare_bits) && (InRows || is_in_columns(place, args.picks))))
                visit(k, int(place.slot), InRows ? place.in_rows : place.in_columns, place.segment);
        }
    }
};

template <bool Full>
JP_DEVICE void transpose(const Args &args, const Tile &tile) {
    Item *staged = reinterpret_cast<Item *>(dynamic_shared());
    if constexpr (thread_cells == 1) {
        tile.for_cells<!to_rows, Full>(
            [&](int, int slot, int64_t i, int64_t s) { staged[slot] = args.in.at(i, s); });
    } else {
        Pack<Item, thread_cells, false> loaded;
        int slots[thread_cells];
        for (int &slot : slots)
            slot = -1;
        tile.for_cells<!to_rows, Full>([&](int k, int slot, int64_t i, int64_t s) {
            loaded.set(k, args.in.at(i, s));
            slots[k] = slot;
        });
        JP_UNROLL
        for (int k = 0; k < thread_cells; k++)
            if (slots[k] >= 0)
                staged[slots[k]] = loaded[k];
    }
    __syncthreads();
    tile.for_cells<to_rows, Full>(
        [&](int, int slot, int64_t i, int64_t) { args.out.put(i, staged[slot]); });
}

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
    if (tile.is_full())
        transpose<true>(args, tile);
    else
        transpose<false>(args, tile);
}

} // namespace jp::detail::engines
