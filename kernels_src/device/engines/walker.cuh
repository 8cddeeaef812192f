// The segment walker: a warp takes a range of the merge path, one window at a time.
//
// Segment ends become the window's boundaries. Each lane folds what follows its last boundary, and
// a scan hands those carries on. Then lanes take a segment each: its fold is the carry into the
// lane where it ends, and that lane's items up to the end. So no lane's work grows with a length.
#pragma once

#include <jitprim/device/engines/merge_path.cuh>
#include <jitprim/device/engines/window.cuh>

namespace jp::detail {

constexpr int window_steps = jpi_window_steps(window_items, grain);

template <bool Shifted, class View>
JP_DEVICE OneSegment<View, Shifted> in_segment(const View &view, int64_t segment, int64_t shift) {
    return {view, segment, shift};
}

template <bool Shifted, class T, bool Aligned>
JP_DEVICE Array<T> in_segment(const Array<T, Aligned> &view, int64_t, int64_t shift) {
    return {view.data + shift};
}

// One window of a walk, loaded from the view `In` as items of type T, and the segments that end in
// it. `Ranked` asks for segment_at. All lanes of a warp call each function, but for that one.
template <class A, class In, class T, bool Ranked = false>
class WarpTile {
    // Whether an item cannot be loaded until its segment is known.
    static constexpr bool by_segment = MergePath<A>::moves_items || uses_segment<In> || Ranked;
    static constexpr int rows = divide_up(window_items, 32);
    static constexpr int mark_rows = 2; // of 32 offsets, in flight together

    const MergePath<A> &path;
    using Raw = decltype(path.raw_offset(0));
    int64_t first_end; // the first segment that can end here
    unsigned ends = 0; // how many do
    Slot reach;        // past the window's items, unless they are the range's last

    // For each slot, how many segments have ended in this window up to it.
    JP_DEVICE static uint32_t *ranks() {
        __shared__ uint32_t of_warps[warps][rows * 32];
        return of_warps[warp_index()];
    }

    // The slot of an offset, from `low` to `reach`.
    JP_DEVICE Slot slot_of(Raw offset) const {
        Raw first = Raw(window.first);
        return Slot(lesser(greater(offset, first + window.low), first + reach) - first);
    }

    struct SlotRange {
        Slot begin, end;
    };

    // Of a segment that ends here.
    JP_DEVICE SlotRange slots_of(int64_t s) const {
        Raw begin = path.raw_offset(s), end = path.raw_offset(s + 1);
        path.check(s, begin, end);
        return {slot_of(begin), lesser(slot_of(end), window.high)};
    }

    // Marks those of 32 rising slots that are ends in the window, and says whether all are.
    JP_DEVICE bool mark_row(Slot slot) {
        Slot next = shuffle_down(slot, 1);
        bool within = slot <= window.high;
        if (within && (slot != next || lane_index() == 31)) {
            window.mark(slot);
            if constexpr (by_segment)
                if (slot < window_items)
                    atomicMax(ranks() + slot, ends + lane_index() + 1);
        }
        unsigned count = __popc(__ballot_sync(all_lanes, within));
        ends += count;
        return count == 32;
    }

    // The loads of the first offsets are in flight during overlapped().
    template <class Overlapped>
    JP_DEVICE void mark_ends(unsigned most, const Overlapped &overlapped) {
        Raw offsets[mark_rows];
        auto load = [&] {
            JP_UNROLL
            for (int j = 0; j < mark_rows; j++)
                offsets[j] =
                    path.raw_offset(first_end + lesser(ends + j * 32 + lane_index() + 1, most));
        };
        load();
        overlapped();
        for (;; load()) {
            JP_UNROLL
            for (int j = 0; j < mark_rows; j++)
                if (!mark_row(ends + lane_index() < most ? slot_of(offsets[j]) : window_items + 1))
                    return;
        }
    }

    // A max-scan, which gives each slot with no end the rank of the nearest end before it.
    JP_DEVICE void spread_ranks() const {
        uint32_t *mine = ranks() + lane_index(), last = 0;
        unsigned up_to_me = all_lanes >> (31 - lane_index());
        JP_UNROLL_BY(4)
        for (int j = 0; j < rows; j++) {
            uint32_t rank = mine[j * 32];
            unsigned marked = __ballot_sync(all_lanes, rank != 0) & up_to_me;
            rank = shuffle(rank, 31 - __clz(int(marked | 1)));
            mine[j * 32] = rank = marked ? rank : last;
            last = shuffle(rank, 31);
        }
    }

