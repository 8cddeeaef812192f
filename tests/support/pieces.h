/* Runs cooperative pieces through jp_launch, many in one kernel, each against a serial reference.
 *
 * A team is a logical warp or a block. Each has a tile of its own, with its own count of valid
 * items. A piece's code is a few statements that can name:
 *
 *     T, op                  the item type and the operator
 *     TEAM, ITEMS, TILE      threads in the team, items in a thread, and their product
 *     me                     the thread's place in the team
 *     in, valid              the tile, and how many of its items count
 *     items, mine            the thread's blocked share of those, and how many it holds
 *     item, threads          in[me], and a count of valid threads for pieces of one item a thread
 *     seed                   one more item, for prefixes
 *     pick                   a permutation of the numbers below TILE
 *     less, equal            comparisons of the items' `rank`, a number below 4
 *     STORAGE(type)          declares `storage`, over the memory of the piece before
 *     out, marks             TILE + TEAM results of type T and as many ints, which start blank
 *     put(items)             writes the valid items of a blocked tile to `out`
 *
 * Items that are not valid have all their bits set. */
#ifndef TEST_PIECES_H
#define TEST_PIECES_H

#include "operators.h"

/* What a reference sees: the same names, and the results that it expects. */
typedef struct Tile {
    const Operator *op;
    int team, items, size, valid, threads;
    const void *in, *seed;
    const int32_t *pick;
    void *out;
    int32_t *marks;
} Tile;

typedef struct Piece {
    void (*reference)(const Tile *tile);
    const char *code;
} Piece;

#define PIECE(reference, ...)                                                                      \
    { reference, #__VA_ARGS__ }

typedef struct Suite {
    const char *includes;
    bool of_blocks;
    const Piece *pieces; /* up to a NULL reference */
} Suite;

void expect_pieces(const Suite *suite, Operator op, int team, int items);
void expect_pieces_compile_for_gpus(const Suite *suite, Operator op, int team, int items);

/* Adds i32 items, and traps unless both are real ones or sums of them. */
Operator checked_sum(void);

/* For references. */
const void *tile_item(const Tile *tile, int i);
int item_rank(const void *item);
void expect_item(const Tile *tile, int place, const void *item);
void expect_total(const Tile *tile, const void *item); /* at out[TILE + me] from every thread */
const void *fold_of(const Tile *tile, const void *prefix, int first, int end);

/* References that several levels share, for the first `valid` items. */
void copied(const Tile *tile);
void reduced(const Tile *tile);          /* to out[0] */
void reduced_threads(const Tile *tile);  /* the first `threads` items, to out[0] */
void totalled_threads(const Tile *tile); /* the same, as a total */
void scanned(const Tile *tile);          /* these three also with a total */
void scanned_after_seed(const Tile *tile);
void scanned_exclusively(const Tile *tile);
void sorted(const Tile *tile); /* stably, by rank */

/* For the whole tile. */
void scattered(const Tile *tile); /* item i goes to pick[i] */

#endif
