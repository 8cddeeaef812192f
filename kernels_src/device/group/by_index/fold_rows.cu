// A bin's rows are covered from left to right by the highest nodes that fit.
#include <jitprim/device/group/by_index/fold_rows.h>

#include <jitprim/device/group/by_index/row_tree.cuh>

namespace jp::detail::group {

JP_DEVICE int highest_level(int64_t begin, int64_t end, int levels) {
    auto fits = [&](int bits) {
        int64_t rows = int64_t(1) << bits;
        return (begin & (rows - 1)) == 0 && begin + rows <= end;
    };
    int level = 0;
    while (level < levels && fits(JPI_ROW_TREE_BITS * (level + 1)))
        level++;
    return level;
}

JP_PRECONDITIONS() {
    JP_REQUIRE(params.tree.width % pack == 0);
}

JP_KERNEL(fold_rows, threads) {
    constexpr int64_t last_child = (1 << JPI_ROW_TREE_BITS) - 1;
    const jpi_row_tree &tree = params.tree;
    auto [bin, column] = Place(tree);
    if (column >= tree.width || bin >= item_count(args.bins_device, params.bins))
        return;
    Maybe<Columns> fold;
    for (int64_t begin = int64_t(params.starts[bin]), end = int64_t(params.starts[bin + 1]);
         begin < end;) {
        int level = highest_level(begin, end, tree.levels), bits = JPI_ROW_TREE_BITS * level;
        int64_t first = begin >> bits, past = lesser((first | last_child) + 1, end >> bits);
        append_nodes(args, tree, level, first, int(past - first), column, fold);
        begin = past << bits;
    }
    if (fold.present || !params.skips_empty)
        put_results<pack>(args, bin * tree.width + column, fold, params.require_results);
}

} // namespace jp::detail::group
