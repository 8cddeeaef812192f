#include "support/pieces.h"
#include "support/test.h"

static int count_below(const Tile *tile, int first, int end, int rank) {
    int count = 0;
    for (int i = first; i < end; i++)
        count += item_rank(tile_item(tile, i)) < rank;
    return count;
}

static void searched(const Tile *tile) {
    tile->marks[0] = count_below(tile, 0, tile->valid, item_rank(tile->seed));
    tile->marks[1] = count_below(tile, 0, tile->valid, item_rank(tile->seed) + 1);
}

/* marks[k] is how many of the first k items of the merge come from the first half of the tile. */
static void merge_traced(const Tile *tile) {
    int half = tile->size / 2, taken = 0, from_first = 0;
    tile->marks[0] = 0;
    for (int rank = 0; taken < tile->size; rank++)
        for (int i = 0; i < tile->size; i++)
            if (item_rank(tile_item(tile, i)) == rank)
                tile->marks[++taken] = from_first += i < half;
}

// clang-format off
static const Piece pieces[] = {
    PIECE(reduced, if (valid) *out = jp::thread_reduce(items, op, valid);),
    PIECE(scanned,
          T total = jp::thread_inclusive_scan(items, op, valid);
          put(items);
          if (valid) out[TILE] = total;),
    PIECE(scanned_after_seed,
          out[TILE] = jp::thread_inclusive_scan(items, op, valid, seed); put(items);),
    PIECE(scanned_exclusively,
          out[TILE] = jp::thread_exclusive_scan(items, op, seed, valid); put(items);),
    PIECE(sorted, jp::thread_sort(items, less, valid); put(items);),
    PIECE(sorted,
          int keys[ITEMS];
          for (int k = 0; k < ITEMS; k++) keys[k] = -rank(items[k]);
          jp::thread_sort(keys, items, jp::Greater{}, valid);
          put(items);),
    PIECE(searched,
          jp::thread_sort(items, less, valid);
          marks[0] = jp::lower_bound(items, valid, seed, less);
          marks[1] = jp::upper_bound(items, valid, seed, less);),
    PIECE(merge_traced,
          constexpr int half = ITEMS / 2;
          T other[ITEMS - half];
          for (int k = 0; k < ITEMS; k++) (k < half ? items[k] : other[k - half]) = in[k];
          jp::thread_sort(items, less, half);
          jp::thread_sort(other, less);
          for (int k = 0; k <= ITEMS; k++)
              marks[k] = jp::merge_path(items, half, other, ITEMS - half, k, less);),
    PIECE(copied,
          using jp::Cache, jp::thread_load, jp::thread_store;
          for (int k = 0; k < valid; k++)
              switch (pick[k] % 5) {
              case 0: thread_store<Cache::normal>(out + k, thread_load<Cache::read_only>(in + k)); break;
              case 1: thread_store<Cache::l2>(out + k, thread_load<Cache::normal>(in + k)); break;
              case 2: thread_store<Cache::streaming>(out + k, thread_load<Cache::l2>(in + k)); break;
              case 3: thread_store<Cache::none>(out + k, thread_load<Cache::streaming>(in + k)); break;
              default: out[k] = thread_load<Cache::none>(in + k);
              }),
    {0}};
// clang-format on

static const Suite suite = {"#include <jitprim/thread/load_store.cuh>\n"
                            "#include <jitprim/thread/order.cuh>\n"
                            "#include <jitprim/thread/reduce.cuh>\n"
                            "#include <jitprim/thread/scan.cuh>\n"
                            "#include <jitprim/thread/search.cuh>\n"
                            "#include <jitprim/thread/sort.cuh>\n",
                            false, pieces};

TEST(thread_pieces_keep_order_and_invent_nothing, SANITIZE) {
    expect_pieces(&suite, struct_operator(JP_TYPE(Affine)), 1, 7);
    expect_pieces(&suite, checked_sum(), 1, 16);
}

TEST(thread_pieces_take_items_of_any_size, PLAIN) {
    expect_pieces(&suite, built_in_operator("max", JP_I8), 1, 1);
    expect_pieces(&suite, built_in_operator("sum", JP_U128), 1, 6);
    expect_pieces(&suite, struct_operator(JP_TYPE(Bytes3)), 1, 5);
    expect_pieces(&suite, struct_operator(JP_TYPE(Bytes384)), 1, 2);
}

TEST(thread_pieces_compile_for_gpus, PLAIN) {
    expect_pieces_compile_for_gpus(&suite, built_in_operator("sum", JP_I16), 1, 3);
}
