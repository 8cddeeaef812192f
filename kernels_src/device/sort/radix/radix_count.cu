// The first launch of a radix sort: a histogram of each byte of the keys, then the schedule, and the
// verdict of sort/turns.h.
#include <jitprim/device/sort/radix/radix_count.h>

#include <jitprim/device/common/packs.cuh>
#include <jitprim/device/common/state.cuh>
#include <jitprim/device/sort/radix/scheduler.cuh>

namespace jp::detail::sort {

// Each digit has 32 counters, one a bank: `copies` for each byte. The lanes of a warp go through a
// key's bytes in different orders, so they never meet in a bank, whatever the keys.
constexpr int copies = 32 / digit_count;

JP_DEVICE void count_key(uint32_t *table, Bits bits) {
    JP_UNROLL
    for (int k = 0; k < digit_count; k++) {
        int column = lane_index() ^ k * copies;
        atomicAdd(table + column + 32 * digit_of(bits, column / copies), 1u);
    }
}

// Says whether this thread's keys are bare floats, where that matters.
JP_DEVICE bool count_keys(uint32_t *table, const Args &args, int64_t n) {
    bool are_bare = true;
    auto count = [&](const Key &key) {
        count_key(table, KeyOrder{args}.bits(key));
        are_bare &= !may_be_bare || is_bare_float(key);
    };
    int64_t packs = n / pack;
    for (int64_t first = int64_t(blockIdx.x) * threads * loads + threadIdx.x; first < packs;
         first += int64_t(gridDim.x) * threads * loads)
        for_packs<pack, loads, threads>(args.keys, first, packs, [&](const auto &keys, int64_t) {
            JP_UNROLL
            for (int k = 0; k < keys.size; k++)
                count(keys[k]);
        });
    if (int64_t i = packs * pack + threadIdx.x; pack > 1 && blockIdx.x == 0 && i < n)
        count(args.keys.at(i));
    return are_bare;
}

enum class Outlook { passes, open, sample_sort };

// Every block draws the same sample, so none waits for the answer.
JP_DEVICE Outlook foresee(const Sample &sample, uint32_t *table, const Parameters &params) {
    if (sample.n < params.least_sampled)
        return Outlook::passes;
    if (params.test_force_sample)
        return Outlook::sample_sort;
    if (sample.n < params.least_uneven)
        return Outlook::open;
    uint32_t varying = sample.find_varying();
    if (!clearly_suits_sample_sort(sample, table, varying))
        return Outlook::open;
    return crowd_at_every_scale(sample, table, varying) ? Outlook::passes : Outlook::sample_sort;
}

JP_DEVICE void start_turns(jpi_turns *turns, uint32_t algorithm) {
    for (int k = int(threadIdx.x); turns && k < int(sizeof *turns / 4); k += threads)
        reinterpret_cast<uint32_t *>(turns)[k] = k > 0         ? 0
                                                 : may_be_bare ? algorithm
                                                               : algorithm | JPI_NOT_BARE;
}

JP_DEVICE void add_to_schedule(Schedule &schedule, const uint32_t *table) {
    for (int bin = int(threadIdx.x); bin < digit_count * radix_bins; bin += threads) {
        int digit_index = bin % digit_count, digit = bin / digit_count;
        Conditional<sizeof(Count) == 4, unsigned, unsigned long long> sum = 0;
        JP_UNROLL
        for (int k = 0; k < copies; k++)
            sum += table[bin * copies + (k + digit) % copies];
        if (sum)
            atomicAdd(reinterpret_cast<decltype(&sum)>(&schedule.bins[digit_index][digit]), sum);
    }
}

// Left to choose, at 0, the compiler spills 64-bit counts to make room for a second block.
constexpr int resident_blocks = sizeof(Count) > 4 ? 1 : 0;

static_assert(threads % 32 == 0 && pack <= threads && 32 % digit_count == 0);

JP_PRECONDITIONS() {
    JP_REQUIRE(uint64_t(params.bound) <= Count(-1) / 4);
    JP_REQUIRE(params.bound / gridDim.x / copies < highest<uint32_t>());
}

// The scratch is dirty, so the first block to start clears the schedule, and says so in the state.
JP_KERNEL(radix_count, threads, resident_blocks) {
    __shared__ __align__(16) uint32_t table[table_words];
    let_next_grid_start();
    int64_t n = item_count(args.n_device, params.bound);
    Schedule &schedule = schedule_in(params.memory);
    Ticket ticket = take_block_ticket(params.state);
    Slots<uint32_t> cleared(params.state, ticket);
    jpi_turns *turns = params.memory.turns;
    Outlook outlook = may_sample ? foresee({args, n, ticket.tag}, table, params) : Outlook::passes;
    bool is_settled = outlook == Outlook::sample_sort;
    clear_words(table, table_words, threadIdx.x, threads);
    if (ticket.number == 0) {
        clear_words(reinterpret_cast<uint32_t *>(&schedule), sizeof(Schedule) / 4, threadIdx.x,
                    threads);
        start_turns(turns, is_settled ? JPI_BY_SAMPLE_SORT : 0);
    }
    __syncthreads();
    if (ticket.number == 0 && threadIdx.x == 0 && gridDim.x > 1) {
        __threadfence();
        cleared.publish(0, 0);
    }
    if (is_settled)
        return;

    clear_words(params.memory.tile_words, divide_up<int64_t>(n, params.tile_items) * radix_bins,
                int64_t(blockIdx.x) * threads + threadIdx.x, int64_t(gridDim.x) * threads);
    bool are_bare = count_keys(table, args, n);
    if (ticket.number != 0 && threadIdx.x == 0) {
        cleared.await(0);
        __threadfence();
    }
    __syncthreads();
    add_to_schedule(schedule, table);
    if (!are_bare)
        store_relaxed(&turns->verdict, uint32_t(JPI_NOT_BARE));
    __syncthreads();

    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(&schedule.blocks_counted, 1u) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(is_last))
        return;
    bool is_long = make_schedule(schedule, table, args, n, params.tile_items, params.in_place);
    if (may_sample && is_long && outlook == Outlook::open &&
        (n >= params.least_uneven || repeat_often({args, n, ticket.tag}, table)) &&
        threadIdx.x == 0)
        turns->verdict |= JPI_BY_SAMPLE_SORT;
}

} // namespace jp::detail::sort
