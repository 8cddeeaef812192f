// jp_scan with segments of one length, above all those that have an `inner`, go in reverse or have
// an initial value each. Without segments, a reverse scan is one such segment.
#include <jitprim/device/scan/column_scan.h>

#include <jitprim/device/engines/columns/columns.cuh>

namespace jp::detail::scan {

// Scans a piece in place, after `running`, which it brings up to the piece's end.
JP_DEVICE void scan_piece(const Args &args, const ColumnTile &tile, const Piece &piece,
                          CellFolds<Acc> &running) {
    auto write_row = [&](int slot, const CellFolds<Acc> &results) {
        if (given<decltype(Args::out)>)
            store_pack<true>(tile.items + slot, convert_pack<Staged>(results.values()));
    };
    bool starts_afresh = !running.of[0].present;
    if (starts_afresh) {
        Pack<Staged, cell_width> items = load_pack<cell_width, true>(tile.items + piece.slot);
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            running.of[k] = Acc(convert<Acc>(items[k]));
        write_row(piece.slot, running);
    }
    for_rows(tile, piece, starts_afresh, [&](const Pack<Staged, cell_width> &items, int slot, int) {
        CellFolds<Acc> earlier = running;
        JP_UNROLL
        for (int k = 0; k < cell_width; k++)
            running.of[k].value = args.op(running.of[k].value, convert<Acc>(items[k]));
        write_row(slot, exclusive ? earlier : running);
    });
}

JP_PRECONDITIONS() {
    require_columns<Acc>(params.tiling);
}

JP_KERNEL(column_scan, threads, resident_blocks) {
    using Fold = FoldWith<Acc, decltype(Args::op)>;
    ColumnTile tile(args, params.tiling);
    tile.load(args.in);
    Fold fold = {args.op};
    ColumnWalk<Fold, false>(tile, fold).run([&](const Piece &piece, const auto &before) {
        CellFolds<Acc> running = initial_values<Acc>(args, piece);
        JP_UNROLL
        for (int k = 0; exclusive && k < cell_width; k++)
            running.of[k] = or_identity(running.of[k], args.op);
        running.append(before, fold);
        scan_piece(args, tile, piece, running);
        if (piece.ends)
            args.total.store(piece.segment, running.values());
    });
    if constexpr (given<decltype(args.out)>)
        tile.store(args.out);
    if constexpr (given<decltype(args.total)>)
        tile.for_empty_segments(
            [&](int64_t s) { put_fold(args.total, s, init_of(args, s), Maybe<Acc>(), args.op); });
}

} // namespace jp::detail::scan
