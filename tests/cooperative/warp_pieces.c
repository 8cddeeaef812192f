#include "support/pieces.h"
#include "support/test.h"

static bool is_flagged(const Tile *tile, int lane) {
    return tile->pick[lane] % 4 == 0;
}

static void expect_segments(const Tile *tile, bool flags_are_heads) {
    for (int first = 0, end = 1; first < tile->threads; end++)
        if (end == tile->threads || is_flagged(tile, flags_are_heads ? end : end - 1)) {
            expect_item(tile, first, fold_of(tile, NULL, first, end));
            first = end;
        }
}

static void reduced_from_heads(const Tile *tile) {
    expect_segments(tile, true);
}

static void reduced_to_tails(const Tile *tile) {
    expect_segments(tile, false);
}

static void reduced_in_batches(const Tile *tile) {
    for (int batch = 0; batch < tile->items && batch < tile->team; batch++)
        expect_item(tile, batch, fold_of(tile, NULL, batch * tile->team, (batch + 1) * tile->team));
}

static void scanned_lanes(const Tile *tile) {
    for (int lane = 0; lane < tile->threads; lane++)
        expect_item(tile, lane, fold_of(tile, NULL, 0, lane + 1));
}

static void scanned_lanes_exclusively(const Tile *tile) {
    for (int lane = 0; lane < tile->threads; lane++)
        expect_item(tile, lane, fold_of(tile, tile->seed, 0, lane));
}

static void shuffled(const Tile *tile) {
    for (int lane = 0; lane < tile->team; lane++)
        expect_item(tile, lane, tile_item(tile, tile->pick[lane] % tile->team));
    expect_total(tile, tile_item(tile, tile->team - 1));
}

static void shifted(const Tile *tile) {
    int distance = tile->pick[0] % tile->team;
    for (int lane = 0; lane < tile->team; lane++) {
        int below = lane - distance, above = lane + distance;
        expect_item(tile, lane, tile_item(tile, below >= 0 ? below : lane));
        expect_item(tile, tile->size + lane, tile_item(tile, above < tile->team ? above : lane));
    }
}

// clang-format off
static const Piece pieces[] = {
    PIECE(reduced_threads,
          T total = jp::warp_reduce<TEAM>(item, op, threads);
          if (valid && me == 0) *out = total;),
    PIECE(totalled_threads,
          T total = jp::warp_all_reduce<TEAM>(item, op, threads < TEAM ? threads : INT_MAX);
          if (valid) out[TILE + me] = total;),
    PIECE(reduced_from_heads,
          T total = jp::warp_head_segmented_reduce<TEAM>(item, pick[me] % 4 == 0, op, threads);
          if (me < threads && (me == 0 || pick[me] % 4 == 0)) out[me] = total;),
    PIECE(reduced_to_tails,
          T total = jp::warp_tail_segmented_reduce<TEAM>(item, pick[me] % 4 == 0, op, threads);
          if (me < threads && (me == 0 || pick[me - 1] % 4 == 0)) out[me] = total;),
    PIECE(reduced_in_batches,
          constexpr int count = ITEMS < TEAM ? ITEMS : TEAM;
          T batches[count];
          for (int k = 0; k < count; k++) batches[k] = in[k * TEAM + me];
          T total = jp::warp_batched_reduce<TEAM>(batches, op);
          if (me < count) out[me] = total;),
    PIECE(scanned_lanes,
          T through = jp::warp_inclusive_scan<TEAM>(item, op, threads);
          if (me < threads) out[me] = through;),
    PIECE(scanned_lanes_exclusively,
          T before = jp::warp_exclusive_scan<TEAM>(item, op, seed, threads);
          if (me < threads) out[me] = before;),
    PIECE(shuffled,
          out[me] = jp::shuffle<TEAM>(in[me], pick[me] % TEAM);
          out[TILE + me] = jp::shuffle<TEAM>(in[me], TEAM - 1);),
    PIECE(shifted,
          out[me] = jp::shuffle_up<TEAM>(in[me], *pick % TEAM);
          out[TILE + me] = jp::shuffle_down<TEAM>(in[me], *pick % TEAM);),

    PIECE(copied,
          jp::warp_load<TEAM>(in, items, valid);
          jp::warp_store<TEAM, jp::Access::vector>(out, items, valid);),
    PIECE(copied, jp::warp_load<TEAM, jp::Access::vector>(in, items, valid); put(items);),
    PIECE(copied,
          STORAGE(jp::WarpExchangeStorage<T, ITEMS, TEAM>);
          jp::blocked_to_striped(storage, items);
          jp::warp_store<TEAM, jp::Access::striped>(out, items, valid);),
    PIECE(copied,
          STORAGE(jp::WarpExchangeStorage<T, ITEMS, TEAM>);
          jp::warp_load<TEAM, jp::Access::striped>(in, items, valid);
          jp::striped_to_blocked(storage, items);
          put(items);),
    PIECE(copied,
          STORAGE(jp::WarpExchangeStorage<T, ITEMS, TEAM>);
          T loaded[ITEMS];
          jp::warp_load(storage, in, loaded, valid);
          meet();
          jp::warp_store(storage, out, loaded, valid);),
    PIECE(scattered,
          STORAGE(jp::WarpExchangeStorage<T, ITEMS, TEAM>);
          int places[ITEMS];
          jp::warp_load<TEAM>(in, items);
          jp::warp_load<TEAM>(pick, places);
          jp::scatter_to_blocked(storage, items, places);
          jp::warp_store<TEAM>(out, items);),

    PIECE(sorted,
          STORAGE(jp::WarpMergeSortStorage<T, ITEMS, TEAM>);
          jp::warp_merge_sort(storage, items, less, valid);
          put(items);),
    PIECE(sorted,
          STORAGE(jp::WarpMergeSortStorage<uint8_t, ITEMS, TEAM, T>);
          uint8_t keys[ITEMS];
          for (int k = 0; k < ITEMS; k++) keys[k] = rank(items[k]);
          jp::warp_merge_sort(storage, keys, items, jp::Less{}, valid);
          put(items);),
    {0}};
