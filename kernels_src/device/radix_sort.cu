// The second launch of a radix sort: all steps of the plan. The prelude gives what radix_pass.cuh
// needs, storage_bytes, and `resident`, the number of blocks that should fit a multiprocessor.
#include <jitprim/device/radix_finish.cuh>
#include <jitprim/device/radix_pass.cuh>
#include <jitprim/thread/search.cuh>

namespace jp::detail {

struct Memory {
    Plan *plan;
    Count *tile_words;
    Buffer spare, work;

    JP_DEVICE Buffer operator[](Store store) const {
        return store == Store::spare ? spare : store == Store::work ? work : Buffer{};
    }
};

// Blocks take a step's tiles by ticket, and wait until all are done. Only blocks that have started
// hold tickets, so this works however few of them run at once.
class Tickets {
    Plan &plan;
    int step = 0;
    uint32_t tiles = 0, taken = 0, asked = 0;

    JP_DEVICE static uint32_t &shown() {
        __shared__ uint32_t ticket;
        return ticket;
    }

  public:
    JP_DEVICE explicit Tickets(Plan &plan) : plan(plan) {
        ask();
        show();
    }

    JP_DEVICE void begin_step(int64_t tile_count) {
        tiles = uint32_t(tile_count);
        taken = 0;
    }

    // A ticket is asked for, later shown to the block, and taken between two barriers. threadIdx.y
    // is 0; ask_for_ticket in state.cuh says why it is here.
    JP_DEVICE void ask() {
        if (threadIdx.x == threads - 1)
            asked = atomicAdd(plan.tickets + step + threadIdx.y, 1u);
    }

    JP_DEVICE void show() const {
        if (threadIdx.x == threads - 1)
            shown() = asked;
    }

    JP_DEVICE Maybe<uint32_t> take() {
        taken += shown() < tiles;
        return {shown(), shown() < tiles};
    }

