// The column engine: reduce, extrema and scan of segments whose items lie `inner` apart.
//
// All matrices together are one tall array of rows, in which a fold restarts each `length` rows. A
// block stages a tile of it, and a thread takes a cell: `height` rows of `cell_width` columns. Each
// thread folds what follows its cell's last restart. A scan down the tile and a look-back over the
// tiles above hand those folds on. Then each thread walks its cell once more, with what came before.
//
// A height of one more than a multiple of the banks keeps cells of any width free of bank conflicts.
#pragma once

#include <jitprim/device/engines/columns/look_back.cuh>
#include <jitprim/device/engines/fold_with.cuh>

namespace jp::detail {

// The rows of a cell that lie in one segment, in the order of the fold.
struct Piece {
    int slot, slot_step, rows;
    int64_t segment; // of the cell's first column
    int64_t index;   // of the first row in its segment, counted in the order of the fold
    bool ends;       // it holds the segment's last item
};

// One fold for each column of a cell. All are present, or none.
template <class T>
struct CellFolds {
    Maybe<T> of[cell_width];

    template <class Op>
    JP_DEVICE void append(const CellFolds &next, const Op &op) {
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            of[k].append(next.of[k], op);
    }

    JP_DEVICE Pack<T, cell_width> values() const {
        Pack<T, cell_width> pack;
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            pack.set(k, of[k].value);
        return pack;
    }

    // In shared memory, the columns of a thread's cell lie `threads` apart, which avoids bank conflicts.
    JP_DEVICE static CellFolds load(const T *from) {
        CellFolds folds;
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            folds.of[k] = load_pack<1, true>(from + k * threads)[0];
        return folds;
    }

    JP_DEVICE void store(T *to) const {
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            store_pack<true>(to + k * threads, Pack<T, 1>{{of[k].value}});
    }
};

// The initial values of a cell's segments, if the call has any.
template <class T>
JP_DEVICE CellFolds<T> initial_values(const auto &args, const Piece &piece) {
    CellFolds<T> folds;
    JP_UNROLL
    for (int k = 0; k < cell_width; k++)
        folds.of[k] = initial_value<T>(init_of(args, piece.segment + k));
    return folds;
}

// Calls use(items, slot, row) for a piece's rows from number `first` on. Several are read ahead,
// which the compiler may not do itself where `use` writes to the tile.
template <class Use>
JP_DEVICE void for_rows(const ColumnTile &tile, const Piece &piece, int first, const Use &use) {
    using Row = Pack<Staged, cell_width>;
    constexpr int ahead = greater<int>(1, lesser<int>(8 / lesser(cell_width, 4), 32 / sizeof(Row)));
    int row = first, slot = piece.slot + first * piece.slot_step;
    JP_NO_UNROLL
    for (; ahead > 1 && row + ahead <= piece.rows; row += ahead, slot += ahead * piece.slot_step) {
        Row rows[ahead];
        JP_UNROLL
        for (int k = 0; k < ahead; k++)
            rows[k] = load_pack<cell_width, true>(tile.items + slot + k * piece.slot_step);
        JP_UNROLL
        for (int k = 0; k < ahead; k++)
            use(rows[k], slot + k * piece.slot_step, row + k);
    }
    JP_NO_UNROLL
    for (; row < piece.rows; row++, slot += piece.slot_step)
        use(load_pack<cell_width, true>(tile.items + slot), slot, row);
}

// A Fold is as in fold.cuh. The positions that it gets are indices in the segment.
template <class Fold>
JP_DEVICE auto fold_piece(const ColumnTile &tile, const Piece &piece, const Fold &fold) {
    typename Fold::template Running<1> running[cell_width] = {};
    auto add_row = [&](const Pack<Staged, cell_width> &items, int, int row) {
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            running[k].add(fold, Pack<Staged, 1>{{items[k]}}, piece.index + row);
    };
    add_row(load_pack<cell_width, true>(tile.items + piece.slot), piece.slot, 0);
    for_rows(tile, piece, 1, add_row);
    CellFolds<typename Fold::Partial> folds;
    JP_UNROLL
    for (int k = 0; k < cell_width; k++)
        folds.of[k] = running[k].result(fold).value;
    return folds;
}

// One column of a tile, as steps: its rows in the order of the fold, counted from the tile's first.
class TileColumn {
    const TilePlace &place;
    int column;
    int64_t valid_rows;

