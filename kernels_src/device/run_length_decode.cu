// The second pass of jp_run_length_decode. The prelude gives Args {n_device, keys, keys_out,
// indices, ends}, thread_steps and threads.
//
// Decoding is a merge of the ends of the runs with the positions of the output: each step either
// leaves a run or writes an item. Every tile takes the same number of steps, so neither long runs
// nor a mass of empty ones can hold up a block.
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

JP_DEVICE Stretch find_stretch(const Args &args, int64_t runs, int64_t first_step, int steps) {
    __shared__ int64_t edges[2];
    for (int edge = warp_index(); edge < 2; edge += threads / 32) {
        int64_t left = runs_left(args, runs, first_step + edge * steps);
        if (lane_index() == 0)
            edges[edge] = left;
    }
    __syncthreads();
    int left = int(edges[1] - edges[0]);
    return {edges[0], first_step - edges[0], left, steps - left};
}

// Takes this thread's steps. Ends, items and runs all count from the tile's first.
JP_DEVICE void find_sources(const uint16_t *ends, const Stretch &tile, uint16_t *run_of) {
    int first = int(threadIdx.x) * thread_steps;
    int run =
        first_failing(0, lesser(tile.runs, first), [&](int r) { return ends[r] + r < first; });
    int item = first - run, end = ends[run];
    JP_UNROLL
    for (int step = 0; step < thread_steps; step++) {
        if (item < end)
            run_of[item++] = uint16_t(run);
        else if (run < tile.runs)
            end = ends[++run];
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
    __shared__ uint16_t ends[tile_steps + 1], run_of[tile_steps];
    int64_t runs = item_count(args.n_device, bound);
    int64_t steps = runs ? runs + int64_t(args.ends.at(runs - 1)) : 0;
    for (int64_t first = int64_t(blockIdx.x) * tile_steps; first < steps;
         first += int64_t(gridDim.x) * tile_steps) {
        Stretch tile =
            find_stretch(args, runs, first, int(lesser<int64_t>(tile_steps, steps - first)));
        // The run that is still open at the end of the tile ends there, for all that the tile
        // knows.
        for (int run = int(threadIdx.x); run <= tile.runs; run += threads)
            ends[run] =
                uint16_t(run < tile.runs ? args.ends.at(tile.first_run + run) - tile.first_item
                                         : tile.items);
        __syncthreads();
        find_sources(ends, tile, run_of);
        __syncthreads();
        write_items(args, args.keys, tile, run_of);
    }
}

} // namespace jp::detail
