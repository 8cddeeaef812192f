// jp_extrema with segments whose items lie `inner` apart.
#include <jitprim/device/reduce/column_extrema.h>

#include <jitprim/device/engines/columns/columns.cuh>
#include <jitprim/device/reduce/extremes.cuh>

namespace jp::detail::reduce {

using Fold = ExtremaFold<Args, last_max>;

JP_PRECONDITIONS() {
    require_columns<Fold::Partial>(params.tiling);
}

JP_KERNEL(column_extrema, threads, resident_blocks) {
    ColumnTile tile(args, params.tiling);
    tile.load(args.in);
    Fold fold = {args};
    fold_columns(tile, fold, [&](const Piece &piece, const CellFolds<Fold::Partial> &found) {
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            fold.write(found.of[k].value, piece.segment + k, 0);
    });
    tile.for_empty_segments([&](int64_t s) { fold.write({}, s, 0); });
}

} // namespace jp::detail::reduce
