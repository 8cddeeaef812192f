// The second launch of a radix sort: all steps of the schedule.
#include <jitprim/device/sort/radix/radix_sort.h>

#include <jitprim/device/sort/radix/repair.cuh>

namespace jp::detail::sort {

struct Tile {
    uint32_t number;
    int count;

    JP_DEVICE int64_t first() const { return int64_t(number) * tile_items; }
};

// The step that a block is at. It is in shared memory, since tiles need all the registers.
//
// Blocks take a step's tiles by ticket, and wait until all are done. Only blocks that have started
// hold tickets, so this works however few of them run at once.
struct Cursor {
    Step step;
    Finish finish;
    Records from, to;
    int64_t n;
    int number;
    uint32_t ticket, tiles, taken;

    JP_DEVICE bool has_tile() const { return ticket < tiles; }

    JP_DEVICE Tile tile() const {
        return {ticket, int(lesser<int64_t>(tile_items, n - int64_t(ticket) * tile_items))};
    }

    // threadIdx.y is 0; ask_for_ticket in state.cuh says why it is here.
    JP_DEVICE static uint32_t ask(Schedule &schedule, int number) {
        return threadIdx.x == threads - 1 ? atomicAdd(schedule.tickets + number + threadIdx.y, 1u)
                                          : 0;
    }

    // Moves on to the tile that was asked for. A barrier must have come since `ticket` was read.
    JP_DEVICE void next_tile(uint32_t asked) {
        if (threadIdx.x == threads - 1) {
            ticket = asked;
            taken++;
        }
        __syncthreads();
    }

    // Returns once all that any block wrote before step `next` can be seen.
    JP_DEVICE void begin_step(const jpi_radix_memory &memory, int next) {
        Schedule &schedule = schedule_in(memory);
        __syncthreads();
        if (uint32_t asked = ask(schedule, next); threadIdx.x == threads - 1)
            ticket = asked;
        if (threadIdx.x == 0) {
            Step coming = schedule.steps[next];
            finish = schedule.finish;
            if (next > 0)
                await_others(schedule.tiles_done + number);
            step = coming;
            from = records_of(step.from, memory.spare, memory.work);
            to = records_of(step.to, memory.spare, memory.work);
            number = next;
            taken = 0;
            tiles = uint32_t(may_finish && step.work == Work::finish
                                 ? divide_up<int64_t>(n, finish.stride)
                                 : divide_up<int64_t>(n, tile_items));
            if (may_finish && step.work == Work::repair)
                tiles = load_relaxed(&schedule.stretches);
        }
        __syncthreads();
    }

