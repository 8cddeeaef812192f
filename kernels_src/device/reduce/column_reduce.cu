// jp_reduce with segments whose items lie `inner` apart.
#include <jitprim/device/reduce/column_reduce.h>

#include <jitprim/device/engines/columns/columns.cuh>

namespace jp::detail::reduce {

JP_PRECONDITIONS() {
    require_columns<Acc>(params.tiling);
}

JP_KERNEL(column_reduce, threads, resident_blocks) {
    ColumnTile tile(args, params.tiling);
    tile.load(args.in);
    FoldWith<Acc, decltype(Args::op)> fold = {args.op};
    fold_columns(tile, fold, [&](const Piece &piece, const CellFolds<Acc> &of_items) {
        CellFolds<Acc> results = initial_values<Acc>(args, piece);
        results.append(of_items, fold);
        args.out.store(piece.segment, results.values());
    });
    tile.for_empty_segments([&](int64_t s) {
        if (!put_fold(args.out, s, init_of(args, s), Maybe<Acc>(), args.op) && require_results)
            report_bad_data(args, JPI_NOTHING_TO_FOLD, s);
    });
}

} // namespace jp::detail::reduce
