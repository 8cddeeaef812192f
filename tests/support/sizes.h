/* Counts of items at which kernels take another path. Each round of these loops is a scope. */
#ifndef TEST_SIZES_H
#define TEST_SIZES_H

#include "fixture.h"

/* 0, 1, around a warp, around powers of two, around each likely tile of `type`, and many tiles. */
#define FOR_EACH_SIZE(n, type) FOR_SIZES_(n, every_size(type))

/* Empty, one item, part of a tile and several tiles: for tests that loop over something else. */
#define FOR_SOME_SIZES(n, type) FOR_SIZES_(n, some_sizes(type))

/* A ragged count that fills a few hundred tiles with SMALL_TILES or on a GPU, else a few dozen. */
int64_t many_tiles(const jp_type *type);

/* A ragged count that fills a few tiles. */
int64_t several_tiles(const jp_type *type);

/* Up to many_tiles, with each order of magnitude as likely as another. */
int64_t random_size(const jp_type *type);

/* The lists end with -1. */
const int64_t *every_size(const jp_type *type);
const int64_t *some_sizes(const jp_type *type);

#define FOR_SIZES_(n, list)                                                                        \
    for (const int64_t *n##_next = list; n##_next; n##_next = NULL)                                \
        for (int64_t n##_scope = begin_scope(), n; describe_size(n = *n##_next++), n >= 0;         \
             end_scope(n##_scope))

#endif
