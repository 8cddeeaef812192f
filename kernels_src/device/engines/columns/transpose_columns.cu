// A block transposes a tile of matrices, rows and columns in shared memory. Its sides are powers of
// two, so a cell's number splits into coordinates by shifts, in the order of either side's memory.
#include <jitprim/device/engines/columns/transpose_columns.h>

#include <jitprim/device/common/segments.cuh>

namespace jp::detail::engines {

using Item = decltype(Args::in)::Item;

constexpr int cells = 1 << tile_bits, thread_cells = cells / threads;
static_assert(thread_cells >= 1 && (threads & (threads - 1)) == 0);

// Where a cell is. All of it is linear in the bits of the cell's number, so the places of two
// numbers that share no bit add up to the place of their sum.
struct Place {
    int64_t in_columns, in_rows, segment;
    int slot;
    uint32_t coordinates; // matrix, row and column, each with a spare bit above it

    JP_DEVICE Place operator+(const Place &other) const {
        return {in_columns + other.in_columns, in_rows + other.in_rows, segment + other.segment,
                slot ^ other.slot, coordinates + other.coordinates};
    }
};

class Tile {
    const Args &args;
    const jpi_transposition &shape;
    int64_t n, count;
    Place corner; // its coordinates make those past the shape carry into their spare bits
    uint32_t spare_bits;

    JP_DEVICE uint32_t joined(uint32_t matrix, uint32_t row, uint32_t column) const {
        return (((matrix << (shape.row_bits + 1)) + row) << (shape.column_bits + 1)) + column;
    }

    JP_DEVICE Place place_at(int64_t matrix, int64_t row, int64_t column) const {
        int64_t segment = matrix * shape.inner + column;
        return {(matrix * shape.length + row) * shape.inner + column, segment * shape.length + row,
                segment};
    }

    // Folding a slot onto its lowest five bits spreads any five adjoining bits over the banks.
    template <bool InRows>
    JP_DEVICE Place place_of(uint32_t number) const {
        int fast_bits = InRows ? shape.row_bits : shape.column_bits;
        int matrix_bits = shape.row_bits + shape.column_bits;
        uint32_t fast = number & ((1 << fast_bits) - 1), matrix = number >> matrix_bits;
        uint32_t slow = (number & ((1 << matrix_bits) - 1)) >> fast_bits;
        uint32_t row = InRows ? fast : slow, column = InRows ? slow : fast;
        uint32_t slot = matrix << matrix_bits | row << shape.column_bits | column;
        Place place = place_at(matrix, row, column);
        place.slot = int(slot ^ ((slot >> 5 ^ slot >> 10) & 31));
        place.coordinates = joined(matrix, row, column);
        return place;
    }

    template <class Picks>
    JP_DEVICE bool is_in_columns(const Place &place, const Picks &picks) const {
        bool exists = place.in_columns < n &&
                      (!given<decltype(args.segments_count_device)> || place.segment < count);
        if constexpr (given<Picks>)
            return exists && picks.at(place.in_rows) >= 0;
        return exists;
    }

    // Visits `Count` cells from the thread's K-th on.
    template <bool InRows, int K, int Count, class Visit>
    JP_DEVICE void visit_cells(const Place &place, const Visit &visit) const {
        if constexpr (constexpr int half = Count / 2; half > 0) {
            visit_cells<InRows, K, half>(place, visit);
            visit_cells<InRows, K + half, half>(place + place_of<InRows>(half * threads), visit);
        } else if (!(place.coordinates & spare_bits) &&
                   (InRows || is_in_columns(place, args.picks))) {
            visit(K, place.slot, InRows ? place.in_rows : place.in_columns, place.segment);
        }
    }

  public:
    JP_DEVICE Tile(const Args &args, const Parameters &params, const Segments<Args> &segments)
        : args(args), shape(params.shape), count(segments.count) {
        n = params.is_whole ? segments.n : shape.matrices * shape.length * shape.inner;
        uint32_t wide = 1 << shape.column_bits, tall = 1 << shape.row_bits;
        uint32_t deep = cells >> (shape.row_bits + shape.column_bits);
        int64_t down = int64_t(blockIdx.x) / shape.by_tiles_across,
                back = down / shape.by_tiles_down;
        int64_t column = (blockIdx.x - down * shape.tiles_across) * wide;
        int64_t row = (down - back * shape.tiles_down) * tall, matrix = back * deep;
        corner = place_at(matrix, row, column);
        corner.coordinates = joined(deep - uint32_t(clamp_count(shape.matrices - matrix, deep)),
                                    tall - uint32_t(clamp_count(shape.length - row, tall)),
                                    wide - uint32_t(clamp_count(shape.inner - column, wide)));
        spare_bits = joined(deep, tall, wide);
    }

    // Calls visit(k, slot, position, segment) for those of the thread's cells that have an item, in
    // the order of one side. The rows have room for every cell within the shape.
    template <bool InRows, class Visit>
    JP_DEVICE void for_cells(const Visit &visit) const {
        visit_cells<InRows, 0, thread_cells>(corner + place_of<InRows>(threadIdx.x), visit);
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
        int slots[thread_cells];
        for (int &slot : slots)
            slot = -1;
        tile.for_cells<!to_rows>([&](int k, int slot, int64_t i, int64_t s) {
            loaded.set(k, args.in.at(i, s));
            slots[k] = slot;
        });
        JP_UNROLL
        for (int k = 0; k < thread_cells; k++)
            if (slots[k] >= 0)
                staged[slots[k]] = loaded[k];
    }
    __syncthreads();
    tile.for_cells<to_rows>(
        [&](int, int slot, int64_t i, int64_t) { args.out.put(i, staged[slot]); });
}

} // namespace jp::detail::engines
