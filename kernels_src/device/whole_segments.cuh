// Where a call is small, or its segments are of about a tile, each gets a block to itself. That
// saves the searches and the waits of a walk.
//
// So that no block is left with much of the work, the grid may start with blocks that take a piece
// of the path (path.cuh) each, and fold the segments that are longer than a piece.
#pragma once

#include <jitprim/device/fold.cuh>
#include <jitprim/device/path.cuh>

namespace jp::detail {

// A block takes `round` items at a time, and each round would wait for memory anew.
template <class In>
JP_DEVICE void prefetch_later_rounds(const In &in, Range items, int round) {
    if (threadIdx.x == 0 && items.length() > round)
        prefetch(in, {items.begin + round, items.end});
}

// All threads call each function. Folds land in thread 0, and the next needs a barrier first.
template <class In, class Fold, int N>
class BlockFolder {
    using Item = typename In::Item;
    using Partial = typename Fold::Partial;

    BlockReduceStorage<Partial, threads> &storage;
    const In &in;
    const Fold &fold;

    // Threads take whole packs in turn, and the first few also an item that is in none.
    JP_DEVICE Partial fold_in_any_order(int64_t s, Range items) const {
        constexpr int loads = greater<int>(1, lesser<int>(4, 64 / (N * sizeof(Item))));
        int me = int(threadIdx.x), length = int(items.length());
        int head = lesser(int(-items.begin & (N - 1)), length);
        int packs = unsigned(length - head) / N, loose = length - packs * N;
        prefetch_later_rounds(in, items, threads * loads * N);

        Pack<Item, 1> alone;
        int64_t place = items.begin + (me < head ? me : me + packs * N);
        if (me < loose)
            alone.set(0, in.at(place, s));
        typename Fold::template Running<N> running = {};
        int64_t first = uint64_t(items.begin + head) / N;
        JP_NO_UNROLL
        for (int k = me; k < packs; k += threads * loads)
            for_packs<N, loads, threads>(OneSegment<In, false>{in, s, 0}, first + k, first + packs,
                                         [&](const auto &loaded, int64_t i) {
                                             running.add(fold, convert_pack<Item>(loaded), i);
                                         });
        Maybe<Partial> mine = running.result(fold);
        if (me < loose) {
            typename Fold::template Running<1> one = {};
            one.add(fold, alone, place);
            mine.append(one.result(fold), fold);
        }
        return block_reduce(storage, mine.value, merger(fold),
                            greater(lesser(packs, threads), loose));
    }

    // A thread takes a stretch. With an odd length, a warp's loads meet in no bank.
    JP_DEVICE Partial fold_in_order(int64_t s, Range items) const {
        constexpr int loads = greater<int>(1, lesser<int>(16, 64 / sizeof(Item)));
        int length = int(items.length()), each = divide_up(length, threads) | 1;
        int first = int(threadIdx.x) * each, end = lesser(length, first + each);
        prefetch_later_rounds(in, items, threads * loads);
        typename Fold::template Running<1> running = {};
        JP_NO_UNROLL
        for (; first < end; first += loads) {
            Pack<Item, 1> loaded[loads];
            int64_t i = items.begin + first;
            JP_UNROLL
            for (int k = 0; k < loads; k++)
                if (k < end - first)
                    loaded[k].set(0, in.at(i + k, s));
            JP_UNROLL
            for (int k = 0; k < loads; k++)
                if (k < end - first)
                    running.add(fold, loaded[k], i + k);
        }
        return block_reduce(storage, running.result(fold).value, fold, divide_up(length, each));
    }

    JP_DEVICE Maybe<Partial> fold_items(int64_t s, Range items) const {
        if constexpr (Fold::commutative)
            return {fold_in_any_order(s, items), items.length() > 0};
        else
            return {fold_in_order(s, items), items.length() > 0};
    }

  public:
    JP_DEVICE BlockFolder(BlockReduceStorage<Partial, threads> &storage, const In &in,
                          const Fold &fold)
        : storage(storage), in(in), fold(fold) {}

    template <class A, class Finish>
    JP_DEVICE void take_segment(const Segments<A> &segments, int64_t s, int longest,
                                const Finish &finish) const {
        if (s >= segments.count)
            return;
        Range items = segments[s];
        if (items.length() > longest)
            return;
        Maybe<Partial> total = fold_items(s, items);
        if (threadIdx.x == 0)
            finish(s, total, items.begin);
    }

    // A long segment in the piece is its last, which goes on, or its first, which ends in it. The
    // block publishes its part of the one before it waits for the earlier parts of the other.
    template <class A, class Finish>
    JP_DEVICE void take_piece(const Path<A> &path, uint64_t *state, uint32_t pieces, int steps,
                              const Finish &finish) const {
        Ticket ticket = take_block_ticket(state, pieces);
        Slots<Partial> slots(state, ticket);
        Piece piece = path.find_piece(path.steps_of(ticket.number, steps));
        Maybe<Partial> part;
        Range whole = {};
        JP_NO_UNROLL
        for (int ends = 0; ends <= int(piece.ends.length() > 0); ends++) {
            int64_t s = ends ? piece.ends.begin : piece.ends.end;
            whole = s < path.segments.count ? path.segments[s] : Range{};
            int64_t begin = greater(whole.begin, piece.items.begin);
            Range mine = {begin, greater(begin, lesser(whole.end, piece.items.end))};
            part = whole.length() > steps ? fold_items(s, mine) : Maybe<Partial>();
            if (!ends && threadIdx.x == 0)
                part.present ? slots.publish(ticket.number, part.value)
                             : slots.refresh(ticket.number);
            __syncthreads();
        }
        if (piece.ends.length() == 0 || whole.length() <= steps)
            return;

        int64_t first_step = greater<int64_t>(0, piece.ends.begin + whole.begin - path.first_item);
        int first = int(lesser<int64_t>(uint64_t(first_step) / unsigned(steps), ticket.number));
        int earlier = int(ticket.number) - first;
        Maybe<Partial> total(fold_slots(storage, fold, slots, first, earlier), earlier > 0);
        if (threadIdx.x == 0) {
            total.append(part, fold);
            finish(piece.ends.begin, total, whole.begin);
        }
    }
};

} // namespace jp::detail