  private:
    JP_DEVICE void await_others(uint32_t *done) const {
        __threadfence();
        if (taken)
            atomicAdd(done, taken);
        while (load_relaxed(done) != tiles) {
        }
        __threadfence();
    }
};

JP_DEVICE void prefetch_tile(const WholeRoute &route, int64_t first, int64_t n) {
    if (first + tile_items <= n)
        prefetch_records<true>(route, first, tile_items);
}

// Tiles are loaded in bursts. The memory stays busy in between, since each block asks for the tile
// that another will take `lead` tickets later.
JP_DEVICE void run_pass(TileStorage &storage, const WholeRoute &route, Cursor &cursor,
                        const jpi_radix_memory &memory, int lead) {
    while (cursor.has_tile()) {
        Tile tile = cursor.tile();
        const Step &step = cursor.step;
        auto earlier = [&] { return step.upper_bits() & ~(Bits(-1) << 8 * step.digit_index); };
        using Digits = RadixDigits<decltype(earlier)>;
        OnesweepTile<items, Count, WholeRoute, Digits, test_force_rerank> pass = {
            storage, route, {route.args, step.digit_index, earlier}, tile.first(), tile.count};
        auto look_back = [&] {
            return DigitLookBack<Count>(memory.tile_words, tile.number, tile.number, step.passes);
        };

        RecordKey keys[items];
        pass.load(keys);
        uint32_t total =
            pass.count_digits(keys, [&](uint32_t own) { look_back().publish_own(own); });
        if (lead)
            prefetch_tile(route, tile.first() + int64_t(lead) * tile_items, cursor.n);
        __syncthreads();
        pass.rank(keys);
        __syncthreads();
        if (threadIdx.x < radix_bins) {
            Count start = tile.number ? look_back().find_start()
                                      : schedule_in(memory).bins[step.digit_index][threadIdx.x];
            look_back().publish_end(start + total);
            pass.set_global_end(start + total);
        }
        pass.verify();
        pass.scatter([](Count position) { return position; });
        cursor.next_tile(Cursor::ask(schedule_in(memory), cursor.number));
    }
}

JP_DEVICE void run_copy(const WholeRoute &route, Cursor &cursor, Schedule &schedule) {
    JP_FALLBACK("radix_copy");
    while (cursor.has_tile()) {
        Tile tile = cursor.tile();
        __syncthreads();
        uint32_t asked = Cursor::ask(schedule, cursor.number);
        copy_records(route, tile.first(), tile.count);
        cursor.next_tile(asked);
    }
}

JP_DEVICE void run_finish(TileStorage &storage, const WholeRoute &route, Cursor &cursor,
                          const jpi_radix_memory &memory, int lead) {
    JP_FALLBACK("radix_finish");
    const Finish &finish = cursor.finish;
    while (cursor.has_tile()) {
        int64_t n = cursor.n, begin = int64_t(cursor.ticket) * finish.stride;
        if (lead)
            prefetch_tile(route, begin + int64_t(lead) * finish.stride, n);
        Window(storage, route, cursor.step, lesser(begin, n - tile_items))
            .run(begin, lesser(begin + finish.stride, n), cursor.n, may_spread && finish.spreads,
                 memory);
        cursor.next_tile(Cursor::ask(schedule_in(memory), cursor.number));
    }
}

JP_DEVICE void run_repair(TileStorage &storage, const WholeRoute &route, Cursor &cursor,
                          const jpi_radix_memory &memory) {
    while (cursor.has_tile()) {
        Stretch stretch = reinterpret_cast<const Stretch *>(memory.tile_words)[cursor.ticket];
        Repair(storage, route.args, stretch).run(memory, route.ends);
        cursor.next_tile(Cursor::ask(schedule_in(memory), cursor.number));
    }
}

JP_DEVICE void run_fill(const Args &args, const Schedule &schedule, int digit_index, int64_t n) {
    JP_FALLBACK("radix_fill");
    Bits shared = schedule.first_key & ~(Bits(radix_bins - 1) << 8 * digit_index);
    auto key_of = [&](int digit) { return key_from_bits(shared | Bits(digit) << 8 * digit_index); };
    for (int64_t first = int64_t(blockIdx.x) * tile_items; first < n;
         first += int64_t(gridDim.x) * tile_items)
        fill_runs(args, schedule.bins[digit_index], first,
                  int(lesser<int64_t>(n - first, tile_items)), key_of);
}

JP_PRECONDITIONS() {
    JP_REQUIRE(dynamic_shared_bytes() >= TileStorage::bytes() &&
               uint64_t(params.bound) <= Count(-1) / 4);
    JP_REQUIRE(params.bound / tile_items < highest<uint32_t>() / 2);
    JP_REQUIRE(!carries_positions || uint64_t(params.bound - 1) <= 0xFFFFFFFF ||
               sizeof(Payload) == 8);
}

JP_KERNEL(radix_sort, threads, resident_blocks) {
    auto &storage = TileStorage::in_dynamic_shared();
    __shared__ Cursor cursor;
    wait_for_previous_grid();
    let_next_grid_start();
    if (!has_turn(params.memory.turns, 0))
        return;
    Schedule &schedule = schedule_in(params.memory);
    if (threadIdx.x == 0)
        cursor.n = item_count(args.n_device, params.bound);
    WholeRoute route = {
        args, {args, static_cast<Position *>(params.memory.work.payloads)}, cursor.from, cursor.to};
    const Step &step = cursor.step;

    for (int next = 0;; next = cursor.number + 1) {
        cursor.begin_step(params.memory, next);
        if (!shows_ties && step.work == Work::fill)
            return run_fill(args, schedule, step.digit_index, cursor.n);
        if (step.work == Work::pass)
            run_pass(storage, route, cursor, params.memory, params.lead);
        else if (may_finish && step.work == Work::finish)
            run_finish(storage, route, cursor, params.memory, params.lead);
        else if (may_finish && step.work == Work::repair)
            run_repair(storage, route, cursor, params.memory);
        else
            run_copy(route, cursor, schedule);
        if (step.is_last)
            return;
    }
}

} // namespace jp::detail::sort
