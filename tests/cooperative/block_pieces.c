#include "support/pieces.h"
#include "support/test.h"

enum { BINS = 50 };

static void totalled(const Tile *tile) {
    if (tile->valid)
        expect_total(tile, fold_of(tile, NULL, 0, tile->valid));
}

static Tile one_item_each(const Tile *tile) {
    Tile narrow = *tile;
    narrow.valid = tile->threads;
    return narrow;
}

static void scanned_threads(const Tile *tile) {
    Tile narrow = one_item_each(tile);
    scanned(&narrow);
}

static void scanned_threads_exclusively(const Tile *tile) {
    Tile narrow = one_item_each(tile);
    scanned_exclusively(&narrow);
}

/* The second tile is the first one again. */
static void scanned_twice(const Tile *tile) {
    Tile second = *tile;
    second.seed = tile->valid ? fold_of(tile, NULL, 0, tile->valid) : NULL;
    scanned_after_seed(&second);
}

/* The prefix is the aggregate itself. */
static void scanned_after_callback(const Tile *tile) {
    for (int thread = 0; thread < tile->threads; thread++)
        expect_item(tile, thread, fold_of(tile, fold_of(tile, NULL, 0, tile->threads), 0, thread));
}

static void shuffled(const Tile *tile) {
    for (int thread = 0; thread < tile->team; thread++) {
        int from = tile->pick[thread] % (tile->team + 16) - 8;
        expect_item(tile, thread, tile_item(tile, from >= 0 && from < tile->team ? from : thread));
    }
}

/* Tiles with an odd count have the seed just outside them. */
static const void *neighbour(const Tile *tile, int i) {
    if (i >= 0 && i < tile->valid)
        return tile_item(tile, i);
    return tile->valid % 2 ? tile->seed : NULL;
}

static bool is_edge(const Tile *tile, int i, int step) {
    const void *other = neighbour(tile, i + step);
    return i < tile->valid && (!other || item_rank(other) != item_rank(tile_item(tile, i)));
}

static void flagged(const Tile *tile) {
    for (int i = 0; i < tile->size; i++)
        tile->marks[i] = is_edge(tile, i, -1) + 2 * is_edge(tile, i, 1);
}

static void expect_differences(const Tile *tile, int step) {
    copied(tile);
    for (int i = 0; i < tile->valid; i++)
        if (neighbour(tile, i + step))
            tile->op->apply(tile->op, item_at(tile->op->type, tile->out, i),
                            neighbour(tile, i + step));
}

static void left_differences(const Tile *tile) {
    expect_differences(tile, -1);
}

static void right_differences(const Tile *tile) {
    expect_differences(tile, 1);
}

/* Items whose place is in the upper half of the tile are sent outside it. */
static void half_scattered(const Tile *tile) {
    for (int i = 0; i < tile->size; i++)
        if (tile->pick[i] < tile->size / 2)
            expect_item(tile, tile->pick[i], tile_item(tile, i));
}

/* The valid items are counted, and then the whole tile. */
static void counted(const Tile *tile) {
    memset(tile->marks, 0, BINS * sizeof *tile->marks);
    for (int i = 0; i < tile->size; i++) {
        int bin = tile->pick[i] % (BINS + 6) - 3;
        if (bin >= 0 && bin < BINS)
            tile->marks[bin] += 1 + (i < tile->valid);
    }
}

/* The tile of items from pick[0] on. */
static void decoded(const Tile *tile) {
    int total = 0;
    for (int run = 0; run < tile->valid; run++)
        for (int offset = 0; offset < tile->pick[run] % 8 - 3; offset++) {
            int place = total++ - tile->pick[0];
            if (place < 0 || place >= tile->size)
                continue;
            expect_item(tile, place, tile_item(tile, run));
            tile->marks[place] = offset;
        }
    for (int thread = 0; thread < tile->team; thread++)
        tile->marks[tile->size + thread] = total;
}

