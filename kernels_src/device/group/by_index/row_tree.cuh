// Rows are folded by index where they lie, in the order of their sorted indices. A thread has a few
// columns, and walks down the rows.
//
// So that a common index holds up no thread, aligned stretches of the sorted rows that have just one
// index are folded first, into a tree. Level 0 is the rows, and a node of level k folds 16 of level
// k - 1. A bin is then a few nodes of each level, and each row is read once.
#pragma once

#include <jitprim/device/group/by_index/results.cuh>

namespace jp::detail::group {

using Columns = Pack<Acc, pack>;

// Which row of a launch a thread works on, and its first column, which may be past the last.
struct Place {
    int64_t row, column;

    JP_DEVICE explicit Place(const jpi_row_tree &tree) {
        uint32_t row_block = blockIdx.x / tree.column_blocks, team = 1u << tree.team_bits;
        row = int64_t(row_block) * (threads >> tree.team_bits) + (threadIdx.x >> tree.team_bits);
        column =
            (int64_t(blockIdx.x % tree.column_blocks) * team + (threadIdx.x & (team - 1))) * pack;
    }
};

JP_DEVICE Array<Acc, true> nodes_of(const jpi_row_tree &tree, int level) {
    return {static_cast<Acc *>(tree.nodes) + tree.first_node[level] * tree.width};
}

// Appends load(k) for each k below `count`, with several loads in flight.
template <class Load>
JP_DEVICE void append_loaded(Maybe<Columns> &fold, int count, const Load &load, ByColumn op) {
    constexpr int batch = sizeof(Columns) <= 32 ? 4 : 1;
    JP_NO_UNROLL
    for (int first = 0; first < count; first += batch) {
        Columns some[batch];
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            if (k == 0 || first + k < count)
                some[k] = load(first + k);
        JP_UNROLL
        for (int k = 0; k < batch; k++)
            if (k == 0 || first + k < count)
                fold.append(some[k], op);
    }
}

// Appends `count` nodes of one level.
JP_DEVICE void append_nodes(const Args &args, const jpi_row_tree &tree, int level, int64_t first,
                            int count, int64_t column, Maybe<Columns> &fold) {
    auto load_row = [&](int k) -> Columns {
        int64_t position = int64_t(static_cast<const Word *>(tree.positions)[first + k]);
        return convert_pack<Acc>(args.values.load<pack>(position * tree.width + column));
    };
    auto load_node = [&](int k) {
        return nodes_of(tree, level).load<pack>((first + k) * tree.width + column);
    };
    if (level == 0)
        append_loaded(fold, count, load_row, {args.op});
    else
        append_loaded(fold, count, load_node, {args.op});
}

} // namespace jp::detail::group
