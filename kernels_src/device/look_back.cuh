// How a tile learns the fold of all tiles before it, with bits that timing cannot change.
//
// Tiles form groups of 32. A tile scans the aggregates before it in its group with a fixed tree.
// The totals of groups are folded strictly from left to right, so it makes no difference which
// group's published prefix a tile happens to start from.
#pragma once

#include <jitprim/device/state.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail {

// A block's tile is the number of its ticket. The host side is jpi_look_back_state.
template <class T>
class LookBack {
    // Each tile's aggregate; then each group's total, and its prefix with that total.
    Slots<T> slots;
    uint32_t tile;

    JP_DEVICE static int64_t total_slot(uint32_t group) { return gridDim.x + 2 * int64_t(group); }
    JP_DEVICE static int64_t prefix_slot(uint32_t group) { return total_slot(group) + 1; }

    // How many groups back a tile looks. All waiting tiles watch the same few lines of the cache,
    // so only the last of each group looks far. The others wait for a prefix to come near.
    JP_DEVICE uint32_t reach() const { return tile % 32 == 31 ? 32 : 3; }

    // What lane k knows of the group k + 1 back: its prefix, or failing that its total.
    struct Watch {
        Words<T> seen = {};
        bool has_prefix = false, has_total = false;
    };

    JP_DEVICE void look(Watch &watch, uint32_t group) const {
        if (uint32_t back = lane_index(); back < lesser(group, reach())) {
            Words<T> total;
            watch.has_prefix = slots.poll(prefix_slot(group - 1 - back), watch.seen);
            watch.has_total = slots.poll(total_slot(group - 1 - back), total);
            if (!watch.has_prefix)
                watch.seen = total;
        }
    }

    // Lanes below `rank` get the aggregates of their group's tiles. The warp leaves the loop as
    // one, since shuffles are slow in a warp that has split.
    JP_DEVICE void await_mates(T &aggregate, int rank) const {
        int lane = lane_index();
        Words<T> seen;
        bool waits = lane < rank;
        while (__any_sync(all_lanes, waits))
            waits = waits && !slots.poll(tile - rank + lane, seen);
        if (lane < rank)
            aggregate = seen.item();
    }

    // Waits until a group has a prefix and all nearer ones have totals. Only the lanes that lack an
    // answer ask again.
    template <class Op>
    JP_DEVICE T fold_groups_before(Watch &watch, uint32_t group, const Op &op) const {
        unsigned prefixes;
        for (;;) {
            prefixes = __ballot_sync(all_lanes, watch.has_prefix);
            unsigned lacking = __ballot_sync(all_lanes, !watch.has_total || !prefixes);
            lacking &= ~prefixes & (prefixes - 1);
            if (!lacking)
                break;
            if (lacking >> lane_index() & 1)
                look(watch, group);
        }
        int nearest = __ffs(int(prefixes)) - 1;
        T prefix = shuffle(watch.seen, nearest).item();
        JP_NO_UNROLL
        while (nearest-- > 0)
            prefix = op(prefix, shuffle(watch.seen, nearest).item());
        return prefix;
    }

  public:
    JP_DEVICE LookBack(uint64_t *state, Ticket ticket) : slots(state, ticket), tile(ticket.number) {
        if (gridDim.x > 1 && threadIdx.x == 0) {
            slots.prefetch(tile);
            if (tile % 32 == 31)
                slots.prefetch(total_slot(tile / 32));
        }
    }

    // All lanes of one warp call this with the tile's aggregate, and get the fold of all before it.
    template <class Op>
    JP_DEVICE Maybe<T> exchange(T aggregate, const Op &op) const {
        if (gridDim.x == 1)
            return {};
        int lane = lane_index(), rank = int(tile % 32);
        uint32_t group = tile / 32;
        if (lane == rank)
            slots.publish(tile, aggregate);
        __syncwarp();
        Watch watch;
        look(watch, group);
        await_mates(aggregate, rank);
        T scanned = warp_inclusive_scan(aggregate, op, rank + 1);
        bool closes_group = lane == 31 && rank == 31;
        if (closes_group)
            slots.publish(group ? total_slot(group) : prefix_slot(group), scanned);
        Maybe<T> in_group(shuffle(scanned, greater(rank - 1, 0)), rank > 0);
        if (group == 0)
            return in_group;

        Maybe<T> before = fold_groups_before(watch, group, op);
        if (closes_group)
            slots.publish(prefix_slot(group), op(before.value, scanned));
        before.append(in_group, op);
        return before;
    }

    // In place of `exchange`, all threads of a block whose tile lies past the count call this.
    JP_DEVICE void abstain() const {
        if (gridDim.x == 1 || threadIdx.x != 0)
            return;
        slots.refresh(tile);
        if (tile % 32 == 31) {
            slots.refresh(total_slot(tile / 32));
            slots.refresh(prefix_slot(tile / 32));
        }
    }
};

} // namespace jp::detail