    // A load that is not needed repeats the first one, so that all are in flight together.
    JP_DEVICE void load_by_segment(const In &in) const {
        constexpr int loads = greater<int>(1, lesser<int>(rows, 40 / greater<int>(4, sizeof(T))));
        spread_ranks();
        __syncwarp();
        JP_NO_UNROLL
        for (Slot k = window.low + lane_index(); k < window.high; k += 32 * loads) {
            if constexpr (is_big<T>) {
                load_big(window[k], in, path.position(window.first + k, segment_at(k)),
                         segment_at(k));
                continue;
            }
            T loaded[loads];
            JP_UNROLL
            for (int j = 0; j < loads; j++) {
                Slot slot = k + j * 32 < window.high ? k + j * 32 : k;
                int64_t s = segment_at(slot);
                loaded[j] = convert<T>(in.at(path.position(window.first + slot, s), s));
            }
            JP_UNROLL
            for (int j = 0; j < loads; j++)
                if (k + j * 32 < window.high)
                    window[k + j * 32] = loaded[j];
        }
    }

    JP_DEVICE void load_one_segment(const In &in) const {
        if (window.low == window.high)
            return;
        int64_t s = segment_at(0), last = window.first + window.high - 1;
        int64_t shift = path.position(last, s) - last;
        window.start_load(in_segment<Segments<A>::has_ranges>(in, s, shift));
    }

  public:
    Window<T> window;

    JP_DEVICE WarpTile(const MergePath<A> &path, const PathRange &range, const In &in)
        : path(path), first_end(range.ends.begin), window(range.items) {
        reach = window.high + (window.first + window.high < range.items.end);
        if constexpr (by_segment) {
            for (int j = 0; j < rows; j++)
                ranks()[j * 32 + lane_index()] = 0;
            __syncwarp();
            mark_ends(unsigned(range.ends.length()), [] {});
            __syncwarp();
            if (ends == 0 && path.keeps_neighbours)
                load_one_segment(in);
            else
                load_by_segment(in);
        } else {
            mark_ends(unsigned(range.ends.length()), [&] { window.start_load(in); });
        }
        window.await_load();
    }

    JP_DEVICE int64_t segment_at(Slot k) const {
        return lesser(first_end + ranks()[k], path.segments.count - 1);
    }

    // After a window with many ends, prefetches as many offsets for the next one.
    JP_DEVICE void prefetch_ends(const PathRange &rest) const {
        int64_t more = lesser<unsigned>(ends + 32 * mark_rows, window_items);
        if (lane_index() == 0 && ends >= 16)
            prefetch(path.segments.args.segments_offsets,
                     {rest.ends.begin, lesser(rest.ends.end, rest.ends.begin + more)});
    }

    // What the window leaves of its range.
    JP_DEVICE PathRange rest_of(const PathRange &range) const {
        return {{window.first + window.high, range.items.end}, {first_end + ends, range.ends.end}};
    }

    // The same as for_each_end below, for big_windows.cuh. The carry is in items.spare, and `use`
    // also gets a spare item.
    template <class Combine, class Use>
    JP_DEVICE void for_each_big_end(const Combine &combine, BigPair<Carry<T>> &items,
                                    const Use &use) const {
        Carry<T> &result = *items.mine;
        T spare;
        JP_NO_UNROLL
        for (unsigned row = 0; row < ends; row += 32) {
            unsigned k = row + lane_index();
            int64_t s = first_end + lesser(k, ends - 1);
            auto [begin, end] = slots_of(s);
            int lane = window.owner(end);
            Slot start = window.start_of(lane);
            items.shuffle_words(items.mine, items.spare, lane);
            if (k >= ends)
                continue;
            if (k > 0 && begin >= start)
                result.flags = 0;
            if (greater(begin, start) < end) {
                (result.present() ? spare : result.value) = window[start];
                if (result.present())
                    combine(result.value, result.value, spare);
                result.flags = Carry<T>::present_bit;
            }
            use(s, result, spare);
        }
    }

    // Calls use(s, fold) in one lane for each segment that ends here. `before` is the carry into
    // this lane, and `Accumulated` says whether it came from Window::accumulate.
    template <bool Accumulated = false, class Fold, class Use>
    JP_DEVICE void for_each_end(const Fold &fold, const Carry<typename Fold::Partial> &before,
                                const Use &use) const {
        JP_NO_UNROLL
        for (unsigned row = 0; row < ends; row += 32) {
            unsigned k = row + lane_index();
            int64_t s = first_end + lesser(k, ends - 1);
            auto [begin, end] = slots_of(s);
            int lane = window.owner(end);
            Slot start = window.start_of(lane);
            auto result = shuffle(before, lane).fold();
            result.present &= k == 0 || begin < start;
            if (k < ends) {
                begin = greater(begin, start);
                if constexpr (Accumulated)
                    result.append(Maybe<T>(window[greater(end, 1U) - 1], begin < end), fold);
                else
                    result.append(window.fold(fold, begin, end), fold);
                use(s, result);
            }
        }
    }

    template <class Out>
    JP_DEVICE void store(const Out &out) const {
        if constexpr (MergePath<A>::moves_items) {
            JP_UNROLL_BY(is_big<T> ? 1 : 4)
            for (Slot k = window.low + lane_index(); k < window.high; k += 32)
                if constexpr (int64_t i = path.position(window.first + k, segment_at(k)); is_big<T>)
                    store_big(out, i, window[k]);
                else
                    out.put(i, window[k]);
        } else {
            window.store(out);
        }
    }
};

} // namespace jp::detail