/* Spreads the numbers below 2^16 over all four bytes and both signs, in pairs that tie. */
static int32_t spread_key(int32_t pick) {
    return (int32_t)((uint32_t)pick / 2 * 2654435761U);
}

static int compare_keys(const void *a, const void *b) {
    return compare_numbers(JP_I32, a, b);
}

static void sorted_keys(const Tile *tile) {
    for (int i = 0; i < tile->valid; i++)
        tile->marks[i] = spread_key(tile->pick[i]);
    qsort(tile->marks, tile->valid, sizeof *tile->marks, compare_keys);
}

static void ranked(const Tile *tile) {
    for (int digit = 0, rank = 0; digit < 256; digit++)
        for (int i = 0; i < tile->valid; i++)
            if (tile->pick[i] * 6 % 256 == digit)
                tile->marks[i] = rank++;
}

// clang-format off
static const Piece folds[] = {
    PIECE(reduced_threads,
          STORAGE(jp::BlockReduceStorage<T, TEAM, how>);
          T total = jp::block_reduce(storage, item, op, threads < TEAM ? threads : INT_MAX);
          if (valid && me == 0) *out = total;),
    PIECE(reduced,
          STORAGE(jp::BlockReduceStorage<T, TEAM, how>);
          T total = jp::block_reduce(storage, items, op, valid);
          if (valid && me == 0) *out = total;),
    PIECE(totalled,
          STORAGE(jp::BlockReduceStorage<T, TEAM, how>);
          T total = jp::block_all_reduce(storage, items, op, valid < TILE ? valid : INT_MAX);
          if (valid) out[TILE + me] = total;),
    PIECE(scanned_after_seed,
          STORAGE(jp::BlockScanStorage<T, TEAM, how>);
          out[TILE + me] = jp::block_inclusive_scan(storage, items, op, valid, seed);
          put(items);),
    PIECE(scanned_exclusively,
          STORAGE(jp::BlockScanStorage<T, TEAM, how>);
          int count = valid < TILE ? valid : INT_MAX;
          out[TILE + me] = jp::block_exclusive_scan(storage, items, op, seed, count);
          put(items);),
    PIECE(scanned_twice,
          STORAGE(jp::BlockScanStorage<T, TEAM, how>);
          jp::Maybe<T> carry;
          for (int round = 0; round < 2 && valid; round++) {
              start();
              carry = jp::block_inclusive_scan(storage, items, op, valid, carry);
              __syncthreads();
          }
          put(items);
          if (valid) out[TILE + me] = carry.value;),
    PIECE(scanned_threads,
          STORAGE(jp::BlockScanStorage<T, TEAM, how>);
          auto [through, total] = jp::block_inclusive_scan(storage, item, op, threads);
          if (me < threads) out[me] = through;
          if (valid) out[TILE + me] = total;),
    PIECE(scanned_threads_exclusively,
          STORAGE(jp::BlockScanStorage<T, TEAM, how>);
          auto [before, total] = jp::block_exclusive_scan(storage, item, op, seed, threads);
          if (me < threads) out[me] = before;
          out[TILE + me] = total;),
    PIECE(scanned_after_callback,
          STORAGE(jp::BlockScanStorage<T, TEAM>);
          auto same = [](const T &aggregate) { return jp::Maybe<T>(aggregate); };
          if (valid)
              if (auto before = jp::block_scan_after(storage, item, op, threads, same); me < threads)
                  out[me] = before.value;),
    {0}};