    // Returns once all that any block wrote in this step can be seen, with a ticket for the next.
    JP_DEVICE void end_step() {
        __syncthreads();
        uint32_t *done = plan.tiles_done + step++;
        ask();
        show();
        if (threadIdx.x == 0) {
            __threadfence();
            if (taken)
                atomicAdd(done, taken);
            while (load_relaxed(done) != tiles) {
            }
            __threadfence();
        }
        __syncthreads();
    }
};

JP_DEVICE Tile take_tile(Tickets &tickets, int64_t n) {
    Maybe<uint32_t> ticket = tickets.take();
    if (!ticket.present)
        return {};
    return {ticket.value, int(lesser<int64_t>(tile_items, n - int64_t(ticket.value) * tile_items))};
}

// Each warp fetches its part of the tile that starts at `first`.
JP_DEVICE void prefetch_tile(const Route &route, int64_t first, int64_t n) {
    if (lane_index() == 0 && first + tile_items <= n)
        route.prefetch(first + position_in_rows<items>(0), 32 * items);
}

// Tiles are loaded in bursts. The memory stays busy in between, since each block asks for the tile
// that another will take `lead` tickets later.
JP_DEVICE void run_pass(Pass pass, const Route &route, Tickets &tickets, int64_t n, int lead) {
    for (Tile tile; (tile = take_tile(tickets, n)).count;) {
        Carried keys[items];
        pass.load(keys, tile);
        uint32_t total = pass.count(keys, tile);
        if (lead)
            prefetch_tile(route, tile.first() + int64_t(lead) * tile_items, n);
        __syncthreads();
        pass.sort(keys, tile);
        __syncthreads();
        if (schedule == 3) {
            tickets.ask();
            tickets.show();
        }
        pass.aim(tile, total);
        if (schedule == 1)
            tickets.ask();
        pass.write(tile);
        if (schedule == 2)
            tickets.ask();
        if (schedule != 3) {
            tickets.show();
            __syncthreads();
        }
    }
}

JP_DEVICE void run_copy(const Route &route, Tickets &tickets, int64_t n) {
    constexpr int at_once = lesser(items, 8);
    for (Tile tile; (tile = take_tile(tickets, n)).count; __syncthreads()) {
        __syncthreads();
        tickets.ask();
        JP_NO_UNROLL
        for (int at = int(threadIdx.x); at < tile.count; at += at_once * threads) {
            Carried keys[at_once];
            Payload payloads[at_once];
            int64_t first = tile.first() + at;
            int left = tile.count - at;
            route.read_keys([&](const auto &in) { load_strided<threads>(keys, in, first, left); });
            route.read_payloads(
                [&](const auto &in) { load_strided<threads>(payloads, in, first, left); });
            route.write_keys(
                [&](const auto &out) { store_strided<threads>(out, keys, first, left); });
            route.write_payloads(
                [&](const auto &out) { store_strided<threads>(out, payloads, first, left); });
        }
        tickets.show();
    }
}

// Once one tile has failed, the others are only counted off.
JP_DEVICE void run_finish(TileStorage &storage, const Route &route, const Step &step, Plan &plan,
                          Tickets &tickets, int64_t n, int lead) {
    Finish finish = plan.finish;
    for (Maybe<uint32_t> tile; (tile = tickets.take()).present; __syncthreads()) {
        bool has_failed = __syncthreads_or(threadIdx.x == 0 && load_relaxed(&plan.finish_failed));
        tickets.ask();
        if (lead && !has_failed)
            prefetch_tile(route, (int64_t(tile.value) + lead) * finish.stride, n);
        int64_t begin = int64_t(tile.value) * finish.stride;
        Window window(storage, route, step, lesser(begin, n - tile_items));
        if (!has_failed && !window.run(begin, lesser(begin + finish.stride, n), n, finish.spreads))
            store_relaxed(&plan.finish_failed, 1u);
        tickets.show();
    }
}

template <class Order>
JP_DEVICE void run_fill(const Args &args, const Plan &plan, int place, int64_t n) {
    if constexpr (!needs_stability && Order::is_exact) {
        const Count *starts = plan.bins[place];
        Bits shared = plan.first_key & ~(Bits(radix_bins - 1) << 8 * place);
        Carried key = {};
        int64_t run_end = 0;
        for (int64_t first = int64_t(blockIdx.x) * tile_items + threadIdx.x; first < n;
             first += int64_t(gridDim.x) * tile_items) {
            JP_UNROLL_BY(2)
            for (int64_t i = first, end = lesser(first + tile_items, n); i < end; i += threads) {
                if (i >= run_end) {
                    int next = upper_bound(starts, radix_bins, Count(i), Less{});
                    run_end = next < radix_bins ? int64_t(starts[next]) : n;
                    key = Order::key_of(shared | Bits(next - 1) << 8 * place);
                }
                args.keys_out.put(i, key);
            }
        }
    }
}

extern "C" __global__ void __launch_bounds__(threads, resident)
    jitprim_radix_sort(const __grid_constant__ Args args, int64_t bound,
                       const __grid_constant__ Memory memory, int lead, int finish_lead) {
    static_assert(sizeof(TileStorage) <= storage_bytes);
    auto &storage = *reinterpret_cast<TileStorage *>(dynamic_shared());
    wait_for_previous_grid();
    Plan &plan = *memory.plan;
    int64_t n = item_count(args.n_device, bound);

    Tickets tickets(plan);
    __shared__ Step steps[max_steps];
    if (threadIdx.x < max_steps)
        steps[threadIdx.x] = plan.steps[threadIdx.x];
    __syncthreads();

    for (int number = 0;; number++) {
        Step step = steps[number];
        if (step.work == Work::fill)
            return run_fill<KeyOrder>(args, plan, step.place, n);
        bool finishes = may_finish && step.work == Work::finish;
        Route route = {args, memory[step.from], memory[step.to], memory.work.payloads};
        tickets.begin_step(finishes ? divide_up<int64_t>(n, plan.finish.stride)
                                    : divide_up<int64_t>(n, tile_items));
        if (step.work == Work::pass)
            run_pass({storage, route, step, plan, memory.tile_words}, route, tickets, n, lead);
        else if (finishes)
            run_finish(storage, route, step, plan, tickets, n, finish_lead);
        else
            run_copy(route, tickets, n);
        if (step.is_last && !finishes)
            return;
        tickets.end_step();
        if (finishes && !load_relaxed(&plan.finish_failed))
            return;
    }
}

} // namespace jp::detail
