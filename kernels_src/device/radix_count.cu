// The first launch of a radix sort: counts every digit at every place, and makes the plan. The
// prelude gives what radix_plan.cuh needs, pack, loads and threads.
#include <jitprim/device/packs.cuh>
#include <jitprim/device/radix_plan.cuh>
#include <jitprim/device/state.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail {

// Each digit has 32 counters, one a bank: `copies` for each place. The lanes of a warp go through a
// key's places in different orders, so they never meet in a bank, whatever the keys.
constexpr int copies = 32 / places, table_words = radix_bins * 32;

template <class T>
JP_DEVICE void clear_words(T *words, int64_t count, int64_t thread, int64_t team) {
    constexpr int at_once = 16 / sizeof(T);
    for (int64_t k = thread * at_once; k < count; k += team * at_once)
        store_pack<true>(words + k, Pack<T, at_once>{});
}

JP_DEVICE void count_key(uint32_t *table, Bits bits) {
    JP_UNROLL
    for (int k = 0; k < places; k++) {
        int column = lane_index() ^ k * copies;
        atomicAdd(table + column + 32 * digit_of(bits, column / copies), 1u);
    }
}

JP_DEVICE void count_keys(uint32_t *table, const Args &args, int64_t n) {
    KeyOrder order{args};
    int64_t packs = n / pack;
    for (int64_t first = int64_t(blockIdx.x) * threads * loads + threadIdx.x; first < packs;
         first += int64_t(gridDim.x) * threads * loads)
        for_packs<pack, loads, threads>(args.keys, first, packs, [&](const auto &keys, int64_t) {
            JP_UNROLL
            for (int k = 0; k < keys.size; k++)
                count_key(table, order.bits(keys[k]));
        });
    if (int64_t i = packs * pack + threadIdx.x; pack > 1 && blockIdx.x == 0 && i < n)
        count_key(table, order.bits(args.keys.at(i)));
}

JP_DEVICE void add_to_plan(Plan &plan, const uint32_t *table) {
    for (int bin = int(threadIdx.x); bin < places * radix_bins; bin += threads) {
        int place = bin % places, digit = bin / places;
        Choose<sizeof(Count) == 4, unsigned, unsigned long long> sum = 0;
        JP_UNROLL
        for (int k = 0; k < copies; k++)
            sum += table[bin * copies + (k + digit) % copies];
        if (sum)
            atomicAdd(reinterpret_cast<decltype(&sum)>(&plan.bins[place][digit]), sum);
    }
}

// A warp turns the counts of a place into the counts of lesser digits. Lane 0 gets the greatest.
JP_DEVICE Count scan_place(Count *bins) {
    constexpr int each = radix_bins / 32;
    auto counts = load_pack<each, true>(bins + each * lane_index());
    Count sum = 0, most = 0;
    JP_UNROLL
    for (int k = 0; k < each; k++) {
        sum += counts[k];
        most = greater(most, counts[k]);
    }
    Count before = warp_inclusive_scan(sum, Sum{}) - sum;
    JP_UNROLL
    for (int k = 0; k < each; k++) {
        bins[each * lane_index() + k] = before;
        before += counts[k];
    }
    return warp_reduce(most, Max{});
}

// The top places after which few keys would still tie, if places were independent of each other.
JP_DEVICE uint32_t deciding_places(const Count *most, uint32_t varying, int64_t n) {
    constexpr float short_run = 8;
    uint32_t deciding = 0;
    float run = float(n);
    for (int place = places - 1; place >= 0 && run > short_run; place--) {
        deciding |= varying & 1u << place;
        run *= float(most[place]) / float(n);
    }
    return deciding;
}

JP_DEVICE uint64_t mix(uint64_t word) {
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15;
    return (word ^ word >> 29) * 0xD6E8FEB86659FD93;
}