static const Piece moves[] = {
    PIECE(copied,
          jp::block_load<TEAM>(in, items, valid);
          jp::block_store<TEAM, jp::Access::vector>(out, items, valid);),
    PIECE(copied,
          T loaded[ITEMS];
          jp::block_load<TEAM, jp::Access::vector>(in, loaded, valid);
          jp::block_store<TEAM>(out, loaded, valid);),
    PIECE(copied,
          STORAGE(jp::BlockExchangeStorage<T, TEAM, ITEMS>);
          jp::blocked_to_striped(storage, items);
          jp::block_store<TEAM, jp::Access::striped>(out, items, valid);),
    PIECE(copied,
          STORAGE(jp::BlockExchangeStorage<T, TEAM, ITEMS>);
          jp::block_load<TEAM, jp::Access::striped>(in, items, valid);
          jp::striped_to_blocked(storage, items);
          put(items);),
    PIECE(copied,
          STORAGE(jp::BlockExchangeStorage<T, TEAM, ITEMS>);
          T loaded[ITEMS];
          jp::block_load(storage, in, loaded, valid);
          put(loaded);),
    PIECE(copied,
          STORAGE(jp::BlockExchangeStorage<T, TEAM, ITEMS>);
          jp::block_store(storage, out, items, valid);),
    PIECE(scattered,
          STORAGE(jp::BlockExchangeStorage<T, TEAM, ITEMS>);
          int places[ITEMS];
          jp::block_load<TEAM>(in, items);
          jp::block_load<TEAM>(pick, places);
          jp::scatter_to_blocked(storage, items, places);
          jp::block_store<TEAM>(out, items);),
    PIECE(half_scattered,
          STORAGE(jp::BlockExchangeStorage<T, TEAM, ITEMS>);
          int places[ITEMS];
          jp::block_load<TEAM>(in, items);
          jp::block_load<TEAM>(pick, places);
          for (int &place : places)
              if (place >= TILE / 2) place = place % 2 ? -place : place + TILE;
          jp::scatter_to_striped(storage, items, places);
          jp::block_store<TEAM, jp::Access::striped>(out, items, TILE / 2);),
    PIECE(shuffled,
          STORAGE(jp::BlockShuffleStorage<T, TEAM>);
          out[me] = jp::block_shuffle(storage, in[me], pick[me] % (TEAM + 16) - 8);),

    PIECE(flagged,
          STORAGE(jp::BlockAdjacentStorage<T, TEAM>);
          bool heads[ITEMS], tails[ITEMS];
          jp::block_flag_heads(storage, items, heads, equal, valid, {seed, valid % 2 == 1});
          __syncthreads();
          jp::block_flag_tails(storage, items, tails, equal, valid, {seed, valid % 2 == 1});
          for (int k = 0; k < ITEMS; k++) marks[me * ITEMS + k] = heads[k] + 2 * tails[k];),
    PIECE(left_differences,
          STORAGE(jp::BlockAdjacentStorage<T, TEAM>);
          jp::block_left_difference(storage, items, op, valid, {seed, valid % 2 == 1});
          put(items);),
    PIECE(right_differences,
          STORAGE(jp::BlockAdjacentStorage<T, TEAM>);
          jp::block_right_difference(storage, items, op, valid, {seed, valid % 2 == 1});
          put(items);),
    PIECE(counted,
          __shared__ unsigned counts[50];
          int64_t bins[ITEMS];
          jp::block_load<TEAM, jp::Access::vector>(pick, bins);
          for (int64_t &bin : bins) bin = bin % 56 < 55 ? bin % 56 - 3 : INT64_C(1) << 32;
          jp::block_histogram<TEAM>(counts, bins, valid);
          __syncthreads();
          jp::block_histogram_add<TEAM>(counts, bins);
          __syncthreads();
          for (int bin = me; bin < 50; bin += TEAM) marks[bin] = counts[bin];),
    PIECE(decoded,
          STORAGE(jp::BlockRunLengthStorage<T, TEAM, ITEMS>);
          int lengths[ITEMS], offsets[ITEMS];
          for (int k = 0; k < ITEMS; k++) lengths[k] = pick[me * ITEMS + k] % 8 - 3;
          int total = marks[TILE + me] = jp::block_set_runs(storage, items, lengths, valid);
          jp::block_run_length_decode(storage, *pick, items, offsets);
          jp::block_store<TEAM>(out, items, total - *pick);
          jp::block_store<TEAM>(marks, offsets, total - *pick);),
    {0}};

