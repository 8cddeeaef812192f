// The second pass of jp_run_length_decode. The prelude gives Args {n_device, keys, keys_out,
// indices, ends}, thread_steps and threads.
//
// Decoding is a merge of the ends of the runs with the positions of the output: each step either
// leaves a run or writes an item. Every block takes the same number of steps, tile after tile, so
// neither long runs nor a mass of empty ones can hold it up.
#include <jitprim/device/views.cuh>
#include <jitprim/thread/search.cuh>

namespace jp::detail {

constexpr int tile_steps = threads * thread_steps;

// How many runs are left in the first `steps`. A warp probes 32 places at a time.
JP_DEVICE int64_t runs_left(const Args &args, int64_t runs, int64_t steps) {
    int64_t fewest = 0, most = lesser(runs, steps);
    while (fewest < most) {
        int64_t stride = divide_up<int64_t>(most - fewest, 32);
        int64_t run = fewest + (lane_index() + 1) * stride - 1;
        bool is_left = run < most && int64_t(args.ends.at(run)) + run < steps;
        fewest += __popc(__ballot_sync(all_lanes, is_left)) * stride;
        most = lesser(most, fewest + stride - 1);
    }
    return fewest;
}

// A tile leaves `runs` runs from `first_run` on, and writes `items` items from `first_item` on.
struct Stretch {
    int64_t first_run, first_item;
    int runs, items;
};

// The tile of `steps` steps that follows `last`. The ends of the runs that it leaves go to `ends`.
// From here on, ends, items and runs count from the tile's first.
JP_DEVICE Stretch next_tile(const Args &args, int64_t runs, const Stretch &last, int steps,
                            uint16_t *ends) {
    constexpr int loads = 4;
    Stretch tile = {last.first_run + last.runs, last.first_item + last.items, 0, 0};
    int remaining = int(lesser<int64_t>(steps, runs - tile.first_run));
    for (int batch = 0; tile.runs == batch; batch += loads * threads) {
        int64_t end[loads];
        JP_UNROLL
        for (int k = 0; k < loads; k++) {
            int run = lesser(batch + k * threads + int(threadIdx.x), remaining - 1);
            end[k] = args.ends.at(tile.first_run + run) - tile.first_item;
        }
        JP_UNROLL
        for (int k = 0; k < loads; k++) {
            int run = batch + k * threads + int(threadIdx.x);
            bool is_left = run < remaining && end[k] < steps - run;
            if (is_left)
                ends[run] = uint16_t(end[k]);
            tile.runs += __syncthreads_count(is_left);
        }
    }
    tile.items = steps - tile.runs;
    return tile;
}

// Takes this thread's steps.
JP_DEVICE void find_sources(const uint16_t *ends, const Stretch &tile, uint16_t *run_of) {
    auto end_of = [&](int run) { return run < tile.runs ? ends[run] : tile.items; };
    int first = int(threadIdx.x) * thread_steps;
    int run =
        first_failing(0, lesser(tile.runs, first), [&](int r) { return ends[r] + r < first; });
    int item = first - run, end = end_of(run);
    JP_UNROLL
    for (int step = 0; step < thread_steps; step++) {
        if (item < end)
            run_of[item++] = uint16_t(run);
        else
            end = end_of(++run);
    }
}

template <class Keys>
JP_DEVICE void write_items(const Args &args, const Keys &keys, const Stretch &tile,
                           const uint16_t *run_of) {
    JP_UNROLL_BY(4)
    for (int item = int(threadIdx.x); item < tile.items; item += threads) {
        int64_t run = tile.first_run + run_of[item];
        if constexpr (given<Keys>)
            args.keys_out.put(tile.first_item + item, keys.at(run));
        args.indices.put(tile.first_item + item, run);
    }
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_run_length_decode(const __grid_constant__ Args args, int64_t bound) {
    __shared__ uint16_t ends[tile_steps], run_of[tile_steps];
    int64_t runs = item_count(args.n_device, bound);
    int64_t steps = runs ? runs + int64_t(args.ends.at(runs - 1)) : 0;
    int64_t share = divide_up(steps, int64_t(gridDim.x) * tile_steps) * tile_steps;
    int64_t step = blockIdx.x * share, end = lesser(steps, step + share);
    if (step >= end)
        return;

    int64_t first_run = runs_left(args, runs, step);
    Stretch tile = {first_run, step - first_run, 0, 0};
    for (; step < end; step += tile_steps) {
        tile = next_tile(args, runs, tile, int(lesser<int64_t>(tile_steps, end - step)), ends);
        find_sources(ends, tile, run_of);
        __syncthreads();
        write_items(args, args.keys, tile, run_of);
    }
}

} // namespace jp::detail
