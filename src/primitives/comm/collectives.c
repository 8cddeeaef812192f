#include "primitives/comm/team.h"

#include "runtime/queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One collective, on the host or the device. An all-reduce has no offsets, and works in place. */
typedef struct message {
    const void *send;
    void *receive;
    int64_t send_bytes, receive_bytes;
    const int64_t *send_offsets, *receive_offsets;
    bool on_device;
} message;

static message sum_of(void *words, int64_t bytes) {
    return (message){words, words, bytes, bytes};
}

/* After a collective has failed, no other can be trusted to reach anyone. */
static jp_status transmit(jpi_team *team, message m) {
    const jp_comm *comm = &team->comm;
    jp_context *context = team->queue ? team->queue->context : NULL;
    void *previous;
    bool has_entered = context && jpi_context_enter(context, &previous) == JP_OK;
    int32_t error = m.send_offsets
                        ? comm->all_to_all(comm->user, m.send, m.send_offsets, m.receive,
                                           m.receive_offsets, m.on_device)
                        : comm->all_reduce(comm->user, m.receive, m.send_bytes / 8, m.on_device);
    if (has_entered)
        jpi_context_leave(context, previous);
    team->has_ended |= error != 0;
    return error ? jpi_fail(JP_ERROR_COMM, "comm.%s failed with the error %d",
                            m.send_offsets ? "all_to_all" : "all_reduce", error)
                 : JP_OK;
}

/* By bisection, which needs no memory. */
static jp_status find_first_failed(jpi_team *team, bool has_failed, int *first) {
    *first = 0;
    for (int past = team->comm.ranks; past - *first > 1;) {
        int middle = *first + (past - *first) / 2;
        uint64_t below = has_failed && team->comm.rank < middle;
        JPI_TRY(transmit(team, sum_of(&below, sizeof below)));
        *(below ? &past : first) = middle;
    }
    return JP_OK;
}

/* The ranks that have not failed take the status and the message of the first that has. */
static jp_status spread_failure(jpi_team *team, jp_status status) {
    struct {
        int64_t status;
        char text[4000];
    } own = {status}, told = {0};
    snprintf(own.text, sizeof own.text, "%s", jp_last_error());
    team->has_ended = true;
    int first;
    JPI_TRY(find_first_failed(team, status != JP_OK, &first));
    if (team->comm.rank == first)
        told = own;
    JPI_TRY(transmit(team, sum_of(&told, sizeof told)));
    if (status != JP_OK)
        return jpi_fail(status, "%s", own.text);
    return jpi_fail(told.status, "rank %d failed: %s", first, told.text);
}

/* All votes have one size, since that of a failed rank may meet any of them. */
typedef struct ballot {
    uint64_t failures;
    uint64_t terms[JPI_MAX_TERMS];
} ballot;

static jp_status vote_with(jpi_team *team, jp_status status, ballot *sums) {
    sums->failures = status != JP_OK;
    JPI_TRY(transmit(team, sum_of(sums, sizeof *sums)));
    return sums->failures ? spread_failure(team, status) : JP_OK;
}

static jp_status vote(jpi_team *team, jp_status status) {
    return vote_with(team, status, &(ballot){0});
}

jp_status jpi_disband(jpi_team *team, jp_status status) {
    return team->has_ended ? status : vote(team, status);
}

static jp_status on_host(jpi_team *team, message m) {
    JPI_TRY(vote(team, JP_OK));
    return transmit(team, m);
}

static jp_status through_host(jpi_team *team, message m, void *send, void *receive) {
    message staged = m;
    staged.send = send;
    staged.receive = receive;
    JPI_TRY(jp_download(team->queue, send, m.send, (uint64_t)m.send_bytes));
    JPI_TRY(on_host(team, staged));
    return jp_upload(team->queue, m.receive, receive, (uint64_t)m.receive_bytes);
}

static jp_status on_device(jpi_team *team, message m) {
    if (team->comm.takes_device_memory) {
        m.on_device = true;
        JPI_TRY(vote(team, jp_wait(team->queue)));
        return transmit(team, m);
    }
    int64_t apart = m.send_offsets ? m.send_bytes : 0;
    char *staging = malloc((size_t)(apart + m.receive_bytes + 1));
    jp_status status = staging ? through_host(team, m, staging, staging + apart) : jpi_no_memory();
    free(staging);
    return status;
}

