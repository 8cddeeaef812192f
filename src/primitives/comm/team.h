/* One rank's side of a call with `comm`: its buffers, the ordinary calls that it makes, and the
 * collectives between them.
 *
 * No rank hangs, because each collective starts with a vote on whether any rank has failed. A rank
 * that fails just returns; jpi_disband then casts its vote, which meets the next one of the others.
 *
 * For jp_prepare the same code runs with no queue: calls are prepared, nothing is moved, and every
 * rank is taken to have as many items as this one. */
#ifndef JPI_TEAM_H
#define JPI_TEAM_H

#include "runtime/primitive.h"

#include <jitprim/jitprim.h>

enum { JPI_MAX_TEAM_BUFFERS = 32, JPI_MAX_TERMS = 31 };

typedef struct jpi_team {
    jp_queue *queue; /* NULL in jp_prepare */
    jp_comm comm;
    uint32_t kind;
    jpi_plan *plan;  /* of the call without `comm`; it checks args, and is never run */
    int64_t *starts; /* of each rank's part in the whole, and then the total */
    bool has_ended;  /* all ranks know of a failure, or the collectives have failed */
    jp_prepare_info prepared;
    int device_count, host_count;
    struct jpi_team_buffer {
        void *memory;
        bool is_for_ipc;
    } device[JPI_MAX_TEAM_BUFFERS];
    void *host[JPI_MAX_TEAM_BUFFERS];
} jpi_team;

/* --- team.c: what a rank does alone. Memory lasts until jpi_free_buffers. --- */

/* `memory` is the address of a pointer, which gets zeros on the host. */
jp_status jpi_host_buffer(jpi_team *team, void *memory, int64_t count, size_t item_bytes);

/* A device array; with no type, a view that is left zero. */
jp_status jpi_new_array(jpi_team *team, jp_view *array, const jp_type *type, int64_t count);

/* Arrays of zeros for all ranks to fill in, each its own stretch, and then pass to jpi_pool. */
typedef struct jpi_board {
    jp_view columns[3];
    uint64_t *words;
    int64_t word_count;
} jpi_board;

/* A column of `count` items for each of the three types that is not NULL. */
jp_status jpi_new_board(jpi_team *team, jpi_board *board, const jp_type *const types[3],
                        int64_t count);

/* Of a board to which each rank gives `most` items, or as many as its part has. */
typedef struct jpi_share {
    int64_t count, before; /* the items of all ranks, and of those before this one */
} jpi_share;

jpi_share jpi_share_of(const jpi_team *team, int64_t most);

void jpi_free_buffers(jpi_team *team);

/* Makes an ordinary call, given its args. */
jp_status jpi_call_locally(jpi_team *team, const void *args);

jp_status jpi_to_host(jpi_team *team, void *host, const void *device, uint64_t bytes);
jp_status jpi_to_device(jpi_team *team, const void *device, const void *host, uint64_t bytes);

/* Lowers *n to the count in the optional `n_device`, which is then cleared. */
jp_status jpi_fetch_count(jpi_team *team, int64_t *n, jp_view *n_device);

/* Refuses an optional output whose type cannot hold `greatest`. */
jp_status jpi_check_holds(jpi_team *team, const char *name, const jp_view *view, int64_t greatest);

/* Sets *acc, if it is NULL, to the default of a fold with these views. `total` may be NULL. */
jp_status jpi_settle_accumulator(jpi_team *team, const jp_type **acc, const jp_code *op,
                                 const jp_view *in, const jp_view *out, const jp_view *total,
                                 const jp_view *init);

/* The array from item `first` on. */
static inline jp_view jpi_from(jp_view array, int64_t first) {
    if (array.data)
        array.data = (const char *)array.data + first * (int64_t)array.type->size;
    return array;
}

