// The second launch of a radix sort: all steps of the plan. The prelude gives what radix_pass.cuh
// needs, and `resident`, the number of blocks that should fit a multiprocessor.
//
// Blocks take a step's tiles by ticket, and wait until all are done. Only blocks that have started
// hold tickets, so this works however few of them run at once.
#include <jitprim/device/radix_finish.cuh>

namespace jp::detail {

struct Memory {
    Plan *plan;
    Count *tile_words;
    Buffer spare, work;

    JP_DEVICE Buffer operator[](Store store) const {
        return store == Store::spare ? spare : store == Store::work ? work : Buffer{};
    }
};

// One step, as a block sees it.
class Shift {
    Plan &plan;
    int number;
    uint32_t tiles, done = 0;
    int items_each;
    int64_t n;

    JP_DEVICE static uint32_t &drawn() {
        __shared__ uint32_t ticket;
        return ticket;
    }

  public:
    JP_DEVICE Shift(Plan &plan, int number, int64_t n, int items_each)
        : plan(plan), number(number), tiles(uint32_t(divide_up<int64_t>(n, items_each))),
          items_each(items_each), n(n) {}

    JP_DEVICE int64_t first_of(uint32_t tile) const { return int64_t(tile) * items_each; }
    JP_DEVICE int count_of(uint32_t tile) const {
        return int(lesser<int64_t>(items_each, n - first_of(tile)));
    }

    // Takes the block's next tile, and asks for the keys of one that will soon be needed.
    JP_DEVICE void draw(const Route &route) const {
        if (threadIdx.x != threads - 1)
            return;
        uint32_t tile = drawn() = atomicAdd(plan.tickets + number, 1u);
        if (uint32_t soon = tile + lead; lead >= 0 && soon < tiles)
            route.read_keys(
                [&](const auto &keys) { prefetch_items(keys, first_of(soon), count_of(soon)); });
    }

    // For each of the block's tiles, work(tile) calls `draw` once, between two barriers.
    template <class Work>
    JP_DEVICE void for_each_tile(const Route &route, const Work &work) {
        draw(route);
        __syncthreads();
        for (uint32_t tile; (tile = drawn()) < tiles; done++)
            work(tile);
    }

    // Returns once all that any block wrote in this step can be seen.
    JP_DEVICE void await_others() const {
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            if (done)
                atomicAdd(plan.tiles_done + number, done);
            while (load_relaxed(plan.tiles_done + number) != tiles) {
            }
            __threadfence();
        }
        __syncthreads();
    }
};

JP_DEVICE void pass_tile(TileStorage &storage, const Route &route, const Step &step,
                         const Memory &memory, const Shift &shift, uint32_t tile) {
    int digit = int(threadIdx.x), count = shift.count_of(tile);
    if (threadIdx.x == threads - 1)
        route.read_payloads(
            [&](const auto &view) { prefetch_items(view, shift.first_of(tile), count); });
    TilePass pass(storage, route, step, shift.first_of(tile), count);
    DigitChain chain(memory.tile_words, step, tile, digit % radix_bins);
    uint32_t total = pass.sort(chain);

    if (draws == 1)
        shift.draw(route);
    if (digit < radix_bins) {
        Count start = tile ? chain.find_start() : memory.plan->bins[step.place][digit];
        chain.publish_end(start + total);
        storage.shifts[digit] = start + total - storage.rank.counters[threads / 32 - 1][digit];
    }
    if (__syncthreads_or(pass.sees_disorder()))
        pass.sort_again();
    if (draws == 2)
        shift.draw(route);
    if (count == tile_items)
        pass.write_full();
    else
        pass.write_partial();
    if (draws == 2)
        __syncthreads();
}

JP_DEVICE void copy_tile(const Route &route, int64_t first, int count) {
    constexpr int at_once = lesser(items, 8);
    JP_NO_UNROLL
    for (int at = int(threadIdx.x); at < count; at += at_once * threads) {
        Carried keys[at_once];
        Payload payloads[at_once];
        int left = count - at;
        route.read_keys([&](const auto &in) { load_strided<threads>(keys, in, first + at, left); });
        route.read_payloads(
            [&](const auto &in) { load_strided<threads>(payloads, in, first + at, left); });
        route.write_keys(
            [&](const auto &out) { store_strided<threads>(out, keys, first + at, left); });
        route.write_payloads(
            [&](const auto &out) { store_strided<threads>(out, payloads, first + at, left); });
    }
}

extern "C" __global__ void __launch_bounds__(threads, resident)
    jitprim_radix_sort(const __grid_constant__ Args args, int64_t bound,
                       const __grid_constant__ Memory memory) {
    static_assert(sizeof(TileStorage) <= storage_bytes);
    auto &storage = *reinterpret_cast<TileStorage *>(dynamic_shared());
    wait_for_previous_grid();
    Plan &plan = *memory.plan;
    int64_t n = item_count(args.n_device, bound);

    for (int number = 0;; number++) {
        Step step = plan.steps[number];
        bool finishes = may_finish && step.work == Work::finish;
        Route route = {args, memory[step.from], memory[step.to], memory.work.payloads};
        Shift shift(plan, number, n, finishes ? finish_items : tile_items);
        shift.for_each_tile(route, [&](uint32_t tile) {
            if (step.work == Work::pass)
                return pass_tile(storage, route, step, memory, shift, tile);
            bool has_failed =
                __syncthreads_or(finishes && threadIdx.x == 0 && load_relaxed(&plan.finish_failed));
            shift.draw(route);
            if (!finishes)
                copy_tile(route, shift.first_of(tile), shift.count_of(tile));
            else if (!has_failed && !finish_tile(storage, route, step, shift.first_of(tile), n))
                store_relaxed(&plan.finish_failed, 1u);
            __syncthreads();
        });
        if (step.is_last && !finishes)
            return;
        shift.await_others();
        if (finishes && !load_relaxed(&plan.finish_failed))
            return;
    }
}

} // namespace jp::detail
