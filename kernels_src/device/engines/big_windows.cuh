// The carries and the scan of a window, for big items; see big_items.cuh. A block is one warp,
// and a lane has at most one item of the window.
#pragma once

#include <jitprim/device/common/big_scan.cuh>
#include <jitprim/device/engines/big_fold.cuh>
#include <jitprim/device/engines/window.cuh>

namespace jp::detail {

template <class T>
concept walks_big = is_big<T> && lane_items == 1 && threads == 32;

// As `join`.
template <class Op>
struct JoinBig {
    const Op &op;

    template <class T>
    JP_DEVICE void operator()(Carry<T> &to, Carry<T> &a, Carry<T> &b) const {
        bool takes_a = a.present() && !b.closed();
        uint32_t flags = b.closed() ? b.flags : a.flags | b.flags;
        if (takes_a && b.present())
            combiner(op)(to.value, a.value, b.value);
        else if (Carry<T> &only = takes_a ? a : b; &only != &to)
            to.value = only.value;
        to.flags = flags;
    }
};

template <class T>
JP_DEVICE void load_carry(Carry<T> &carry, const Window<T> &window) {
    carry.flags = window.carry_flags();
    if (carry.present())
        carry.value = window[lane_index()];
}

// As CarryLookBack. All threads make one, and then call `run` or `abstain`.
template <class T>
class BigCarryLookBack : BigScan<Carry<T>, 32> {
    using Scan = BigScan<Carry<T>, 32>;

  public:
    using Scan::abstain, Scan::number;

    JP_DEVICE BigCarryLookBack(uint64_t *state, BigPair<Carry<T>> &items)
        : Scan(state, take_block_ticket(state), items) {}

    // Each of the first `valid` lanes gets the carry into it in items.spare.
    template <class Load, class Op>
    JP_DEVICE void run(int valid, const Load &load, const Op &op) {
        if (!Scan::run(
                valid, load, [](Carry<T> &) { return false; }, JoinBig<Op>{op}))
            (*Scan::items.spare).flags = 0;
    }
};

// As scan_window, with the carry into this lane in items.spare.
template <bool Exclusive, class T, class Init, class Op>
JP_DEVICE void scan_big_window(const Window<T> &window, BigPair<Carry<T>> &items, const Init &init,
                               const Op &op) {
    auto combine = combiner(op);
    __syncwarp();
    if (window.has_item()) {
        T &item = window[lane_index()], &start = (*items.mine).value;
        Carry<T> &before = *items.spare;
        bool continues = before.present() && !window.item_restarts();
        load_big(start, init, 0);
        if (Exclusive && continues)
            combine(item, start, before.value);
        else if (Exclusive)
            item = start;
        if (!Exclusive && continues)
            combine(item, before.value, item);
        if (!Exclusive && given<Init>)
            combine(item, start, item);
    }
    __syncwarp();
}

} // namespace jp::detail