    // The tile's row at a step, and the step of one of its rows.
    JP_DEVICE int flipped(int step) const { return reverse ? place.corner.rows - 1 - step : step; }

    JP_DEVICE Range steps_of(Range rows) const {
        int64_t begin = rows.begin - place.corner.first_row,
                end = rows.end - place.corner.first_row;
        return reverse ? Range{place.corner.rows - end, place.corner.rows - begin}
                       : Range{begin, end};
    }

  public:
    int begin, end; // the steps that have items

    struct Segment {
        int64_t number;
        Range steps;
    };

    JP_DEVICE TileColumn(const TilePlace &place, int column)
        : place(place), column(column),
          valid_rows(column < place.corner.columns
                         ? place.rows_of(place.corner.first_column + column)
                         : 0) {
        Range steps = steps_of({0, valid_rows});
        begin = int(clamp_count(steps.begin, place.corner.rows));
        end = int(clamp_count(steps.end, place.corner.rows));
    }

    JP_DEVICE Segment segment_at(int step) const {
        const jpi_column_tiling &tiling = place.tiling;
        int64_t matrix = (place.corner.first_row + flipped(step)) / tiling.by_length;
        int64_t first = matrix * tiling.length;
        return {matrix * tiling.inner + place.corner.first_column + column,
                steps_of({first, lesser(first + tiling.length, valid_rows)})};
    }

    // What a segment has of the steps from `from` to below `to`.
    JP_DEVICE Piece piece(const Segment &segment, int from, int to) const {
        from = int(greater<int64_t>(from, segment.steps.begin));
        int rows = int(lesser<int64_t>(to, segment.steps.end)) - from,
            pitch = place.tiling.row_pitch;
        return {flipped(from) * pitch + column, reverse ? -pitch : pitch, rows, segment.number,
                from - segment.steps.begin,     segment.steps.end <= to};
    }
};

// `EndsOnly`: pieces in which no segment ends are not wanted, as in a reduce.
template <class Fold, bool EndsOnly>
class ColumnWalk {
    using Partial = typename Fold::Partial;
    using Folds = CellFolds<Partial>;

    const ColumnTile &tile;
    const jpi_column_tiling &tiling;
    const Fold &fold;
    int across;               // the cells of a group
    Partial *folds;           // for each cell, the fold from its last restart
    Maybe<Partial> *prefixes; // for each team and column; see look_back

    // Kogge-Stone down the groups. `start` is the step at which the fold `mine` restarted.
    JP_DEVICE void scan_groups(Folds mine, int group, int start) const {
        Partial *cell = folds + threadIdx.x;
        bool has_items = mine.of[0].present;
        if (has_items)
            mine.store(cell);
        __syncthreads();
        JP_NO_UNROLL
        for (int distance = 1;
             distance < tiling.groups && (distance - 1) * tiling.height < tiling.length;
             distance *= 2) {
            bool reaches = has_items && (group - distance + 1) * tiling.height > start;
            if (reaches) {
                Folds above = Folds::load(cell - distance * across);
                JP_UNROLL
                for (int k = 0; k < cell_width; k++)
                    mine.of[k].value = fold(above.of[k].value, mine.of[k].value);
            }
            __syncthreads();
            if (reaches)
                mine.store(cell);
            __syncthreads();
        }
    }

