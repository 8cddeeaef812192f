/* Ranks as threads of the test, which meet through a jp_comm that counts what they send. */
#ifndef TEST_RANKS_H
#define TEST_RANKS_H

#include "test.h"

enum { MAX_RANKS = 64 };

typedef struct Rank {
    jp_comm comm;
    jp_queue *queue;
    void *args; /* with none, it calls jp_comm_refuse */

    /* Of its latest call. */
    jp_status status;
    char message[4096];
    int64_t all_reduces, all_to_alls, device_collectives;
    int64_t reduced_bytes, sent_bytes; /* the latter to other ranks */
} Rank;

typedef struct Ranks {
    int count;
    int64_t starts[MAX_RANKS + 1], total; /* of their parts */
    Rank of[MAX_RANKS];
} Ranks;

/* Their queues are of the test's context. They take each kind of memory in turn. */
Ranks *open_ranks(int count, const int64_t *sizes);
#define RANKS_OF(...) open_ranks(LENGTH(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})

/* From 1 to 6 ranks of up to `most` items, of which some have none or very few. */
Ranks *random_ranks(int64_t most);

static inline int64_t part_size(const Ranks *ranks, int r) {
    return ranks->starts[r + 1] - ranks->starts[r];
}

/* A device array for each rank: its part of the host's `items`, or blank. */
jp_view *split_items(const Ranks *ranks, const jp_type *type, const void *items);
jp_view *blank_parts(const Ranks *ranks, const jp_type *type);
jp_view *blank_on_each(const Ranks *ranks, const jp_type *type, int64_t n);

/* The parts on the host, joined. */
void *join_parts(const Ranks *ranks, const jp_view *parts);

uint32_t *sorted_keys(const uint32_t *keys, int64_t n);

#define EXPECT_PARTS(ranks, parts, expected)                                                       \
    for (int r = 0; r < (ranks)->count; r++)                                                       \
    EXPECT_ITEMS((parts)[r].type, (parts)[r].data,                                                 \
                 item_at((parts)[r].type, expected, (ranks)->starts[r]), part_size(ranks, r))
#define EXPECT_ON_EACH(ranks, arrays, expected, n)                                                 \
    for (int r = 0; r < (ranks)->count; r++)                                                       \
    EXPECT_ITEMS((arrays)[r].type, (arrays)[r].data, expected, n)

/* Gives each rank `r` these args, with its `n` and `comm`. What they point to must be made outside. */
#define SET_ARGS(ranks, name, ...)                                                                 \
    for (int r = 0; r < (ranks)->count; r++)                                                       \
    (ranks)->of[r].args = host_copy(                                                               \
        JP_U8, JP_ARGS(name, __VA_ARGS__, .n = part_size(ranks, r), .comm = &(ranks)->of[r].comm), \
        sizeof(jp_##name##_args))

/* Makes the calls, and fails the test if a rank is left waiting or collectives do not match. */
void run_ranks(Ranks *ranks);

/* All three steps, where every rank must succeed. */
#define ON_EACH_RANK(ranks, name, ...)                                                             \
    do {                                                                                           \
        SET_ARGS(ranks, name, __VA_ARGS__);                                                        \
        run_ranks(ranks);                                                                          \
        expect_on_all_ranks(HERE, ranks, JP_OK, "");                                               \
    } while (0)

#define EXPECT_ALL_FAIL(ranks, status, text)                                                       \
    (run_ranks(ranks), expect_on_all_ranks(HERE, ranks, status, text))
void expect_on_all_ranks(Place place, const Ranks *ranks, jp_status status, const char *text);

#endif
