// jp_adjacent_difference.
//
// In place, a tile's neighbouring item may be overwritten before it is read. So tiles go in ticket
// order, away from the end that is copied, and each hands its edge item to the next.
#include <jitprim/device/transform/adjacent_difference.h>

#include <jitprim/device/common/state.cuh>
#include <jitprim/device/transform/difference.cuh>

namespace jp::detail::transform {

// A pack and the item beside it. Past the count, the last item stands in.
struct PackAndNeighbour {
    Pack<In, pack> items;
    In neighbour;

    JP_DEVICE void load(const Args &args, int64_t i, int64_t n) {
        if (i + pack <= n) {
            items = args.in.load<pack>(i);
            return;
        }
        JP_UNROLL
        for (int k = 0; k < pack; k++)
            items.set(k, args.in.at(lesser(i + k, n - 1)));
    }

    JP_DEVICE void store(const Args &args, int64_t i, int64_t n) const {
        int valid = int(lesser<int64_t>(pack + 1, n - i));
        Pack<Out, pack> results;
        JP_UNROLL
        for (int k = 0; k < pack; k++) {
            int other = right ? k + 1 : k - 1;
            if (right ? other < valid : k < valid && (k > 0 || i > 0))
                results.set(k, difference<decltype(args.op), In>(
                                   args.op, items[k],
                                   other < 0 || other == pack ? neighbour : items[other]));
            else
                results.set(k, convert<Out>(items[k]));
        }
        if (valid >= pack) {
            args.out.store(i, results);
            return;
        }
        JP_UNROLL
        for (int k = 0; k < pack; k++)
            if (k < valid)
                args.out.put(i + k, results[k]);
    }
};

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * tile_items >= params.bound);
}

JP_KERNEL(adjacent_difference, threads) {
    uint64_t *state = params.state;
    Ticket ticket = state ? take_block_ticket(state) : Ticket{blockIdx.x, 0};
    Slots<In> edges(state, ticket);
    int64_t n = item_count(args.n_device, params.bound);
    int64_t first =
        int64_t(right && state ? gridDim.x - 1 - ticket.number : ticket.number) * tile_items;
    if (state && threadIdx.x == 0) {
        int64_t edge = right ? first : first + tile_items - 1;
        if (edge < n)
            edges.publish(ticket.number, args.in.at(edge));
        else
            edges.refresh(ticket.number);
    }

    auto position = [&](int k) { return first + (k * threads + int(threadIdx.x)) * pack; };
    PackAndNeighbour loaded[loads];
    JP_UNROLL
    for (int k = 0; k < loads; k++)
        if (position(k) < n)
            loaded[k].load(args, position(k), n);
    JP_UNROLL
    for (int k = 0; k < loads; k++) {
        int64_t other = right ? position(k) + pack : position(k) - 1;
        if (position(k) >= n || other < 0 || other >= n)
            continue;
        if (state && (other < first || other >= first + tile_items))
            loaded[k].neighbour = edges.await(ticket.number - 1);
        else
            loaded[k].neighbour = args.in.at(other);
    }
    __syncthreads();
    JP_UNROLL
    for (int k = 0; k < loads; k++)
        if (position(k) < n)
            loaded[k].store(args, position(k), n);
}

} // namespace jp::detail::transform