static const Piece sorts[] = {
    PIECE(sorted,
          STORAGE(jp::BlockMergeSortStorage<T, TEAM, ITEMS>);
          jp::block_merge_sort(storage, items, less, valid);
          put(items);),
    PIECE(sorted,
          STORAGE(jp::BlockMergeSortStorage<float, TEAM, ITEMS, T>);
          const float ranks[] = {-INFINITY, me % 2 ? 0.f : -0.f, 1, me % 2 ? NAN : -NAN};
          float keys[ITEMS];
          for (int k = 0; k < ITEMS; k++) keys[k] = ranks[rank(items[k])];
          jp::block_merge_sort(storage, keys, items, jp::Less{}, valid);
          put(items);),
    {0}};

static const Piece radix_sorts[] = {
    PIECE(sorted,
          STORAGE(jp::BlockRadixSortStorage<T, TEAM, ITEMS>);
          auto rank_under_noise = [](const T &x) { return rank(x) + 4u * *(uint8_t *)&x; };
          jp::block_radix_sort_by(storage, items, rank_under_noise, 2, valid);
          put(items);),
    PIECE(sorted,
          STORAGE(jp::BlockRadixSortStorage<double, TEAM, ITEMS, T>);
          const double ranks[] = {me % 2 ? NAN : -NAN, 1, me % 2 ? 0. : -0., -INFINITY};
          double keys[ITEMS];
          for (int k = 0; k < ITEMS; k++) keys[k] = ranks[rank(items[k])];
          jp::block_radix_sort<true>(storage, keys, items, valid);
          put(items);),
    PIECE(sorted_keys,
          STORAGE(jp::BlockRadixSortStorage<int, TEAM, ITEMS>);
          int keys[ITEMS];
          for (int k = 0; k < ITEMS; k++) keys[k] = pick[me * ITEMS + k] / 2 * 2654435761u;
          jp::block_radix_sort(storage, keys, valid);
          for (int k = 0; k < mine; k++) marks[me * ITEMS + k] = keys[k];),
    PIECE(ranked,
          STORAGE(jp::BlockRadixRankStorage<TEAM>);
          int first = me / 32 * 32 * ITEMS + me % 32, digits[ITEMS], ranks[ITEMS];
          for (int k = 0; k < ITEMS; k++) digits[k] = pick[first + 32 * k] * 6;
          jp::block_radix_rank(storage, digits, ranks, valid);
          for (int k = 0; k < ITEMS && first + 32 * k < valid; k++) marks[first + 32 * k] = ranks[k];),
    {0}};
// clang-format on

#define FOLD_SUITE(method)                                                                         \
    {                                                                                              \
        "#include <jitprim/block/reduce.cuh>\n#include <jitprim/block/scan.cuh>\n"                 \
        "constexpr auto how = jp::Method::" #method ";\n",                                         \
            true, folds                                                                            \
    }

static const Suite fold_suite = FOLD_SUITE(by_warps), raking_suite = FOLD_SUITE(raking);

static const Suite move_suite = {"#include <jitprim/block/adjacent.cuh>\n"
                                 "#include <jitprim/block/histogram.cuh>\n"
                                 "#include <jitprim/block/load_store.cuh>\n"
                                 "#include <jitprim/block/run_length.cuh>\n"
                                 "#include <jitprim/block/shuffle.cuh>\n",
                                 true, moves};

static const Suite sort_suite = {"#include <jitprim/block/merge_sort.cuh>\n"
                                 "#include <jitprim/thread/order.cuh>\n",
                                 true, sorts};

static const Suite radix_suite = {"#include <jitprim/block/radix_sort.cuh>\n", true, radix_sorts};