// Places may depend on each other. Among sqrt(n) / 2 random keys about r / 8 pairs tie, if runs
// have r keys. All threads call, and look for such pairs with a hash table.
JP_DEVICE bool sample_has_long_runs(uint32_t *table, const Args &args, int64_t n, int lowest) {
    constexpr int most_ties = 3;
    __shared__ int ties;
    clear_words(table, table_words, threadIdx.x, threads);
    if (threadIdx.x == 0)
        ties = 0;
    __syncthreads();
    int samples = lesser(int(sqrtf(float(n))) / 2, table_words / 4 * 3);
    for (int k = int(threadIdx.x); k < samples; k += threads) {
        int64_t i = int64_t(__umul64hi(mix(k + 1), uint64_t(n)));
        Bits top = KeyOrder{args}.bits(args.keys.at(i)) >> 8 * lowest;
        uint64_t hash = mix(uint64_t(top) + mix(uint64_t(jp_u128(top) >> 64) + 1));
        uint32_t mark = uint32_t(hash >> 19) | 1, found;
        for (uint32_t slot = uint32_t(hash >> 51);
             (found = atomicCAS(table + slot % table_words, 0u, mark)) && found != mark;)
            slot++;
        if (found)
            atomicAdd(&ties, 1);
    }
    __syncthreads();
    return ties > most_ties;
}

JP_DEVICE void make_plan(Plan &plan, uint32_t *table, const Args &args, int64_t n, bool in_place) {
    __shared__ Count most[places];
    for (int place = warp_index(); place < places; place += threads / 32)
        if (Count found = scan_place(plan.bins[place]); lane_index() == 0)
            most[place] = found;
    __syncthreads();
    uint32_t varying = 0;
    for (int place = 0; place < places; place++)
        varying |= uint32_t(int64_t(most[place]) < n) << place;

    uint32_t deciding = may_finish ? deciding_places(most, varying, n) : 0;
    bool finishes = deciding && __popc(deciding) + 1 < __popc(varying) &&
                    !sample_has_long_runs(table, args, n, __ffs(int(deciding)) - 1);
    if (threadIdx.x == 0) {
        Planner planner(plan);
        if (finishes)
            planner.add(deciding, true, Store::views, in_place);
        planner.add(varying, false, finishes && in_place ? Store::spare : Store::views, in_place);
    }
}

// The scratch is dirty, so the first block to start clears the plan, and says so in the state.
extern "C" __global__ void __launch_bounds__(threads)
    jitprim_radix_count(const __grid_constant__ Args args, int64_t bound, uint64_t *state,
                        Plan *plan, Count *tile_words, int tile_items, int in_place) {
    __shared__ __align__(16) uint32_t table[table_words];
    let_next_grid_start();
    int64_t n = item_count(args.n_device, bound);
    clear_words(table, table_words, threadIdx.x, threads);
    Ticket ticket = take_block_ticket(state);
    Slots<uint32_t> cleared(state, ticket);
    if (ticket.number == 0)
        clear_words(reinterpret_cast<uint32_t *>(plan), sizeof(Plan) / 4, threadIdx.x, threads);
    __syncthreads();
    if (ticket.number == 0 && threadIdx.x == 0 && gridDim.x > 1) {
        __threadfence();
        cleared.publish(0, 0);
    }

    clear_words(tile_words, divide_up<int64_t>(n, tile_items) * radix_bins,
                int64_t(blockIdx.x) * threads + threadIdx.x, int64_t(gridDim.x) * threads);
    count_keys(table, args, n);
    if (ticket.number != 0 && threadIdx.x == 0) {
        cleared.await(0);
        __threadfence();
    }
    __syncthreads();
    add_to_plan(*plan, table);
    __syncthreads();

    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(&plan->blocks_counted, 1u) == gridDim.x - 1;
        __threadfence();
    }
    if (__syncthreads_or(is_last))
        make_plan(*plan, table, args, n, in_place);
}

} // namespace jp::detail