/* An output that stores `*offset` more than it is given in an array of i64, which may be left zero. */
#define JPI_OFFSET_INTO(array, offset)                                                             \
    ((array).kind ? JP_COMPUTED(JP_I64, JP_CODE("whole_positions[i] = v + part_start",             \
                                                JP_TABLE("whole_positions", JP_I64, (array).data), \
                                                JP_SCALAR("part_start", JP_I64, offset)))          \
                  : (array))

/* The args that write table[picks[i]] to `output`, or -1 for -1. NULL if that is left zero. */
#define JPI_LOOK_UP(table, picks, output, count)                                                   \
    ((output).kind                                                                                 \
         ? JP_ARGS(transform, .out = (output), .n = (count),                                       \
                   .in = JP_COMPUTED(JP_I64, JP_CODE("picked < 0 ? -1 : numbers[picked]",          \
                                                     JP_TABLE("numbers", JP_I64, (table).data),    \
                                                     JP_COLUMN("picked", JP_I64, (picks).data))))  \
         : NULL)

/* --- collectives.c: what all ranks do together. --- */

/* Something that all ranks must have alike; see terms.h. A list ends at the first with no name. */
typedef struct jpi_term {
    const char *name;
    uint64_t hash;
    char here[48]; /* this rank's, for the message; it may be empty */
} jpi_term;

/* The first step of every call: compares the terms, and fills in `starts` from each rank's `n`. */
jp_status jpi_meet(jpi_team *team, const jpi_term terms[JPI_MAX_TERMS], int64_t n);

/* Gives the start of each rank's `count` items in the whole, and then the total. */
jp_status jpi_share_counts(jpi_team *team, int64_t count, int64_t **starts);

/* Adds up the boards of all ranks. Where only one has written, that is an all-gather. */
jp_status jpi_pool(jpi_team *team, const jpi_board *board);

/* Sends `record_bytes` of host memory to each rank, and gets as many from each. */
jp_status jpi_swap_records(jpi_team *team, const void *send, void *receive, int64_t record_bytes);

/* Items [sent[r], sent[r + 1]) go to rank r, and [received[r], received[r + 1]) come from it. */
typedef struct jpi_routes {
    int64_t *sent, *received;
} jpi_routes;

jp_status jpi_new_routes(jpi_team *team, jpi_routes *routes);
jp_status jpi_exchange(jpi_team *team, jpi_routes routes, jp_view send, jp_view receive);

/* Replaces the array, unless it is left zero, by a new one of the items that come in for it. */
jp_status jpi_move(jpi_team *team, jpi_routes routes, jp_view *array);

/* The last step: the calls that write the outputs, of which any may be NULL. Their kernels and
 * scratch are found before a vote, so that either all ranks write or none does. */
jp_status jpi_finish(jpi_team *team, const void *const *calls, size_t count);
#define JPI_FINISH(team, ...)                                                                      \
    jpi_finish(team, (const void *[]){__VA_ARGS__}, JPI_LENGTH(((const void *[]){__VA_ARGS__})))

/* The last vote, unless a failure is known to all already. */
jp_status jpi_disband(jpi_team *team, jp_status status);

static inline int64_t jpi_size_of_part(const int64_t *starts, int rank) {
    return starts[rank + 1] - starts[rank];
}

static inline int64_t jpi_total(const jpi_team *team) {
    return team->starts[team->comm.ranks];
}

/* --- The primitives. Each gets a checked copy of its args, in which `comm` is NULL. --- */

jp_status jpi_reduce_across(jpi_team *team, void *args);
jp_status jpi_scan_across(jpi_team *team, void *args);
jp_status jpi_histogram_across(jpi_team *team, void *args);
jp_status jpi_extrema_across(jpi_team *team, void *args);
jp_status jpi_top_k_across(jpi_team *team, void *args);
jp_status jpi_sort_across(jpi_team *team, void *args);
jp_status jpi_group_by_across(jpi_team *team, void *args);

static inline jp_status jpi_refuse_with_comm(bool is_set, const char *name) {
    return is_set ? jpi_fail(JP_ERROR_INVALID, "%s cannot go with comm", name) : JP_OK;
}

#endif
