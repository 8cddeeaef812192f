/* For the primitives that pick some of their input: lists of positions, and keys in runs. */
#ifndef TEST_PICKS_H
#define TEST_PICKS_H

#include "checks.h"

/* A ragged count at which these primitives take their largest tiles. */
#define LONG_INPUT ((INT64_C(1) << 25) + 12345)

typedef struct Picks {
    int64_t *at;
    int64_t count;
} Picks;

/* An empty list with room for `n` positions. */
Picks no_picks(int64_t n);

static inline void pick(Picks *picks, int64_t position) {
    picks->at[picks->count++] = position;
}

/* An output of `room` items starts with the picked `items`. The rest is still `before`, or blank if
 * that is NULL. */
#define EXPECT_PICKED(type, device, room, before, items, picks)                                    \
    EXPECT_ITEMS(type, device, picked_items(type, room, before, items, picks), room)
void *picked_items(const jp_type *type, int64_t room, const void *before, const void *items,
                   Picks picks);

/* A blank output of `room` integers starts with the numbers in the list. */
#define EXPECT_NUMBERS(type, device, room, picks)                                                  \
    EXPECT_ITEMS(type, device, picks_as(type, room, picks), room)
void *picks_as(const jp_type *type, int64_t room, Picks picks);

/* Random keys of any type in runs of `length` on average, or of 1 to thousands if that is 0. */
void *random_runs(const jp_type *type, int64_t n, int64_t length);

/* The positions at which runs start: by == for numbers, and by all bytes for structs. */
Picks heads_of(const jp_type *type, const void *keys, int64_t n);

/* The `equal` that agrees with that: NULL for numbers. A struct must be one array `w`. */
const jp_code *equality_of(const jp_type *type);

/* jp_prepare of a call, after which the test's queue has just the scratch that it asks for. Returns
 * the number of kernels fetched so far, which later calls must leave as it is. */
uint64_t prepare_exactly(const void *args);

#endif
