// A node whose rows have more than one index, or one outside the bins, is never read.
#include <jitprim/device/group/by_index/fold_row_nodes.h>

#include <jitprim/device/group/by_index/row_tree.cuh>

namespace jp::detail::group {

JP_PRECONDITIONS() {
    JP_REQUIRE(params.tree.width % pack == 0 && params.level > 0);
}

JP_KERNEL(fold_row_nodes, threads) {
    const jpi_row_tree &tree = params.tree;
    auto [node, column] = Place(tree);
    int bits = JPI_ROW_TREE_BITS * params.level;
    if (column >= tree.width || node >= item_count(args.n_device, params.bound) >> bits)
        return;
    Word index = params.keys[node << bits];
    if (index != params.keys[((node + 1) << bits) - 1] || index == Word(-1))
        return;
    Maybe<Columns> fold;
    append_nodes(args, tree, params.level - 1, node << JPI_ROW_TREE_BITS, 1 << JPI_ROW_TREE_BITS,
                 column, fold);
    nodes_of(tree, params.level).store(node * tree.width + column, fold.value);
}

} // namespace jp::detail::group