/* `starts` is zeros, and the ranks have voted. */
static jp_status add_up_counts(jpi_team *team, int64_t count, int64_t *starts) {
    int ranks = team->comm.ranks;
    for (int r = 0; r < ranks; r++)
        starts[r + 1] = !team->queue || r == team->comm.rank ? count : 0;
    if (team->queue)
        JPI_TRY(transmit(team, sum_of(starts + 1, ranks * (int64_t)sizeof *starts)));
    for (int r = 0; r < ranks; r++) {
        if (starts[r + 1] > (INT64_C(1) << 62) - starts[r])
            return jpi_fail(JP_ERROR_COUNT, "the counts of all ranks add up to more than 2^62");
        starts[r + 1] += starts[r];
    }
    return JP_OK;
}

jp_status jpi_share_counts(jpi_team *team, int64_t count, int64_t **starts) {
    JPI_TRY(jpi_host_buffer(team, starts, team->comm.ranks + 1, sizeof **starts));
    if (team->queue)
        JPI_TRY(vote(team, JP_OK));
    return add_up_counts(team, count, *starts);
}

/* Hashes that differ add up to no rank's own times the number of ranks, so all ranks see it. */
static jp_status compare_terms(jpi_team *team, const jpi_term terms[JPI_MAX_TERMS]) {
    ballot sums;
    for (int k = 0; k < JPI_MAX_TERMS; k++)
        sums.terms[k] = terms[k].hash;
    JPI_TRY(vote_with(team, JP_OK, &sums));
    for (int k = 0; k < JPI_MAX_TERMS && terms[k].name; k++)
        if (sums.terms[k] != terms[k].hash * (uint64_t)team->comm.ranks)
            return jpi_fail(JP_ERROR_INVALID, "the ranks disagree on %s%s%s", terms[k].name,
                            *terms[k].here ? "; here it is " : "", terms[k].here);
    return JP_OK;
}

jp_status jpi_meet(jpi_team *team, const jpi_term terms[JPI_MAX_TERMS], int64_t n) {
    JPI_TRY(jpi_host_buffer(team, &team->starts, team->comm.ranks + 1, sizeof *team->starts));
    if (team->queue)
        JPI_TRY(compare_terms(team, terms));
    return add_up_counts(team, n, team->starts);
}

jp_status jpi_pool(jpi_team *team, const jpi_board *board) {
    if (!team->queue || !board->word_count)
        return JP_OK;
    return on_device(team, sum_of(board->words, board->word_count * 8));
}

jp_status jpi_new_routes(jpi_team *team, jpi_routes *routes) {
    int64_t length = team->comm.ranks + 1;
    JPI_TRY(jpi_host_buffer(team, &routes->sent, 2 * length, sizeof *routes->sent));
    routes->received = routes->sent + length;
    return JP_OK;
}

/* Without `routes`, each rank gets one item. */
static jp_status all_to_all(jpi_team *team, const jpi_routes *routes, int64_t item_bytes,
                            message m) {
    if (!team->queue)
        return JP_OK;
    int ranks = team->comm.ranks;
    int64_t *sent = malloc(2 * ((size_t)ranks + 1) * sizeof *sent);
    if (!sent)
        return jpi_no_memory();
    int64_t *received = sent + ranks + 1;
    for (int r = 0; r <= ranks; r++) {
        m.send_bytes = sent[r] = (routes ? routes->sent[r] : r) * item_bytes;
        m.receive_bytes = received[r] = (routes ? routes->received[r] : r) * item_bytes;
    }
    m.send_offsets = sent;
    m.receive_offsets = received;
    jp_status status = (routes ? on_device : on_host)(team, m);
    free(sent);
    return status;
}

jp_status jpi_swap_records(jpi_team *team, const void *send, void *receive, int64_t record_bytes) {
    return all_to_all(team, NULL, record_bytes, (message){send, receive});
}

jp_status jpi_exchange(jpi_team *team, jpi_routes routes, jp_view send, jp_view receive) {
    return all_to_all(team, &routes, (int64_t)send.type->size,
                      (message){send.data, (void *)receive.data});
}

jp_status jpi_move(jpi_team *team, jpi_routes routes, jp_view *array) {
    jp_view send = *array;
    if (!send.kind)
        return JP_OK;
    JPI_TRY(jpi_new_array(team, array, send.type, routes.received[team->comm.ranks]));
    return jpi_exchange(team, routes, send, *array);
}

jp_status jpi_finish(jpi_team *team, const void *const *calls, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (calls[k])
            JPI_TRY(team->queue ? jpi_dry_run(team->queue, calls[k])
                                : jpi_call_locally(team, calls[k]));
    if (!team->queue)
        return JP_OK;
    JPI_TRY(vote(team, JP_OK));
    /* Only a launch can fail now, and that is no refusal: other ranks are writing. */
    for (size_t k = 0; k < count; k++)
        if (calls[k] && jpi_call_locally(team, calls[k]) != JP_OK)
            return JP_ERROR_DEVICE;
    return JP_OK;
}