    // A team folds the siblings at some levels. The first also publishes, and takes the levels that
    // it needs for that; being whole warps, it waits for no other team meanwhile.
    JP_DEVICE Maybe<Partial> look_back_in_team(int team, int x) const {
        TileColumn column(tile, x);
        ColumnLookBack<Partial> look_back(tile, tile.corner.first_column + x);
        Range first = {0, 0}; // the steps of the segment that comes in from the tile before
        if (column.begin == 0 && column.end > 0)
            first = column.segment_at(0).steps;
        uint32_t reach = uint32_t((tile.corner.rows - 1 - first.begin) / tiling.by_tile_rows);
        bool passes_through = first.end >= tile.corner.rows;
        bool is_wanted = !EndsOnly || first.end <= tile.corner.rows;

        Maybe<Partial> own, before;
        if (team == 0 && column.begin < column.end && column.end == tile.corner.rows)
            own = folds[x % cell_width * threads + (tiling.groups - 1) * across + x / cell_width];
        if (team == 0)
            look_back.publish(0, own);
        int closed = look_back.closed_levels(), each = tiling.tree.team_levels;
        int end = greater(closed, lesser((team + 1) * each, tiling.tree.levels));
        JP_NO_UNROLL
        for (int level = team ? greater(closed, team * each) : 0; level < end; level++) {
            if (is_wanted || level < closed) {
                Maybe<Partial> siblings = look_back.fold_siblings(level, reach, fold);
                siblings.append(before, fold);
                before = siblings;
            }
            if (level < closed) {
                Maybe<Partial> node(before.value, before.present && passes_through);
                node.append(own, fold);
                look_back.publish(level + 1, node);
            }
        }
        return before;
    }

    // Leaves in prefixes[x] the fold of column x in the tiles before, from its last restart.
    JP_DEVICE void look_back() const {
        int teams = tiling.tree.teams, team = int(threadIdx.x) / tiling.tree.by_team_threads;
        int x = int(threadIdx.x) - team * tiling.tree.team_threads;
        if (team < teams && x < tile.corner.columns)
            prefixes[team * tiling.width + x] = look_back_in_team(team, x);
        __syncthreads();
        if (teams == 1)
            return;
        if (team == 0 && x < tile.corner.columns) {
            Maybe<Partial> before;
            JP_NO_UNROLL
            for (int k = teams - 1; k >= 0; k--)
                before.append(prefixes[k * tiling.width + x], fold);
            prefixes[x] = before;
        }
        __syncthreads();
    }

    // The fold of a segment up to a cell, which starts at step `from`.
    JP_DEVICE Folds carry(Range segment, int from, int x) const {
        Folds before;
        if (segment.begin < 0) {
            JP_UNROLL
            for (int k = 0; k < cell_width; k++)
                before.of[k] = prefixes[x + k].value;
        }
        if (segment.begin < from && from > 0)
            before.append(Folds::load(folds + threadIdx.x - across), fold);
        return before;
    }

    template <class Use>
    JP_DEVICE void walk_whole_segments(const Use &use) const {
        const TileCorner &corner = tile.corner;
        int64_t matrix = corner.first_row / tiling.by_length;
        int64_t first = matrix * tiling.inner + corner.first_column;
        int groups = int(lesser<int64_t>(tiling.groups, tiling.rows / tiling.by_length - matrix));
        int step = reverse ? -tiling.row_pitch : tiling.row_pitch;
        int start = reverse ? (tiling.height - 1) * tiling.row_pitch : 0;
        JP_NO_UNROLL
        for (int cell = int(threadIdx.x); cell * cell_width < groups * tiling.width;
             cell += threads) {
            int group = cell / tiling.by_cells_across, x = cell * cell_width - group * tiling.width;
            if (x < corner.columns)
                use(Piece{start + group * tiling.group_pitch + x, step, tiling.height,
                          first + group * tiling.inner + x, 0, true},
                    Folds{});
        }
    }

