// What the scans by segment and by key share.
#pragma once

#include <jitprim/device/engines/window.cuh>
#include <jitprim/device/scan/prefixes.h>

namespace jp::detail::scan {

constexpr bool has_inits = given<decltype(Args::inits)>;

using ScanFold = FoldWith<Acc, decltype(Args::op)>;

// Scans the window's items in place. `before` is the carry into this lane, which never holds the
// initial value: that enters here, and is that of segment_at(slot).
template <class SegmentAt>
JP_DEVICE void scan_window(const Args &args, const Window<Acc> &window, const Carry<Acc> &before,
                           const SegmentAt &segment_at) {
    Slot slot = window.start_of(lane_index());
    auto start_at = [&] {
        return initial_value<Acc>(init_of(args, has_inits ? segment_at(slot) : 0));
    };
    Maybe<Acc> start = start_at();
    if (exclusive)
        start = or_identity(start, args.op);
    Maybe<Acc> running = start;
    running.append(before.fold(), args.op);
    window.replace([&](const Acc &item, bool restarts) {
        if (has_inits && restarts)
            start = start_at();
        slot++;
        if (restarts && start.present)
            running.value = start.value;
        running.present = start.present || (running.present && !restarts);
        if constexpr (exclusive) {
            Acc earlier = running.value;
            running.append(item, args.op);
            return earlier;
        } else {
            running.append(item, args.op);
            return running.value;
        }
    });
}

} // namespace jp::detail::scan