// clang-format on

static const Suite suite = {"#include <jitprim/thread/order.cuh>\n"
                            "#include <jitprim/warp/load_store.cuh>\n"
                            "#include <jitprim/warp/merge_sort.cuh>\n"
                            "#include <jitprim/warp/reduce.cuh>\n"
                            "#include <jitprim/warp/scan.cuh>\n",
                            false, pieces};

TEST(warp_pieces_keep_order_and_invent_nothing, SANITIZE | SCHEDULES) {
    expect_pieces(&suite, struct_operator(JP_TYPE(Affine)), 8, 4);
    expect_pieces(&suite, checked_sum(), 7, 3);
}

TEST(warp_pieces_work_at_every_width, PLAIN) {
    const uint32_t on_cpu = 1U << 0 | 1U << 1 | 1U << 2 | 1U << 15 | 1U << 16 | 1U << 30 | 1U << 31;
    for (int width = 1; width <= 32; width++)
        if (on_gpu() || on_cpu >> (width - 1) & 1)
            expect_pieces(&suite, width % 3 ? struct_operator(JP_TYPE(Affine)) : checked_sum(),
                          width, 1 + width % 5);
}

TEST(warp_pieces_take_items_of_any_size, PLAIN) {
    expect_pieces(&suite, built_in_operator("sum", JP_U8), 32, 16);
    expect_pieces(&suite, built_in_operator("min", JP_F16), 4, 6);
    expect_pieces(&suite, struct_operator(JP_TYPE(Bytes3)), 5, 2);
    expect_pieces(&suite, struct_operator(JP_TYPE(Aligned128)), 16, 1);
}

TEST(warp_reduce_has_an_instruction_for_each_integer_operator, PLAIN) {
    const Piece folds[] = {pieces[0], pieces[1], {0}};
    const Suite reduces = {"#include <jitprim/warp/reduce.cuh>\n", false, folds};
    for (int k = 0; k < BUILT_IN_OPERATOR_COUNT; k++)
        expect_pieces(&reduces, built_in_operator(built_in_operators[k], JP_I32), 32, 1);
    expect_pieces(&reduces, built_in_operator("min", JP_U32), 32, 1);
    expect_pieces(&reduces, built_in_operator("max", JP_U32), 32, 1);
}

TEST(warp_pieces_compile_for_gpus, PLAIN) {
    expect_pieces_compile_for_gpus(&suite, built_in_operator("sum", JP_I32), 32, 2);
}
