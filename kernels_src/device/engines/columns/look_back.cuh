// The decoupled look-back of one column: how a tile gets the fold of the tiles before it.
//
// The tiles of a strip are the leaves of a tree. A node is the fold of its tiles' items from the
// start of their last segment, and is published by the last of them. The tiles before one are then
// the earlier siblings of its ancestors. No node waits for one of its own level, so there is no
// chain however long the strip is, and the tree is fixed, so timing cannot change the bits.
#pragma once

#include <jitprim/device/engines/columns/tile.cuh>

namespace jp::detail {

template <class T>
class ColumnLookBack {
    static constexpr int bits = JPI_COLUMN_TREE_BITS, last_child = (1 << bits) - 1;
    static constexpr int polls =
        greater(1, lesser(last_child, thread_registers / 6 / Words<T>::count));

    const jpi_column_tiling &tiling;
    Slots<T> slots;
    uint32_t tile;
    int64_t column;

    JP_DEVICE int64_t slot_of_ancestor(int level) const {
        int64_t node = tiling.tree.first_node[level] + (tile >> level * bits);
        return node * tiling.inner + column;
    }

  public:
    JP_DEVICE ColumnLookBack(const TilePlace &place, int64_t column)
        : tiling(place.tiling), slots(tiling.tree.state, place.ticket), tile(place.corner.number),
          column(column) {}

    // How many of its ancestors this tile is the last leaf of.
    JP_DEVICE int closed_levels() const {
        return lesser((__ffs(int(~tile)) - 1) / bits, tiling.tree.levels - 1);
    }

    // A node with no items is refreshed; see Slots.
    JP_DEVICE void publish(int level, const Maybe<T> &fold) const {
        if (fold.present)
            slots.publish(slot_of_ancestor(level), fold.value);
        else
            slots.refresh(slot_of_ancestor(level));
    }

    // Waits for the earlier siblings of the ancestor at that level, as far as they hold any of the
    // `reach` tiles before this one, and folds them.
    template <class Op>
    JP_DEVICE Maybe<T> fold_siblings(int level, uint32_t reach, const Op &op) const {
        uint32_t leaves = 1U << level * bits, nearer = tile & (leaves - 1);
        if (reach <= nearer)
            return {};
        int left = int(lesser<uint32_t>(tile >> level * bits & last_child,
                                        ((reach - nearer - 1) >> level * bits) + 1));
        int64_t slot = slot_of_ancestor(level) - left * tiling.inner;
        Maybe<T> fold;
        JP_NO_UNROLL
        for (; left > 0; left -= polls, slot += polls * tiling.inner) {
            Words<T> seen[polls];
            for (bool has_all = false; !has_all;) {
                has_all = true;
                JP_UNROLL
                for (int k = 0; k < polls; k++)
                    has_all &= slots.poll(slot + lesser(k, left - 1) * tiling.inner, seen[k]);
            }
            JP_UNROLL
            for (int k = 0; k < polls; k++)
                if (k < left)
                    fold.append(seen[k].item(), op);
        }
        return fold;
    }
};

} // namespace jp::detail
