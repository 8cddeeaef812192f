// What becomes of a segment once its buckets are counted: where its tiles go, and which of its
// buckets are then leaves, segments of the next round, or done.
#pragma once

#include <jitprim/device/engines/onesweep.cuh>
#include <jitprim/device/sort/sample/board.cuh>
#include <jitprim/thread/search.cuh>

namespace jp::detail::sort {

// Neighbouring buckets that need the same work. Work::learn stands for a split.
struct Runs {
    Count starts[bucket_count + 1];
    Work work[bucket_count];
    uint32_t first_leaf[bucket_count];
    uint32_t first_listed;
};

// Thread d has bucket d. Buckets to sort form a leaf if they start in one stretch of `spacing`
// records; the last stands alone if the leaf would be too large. So a stretch makes two leaves, and
// two more for each bucket that is not sorted, which has at least a quarter of that size.
JP_DEVICE int make_runs(Runs &runs, Count start, Count size, Work work, Count spacing) {
    int bucket = thread_index();
    if (bucket < bucket_count) {
        runs.starts[bucket] = start / spacing;
        runs.work[bucket] = work;
    }
    __syncthreads();
    bool is_head = bucket < bucket_count &&
                   (bucket == 0 || work != runs.work[bucket - 1] || work == Work::learn ||
                    (work == Work::sort && (runs.starts[bucket] != runs.starts[bucket - 1] ||
                                            start % spacing + size > leaf_capacity)));
    Sums<int> heads = block_sums(int(is_head));
    if (is_head) {
        runs.starts[heads.before] = start;
        runs.work[heads.before] = work;
    }
    if (bucket == bucket_count - 1)
        runs.starts[heads.total] = start + size;
    __syncthreads();
    return heads.total;
}

// Thread r has run r.
JP_DEVICE void list_runs(const Parameters &params, Runs &runs, int count, int64_t begin,
                         Buffer buffer) {
    Lists lists = {params};
    int run = thread_index();
    Work work = run < count ? runs.work[run] : Work::none;
    Count size = run < count ? runs.starts[run + 1] - runs.starts[run] : 0;
    if (work == Work::learn)
        lists.pending()[atomicAdd(&lists.board().pending, 1u)] = {begin + int64_t(runs.starts[run]),
                                                                  int64_t(size), buffer};
    bool has_leaves = work == Work::sort || work == Work::copy;
    Sums<uint32_t> leaves =
        block_sums(has_leaves ? uint32_t(divide_up<Count>(size, leaf_capacity)) : 0);
    if (run < count)
        runs.first_leaf[run] = leaves.before;
    if (run == 0)
        runs.first_listed = atomicAdd(&lists.board().leaves, leaves.total);
    __syncthreads();
    JP_ASSERT(runs.first_listed + leaves.total <=
              jpi_most_leaves(params.bound, params.most_splits, params.leaf_spacing));
    for (uint32_t leaf = thread_index(); leaf < leaves.total; leaf += threads) {
        run = upper_bound(runs.first_leaf, count, leaf, Less{}) - 1;
        Count first = runs.starts[run] + Count(leaf - runs.first_leaf[run]) * leaf_capacity;
        lists.leaves()[runs.first_listed + leaf] = {
            begin + int64_t(first), int(lesser<Count>(runs.starts[run + 1] - first, leaf_capacity)),
            runs.work[run], buffer, Buffer::views};
    }
}

JP_DEVICE void list_tiles(const Lists &lists, uint32_t number, uint32_t chunk, Work work,
                          Buffer to) {
    const Split &split = lists.splits()[number];
    Segment segment = split.segment;
    for (uint32_t k = thread_index(), first = split.first_tile, count = split.tiles; k < count;
         k += threads) {
        int64_t offset = int64_t(k) * tile_items;
        uint32_t tile = first + k;
        lists.tiles()[tile] = {.first = segment.begin + offset,
                               .count = int(lesser<int64_t>(segment.size - offset, tile_items)),
                               .work = work,
                               .from = segment.buffer,
                               .to = to,
                               .opens_piece = k == 0 || tile % chunk == 0,
                               .number = tile,
                               .split = number,
                               .base_chunk = tile % chunk < k ? int(tile / chunk) : -1};
    }
}

// What records that are in order still need.
JP_DEVICE Work work_to_deliver(const Parameters &params, Buffer buffer) {
    return buffer == Buffer::work && params.work_is_output ? Work::none : Work::copy;
}

// All threads call. Thread d gives the size of bucket d, and the others 0.
JP_DEVICE void plan_split(const Parameters &params, uint32_t number, uint32_t chunk, Count size) {
    Lists lists = {params};
    Split &split = lists.splits()[number];
    Segment segment = split.segment;
    bool has_one_key = thread_index() < bucket_count && split.has_one_key[thread_index()];
    Count start = block_sums(size).before;
    if (thread_index() < bucket_count)
        split.starts[thread_index()] = Count(segment.begin) + start;

    // If no bucket has two keys, the partition is the last step, or need not be made at all.
    bool is_final = !__syncthreads_or(size > 0 && !has_one_key);
    bool is_sorted = __syncthreads_or(has_one_key && int64_t(size) == segment.size);
    bool is_in_output =
        segment.buffer == Buffer::views ? params.in_place : segment.buffer == Buffer::work;
    Work work = Work::partition;
    if (is_sorted || (is_final && is_bare)) {
        bool needs_none = is_sorted && work_to_deliver(params, segment.buffer) == Work::none;
        work = needs_none ? Work::none : is_bare ? Work::fill : Work::copy;
    }
    Buffer to = work != Work::partition || (is_final && !is_in_output) ? Buffer::views
                : segment.buffer == Buffer::spare                      ? Buffer::work
                                                                       : Buffer::spare;
    list_tiles(lists, number, chunk, work, to);
    if (to == Buffer::views)
        return;

    auto &runs = *reinterpret_cast<Runs *>(dynamic_shared());
    Count spacing = params.leaf_spacing;
    Work next = is_final || (has_one_key && size > spacing / 4) ? work_to_deliver(params, to)
                : size > leaf_capacity                          ? Work::learn
                                                                : Work::sort;
    list_runs(params, runs, make_runs(runs, start, size, next, spacing), segment.begin, to);
    __syncthreads();
}

} // namespace jp::detail::sort
