// jp_find. Blocks take tiles in turn, in rounds. One that finds an item posts its round, and the
// others stop after that round. The block that started last takes the least of all their findings.
//
// The prelude gives Args {n_device, in, index, where}, pack, loads and threads.
#include <jitprim/block/reduce.cuh>
#include <jitprim/device/packs.cuh>
#include <jitprim/device/state.cuh>

namespace jp::detail {

constexpr uint64_t nowhere = ~uint64_t(0); // -1 as an index

template <class Where, class P>
JP_DEVICE uint32_t matches(const Where &where, const P &items, int64_t i) {
    if constexpr (given<Where>) {
        return where.test(items, i);
    } else {
        uint32_t holds = 0;
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            holds |= uint32_t(static_cast<bool>(items[k])) << k;
        return holds;
    }
}

// Whether some block has found an item in round `round` or earlier. Any that has may have posted
// last.
JP_DEVICE bool is_found_by(const Slots<uint32_t> &posted, uint32_t round) {
    Words<uint32_t> seen;
    return posted.poll(0, seen) && seen.item() <= round;
}

// All threads call. Each gets the first match among its own items, of the rounds that were needed.
JP_DEVICE uint64_t search_tiles(const Args &args, int64_t n, uint64_t *state, Ticket &ticket) {
    uint64_t first_match = nowhere;
    auto test = [&](const auto &items, int64_t i) {
        if (uint32_t holds = matches(args.where, items, i))
            first_match = lesser(first_match, uint64_t(i + __ffs(int(holds)) - 1));
    };
    bool watches = threadIdx.x == threads - 1 && gridDim.x > 1;
    if (watches)
        ticket = take_ticket(state);

    int64_t end = n / pack, start = int64_t(blockIdx.x) * (threads * loads);
    if (blockIdx.x == 0 && end * pack + threadIdx.x < n)
        test(args.in.load<1>(end * pack + threadIdx.x), end * pack + threadIdx.x);
    JP_NO_UNROLL
    for (uint32_t round = 0; start < end; round++, start += gridDim.x * (threads * loads)) {
        bool is_last = watches && round && is_found_by({state, ticket}, round);
        if (start + threadIdx.x < end)
            for_packs<pack, loads, threads>(args.in, start + threadIdx.x, end, test);
        if (__syncthreads_or(is_last || first_match < uint64_t(end * pack))) {
            if (watches && !is_last)
                Slots<uint32_t>(state, ticket).publish(0, round);
            break;
        }
    }
    return first_match;
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_find(const __grid_constant__ Args args, int64_t bound, uint64_t *state) {
    __shared__ BlockReduceStorage<uint64_t, threads> storage;
    __shared__ Ticket ticket;
    auto earlier = [](uint64_t a, uint64_t b) { return lesser(a, b); };
    Ticket taken = {0, 0};
    uint64_t first = search_tiles(args, item_count(args.n_device, bound), state, taken);
    if (threadIdx.x == threads - 1)
        ticket = taken;
    first = block_reduce(storage, first, earlier);

    if (gridDim.x > 1) {
        __syncthreads();
        Slots<uint64_t> findings(state, ticket, Slots<uint32_t>::words);
        if (threadIdx.x == 0)
            findings.publish(blockIdx.x, first);
        if (ticket.number != gridDim.x - 1)
            return;
        __syncwarp();
        first = nowhere;
        for (uint32_t block = threadIdx.x; block < gridDim.x; block += threads)
            first = lesser(first, findings.await(block));
        first = block_reduce(storage, first, earlier);
        if (threadIdx.x == 0)
            Slots<uint32_t>(state, ticket).refresh(0);
    }
    if (threadIdx.x == 0)
        args.index.put(0, int64_t(first));
}

} // namespace jp::detail