    template <class Use>
    JP_DEVICE void walk_with_carries(const Use &use) const {
        int group = int(threadIdx.x) / tiling.by_cells_across;
        int x = int(threadIdx.x) * cell_width - group * tiling.width;
        TileColumn column(tile, x);
        int from = greater(column.begin, group * tiling.height);
        int to = lesser(column.end, (group + 1) * tiling.height), start = 0;
        Folds tail;
        if (from < to) {
            TileColumn::Segment last = column.segment_at(to - 1);
            tail = fold_piece(tile, column.piece(last, from, to), fold);
            start = int(greater<int64_t>(0, last.steps.begin));
        }
        scan_groups(tail, group, start);
        if (tiling.tree.levels)
            look_back();
        JP_NO_UNROLL
        while (from < to) {
            TileColumn::Segment segment = column.segment_at(from);
            Piece piece = column.piece(segment, from, to);
            if (!EndsOnly || piece.ends)
                use(piece, carry(segment.steps, from, x));
            from += piece.rows;
        }
    }

  public:
    JP_DEVICE ColumnWalk(const ColumnTile &tile, const Fold &fold)
        : tile(tile), tiling(tile.tiling), fold(fold), across(tiling.width / cell_width) {
        auto *shared = reinterpret_cast<unsigned char *>(dynamic_shared());
        folds = reinterpret_cast<Partial *>(shared + tiling.folds_at);
        prefixes = reinterpret_cast<Maybe<Partial> *>(shared + tiling.prefixes_at);
    }

    // All threads call. Each calls use(piece, before) for the pieces of its cells, where `before`
    // has the folds of their segments up to them, without the initial value.
    template <class Use>
    JP_DEVICE void run(const Use &use) const {
        if constexpr (whole_segments)
            walk_whole_segments(use);
        else
            walk_with_carries(use);
    }
};

// The same for a fold of each segment, which use(piece, folds) gets where the segment ends.
template <class Fold, class Use>
JP_DEVICE void fold_columns(const ColumnTile &tile, const Fold &fold, const Use &use) {
    ColumnWalk<Fold, true>(tile, fold).run([&](const Piece &piece, auto folds) {
        folds.append(fold_piece(tile, piece, fold), fold);
        use(piece, folds);
    });
}

// For the preconditions of a kernel whose folds have that type.
template <class Partial>
JP_DEVICE void require_columns([[maybe_unused]] const jpi_column_tiling &tiling) {
    [[maybe_unused]] const jpi_column_tree &tree = tiling.tree;
    JP_REQUIRE(gridDim.x == tiling.strips * tiling.tiles);
    JP_REQUIRE(tiling.strips * tiling.width >= tiling.inner && tiling.width % cell_width == 0);
    JP_REQUIRE(tiling.tiles * tiling.tile_rows >= tiling.rows);
    JP_REQUIRE(tiling.groups == divide_up(tiling.tile_rows, tiling.height));
    JP_REQUIRE(int64_t(tiling.lines.count * tiling.lines.packs + most_loads * threads) *
                   tiling.lines.packs <
               1U << 31);
    JP_REQUIRE(tiling.lines.count == 1 || (tiling.lines.stride - tiling.lines.pitch) % pack == 0);
    JP_REQUIRE((tiling.groups * tiling.group_pitch + pack) * int(sizeof(Staged)) <=
               tiling.folds_at);
    JP_REQUIRE(dynamic_shared_bytes() >=
               tiling.prefixes_at + tree.teams * tiling.width * sizeof(Maybe<Partial>));
    if constexpr (whole_segments) {
        JP_REQUIRE(tiling.height == tiling.length);
    } else {
        JP_REQUIRE(tiling.groups * tiling.width <= threads * cell_width);
        JP_REQUIRE(tiling.folds_at + threads * cell_width * int(sizeof(Partial)) <=
                   tiling.prefixes_at);
        JP_REQUIRE(tiling.tiles == 1 || tiling.tile_rows % tiling.length == 0 ||
                   (tree.teams >= 1 && tree.teams * tree.team_threads <= threads));
    }
}

} // namespace jp::detail