static void expect_all_pieces(Operator op, int threads, int items) {
    expect_pieces(&fold_suite, op, threads, items);
    expect_pieces(&move_suite, op, threads, items);
    expect_pieces(&sort_suite, op, threads, items);
}

TEST(block_pieces_keep_order_and_invent_nothing, SANITIZE | SCHEDULES) {
    expect_all_pieces(struct_operator(JP_TYPE(Affine)), 96, 4);
    expect_pieces(&fold_suite, checked_sum(), 320, 3);
}

TEST(block_pieces_work_at_any_size_of_block, PLAIN) {
    expect_all_pieces(checked_sum(), 32, 1);
    expect_all_pieces(checked_sum(), 256, 7);
    expect_all_pieces(struct_operator(JP_TYPE(Affine)), 1024, 2);
    expect_pieces(&fold_suite, built_in_operator("sum", JP_U32), 512, 4);
    expect_pieces(&fold_suite, built_in_operator("max", JP_F32), 128, 2);
    for (int threads = 64; on_gpu() && threads < 1024; threads += 160)
        expect_all_pieces(struct_operator(JP_TYPE(Affine)), threads, 2 + threads % 3);
}

TEST(block_pieces_take_items_of_any_size, PLAIN) {
    expect_all_pieces(built_in_operator("sum", JP_U8), 64, 16);
    expect_all_pieces(struct_operator(JP_TYPE(Bytes12)), 160, 5);
    expect_all_pieces(struct_operator(JP_TYPE(Bytes384)), 64, 1);
}

TEST(raking_keeps_order_and_invents_nothing, SANITIZE | SCHEDULES) {
    expect_pieces(&raking_suite, struct_operator(JP_TYPE(Affine)), 128, 3);
    expect_pieces(&raking_suite, checked_sum(), 96, 2);
}

TEST(raking_works_at_any_size_of_block_and_item, PLAIN) {
    expect_pieces(&raking_suite, checked_sum(), 32, 1);
    expect_pieces(&raking_suite, checked_sum(), 384, 1);
    expect_pieces(&raking_suite, built_in_operator("sum", JP_F32), 256, 8);
    expect_pieces(&raking_suite, built_in_operator("sum", JP_U8), 1024, 2);
    expect_pieces(&raking_suite, built_in_operator("min", JP_I64), 192, 5);
    expect_pieces(&raking_suite, struct_operator(JP_TYPE(Bytes12)), 64, 4);
    expect_pieces(&raking_suite, struct_operator(JP_TYPE(Bytes384)), 64, 1);
}

TEST(block_radix_sorts_are_stable, SANITIZE) {
    expect_pieces(&radix_suite, struct_operator(JP_TYPE(Affine)), 96, 4);
}

TEST(block_radix_sorts_work_at_any_size_of_block_and_item, PLAIN) {
    expect_pieces(&radix_suite, built_in_operator("sum", JP_U8), 32, 1);
    expect_pieces(&radix_suite, built_in_operator("sum", JP_U128), 160, 3);
    expect_pieces(&radix_suite, built_in_operator("sum", JP_I32), 256, 8);
    expect_pieces(&radix_suite, struct_operator(JP_TYPE(Bytes3)), 704, 2);
    expect_pieces(&radix_suite, struct_operator(JP_TYPE(Bytes384)), 64, 1);
}

TEST(block_pieces_compile_for_gpus, PLAIN) {
    Operator sum = built_in_operator("sum", JP_I32);
    expect_pieces_compile_for_gpus(&fold_suite, sum, 64, 2);
    expect_pieces_compile_for_gpus(&raking_suite, sum, 256, 2);
    expect_pieces_compile_for_gpus(&move_suite, sum, 64, 2);
    expect_pieces_compile_for_gpus(&sort_suite, sum, 64, 2);
    expect_pieces_compile_for_gpus(&radix_suite, sum, 64, 2);
}
