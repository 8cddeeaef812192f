#include "primitives/comm/team.h"

#include "primitives/common/accumulator.h"
#include "runtime/queue.h"

#include <stdlib.h>
#include <string.h>

static jp_status check_room(int buffer_count) {
    if (buffer_count == JPI_MAX_TEAM_BUFFERS)
        return jpi_fail(JP_ERROR_LIMIT, "the call has more than %d buffers", JPI_MAX_TEAM_BUFFERS);
    return JP_OK;
}

jp_status jpi_host_buffer(jpi_team *team, void *memory, int64_t count, size_t item_bytes) {
    JPI_TRY(check_room(team->host_count));
    void *zeros = calloc((size_t)jpi_max(count, 1), item_bytes);
    if (!zeros)
        return jpi_no_memory();
    team->host[team->host_count++] = zeros;
    memcpy(memory, &zeros, sizeof zeros);
    return JP_OK;
}

/* A size past any memory stays there, where allocating it fails. */
static int64_t bytes_of(const jp_type *type, int64_t count) {
    const int64_t most = INT64_C(1) << 56;
    return count > most / (int64_t)type->size ? most : count * (int64_t)type->size;
}

static jp_status allocate_for_ipc(jp_queue *queue, uint64_t bytes, void **memory) {
    jpi_device *device = queue->context->device;
    JPI_TRY(jpi_queue_enter(queue, "allocate"));
    jp_status status = device->backend->allocate_for_ipc(device, bytes, memory);
    jpi_queue_leave(queue);
    return status;
}

static void free_device_buffer(jp_queue *queue, struct jpi_team_buffer buffer) {
    jpi_device *device = queue->context->device;
    if (!buffer.is_for_ipc) {
        jp_free(queue, buffer.memory);
    } else if (jpi_queue_enter(queue, "free") == JP_OK) {
        device->backend->free_for_ipc(device, queue->stream, buffer.memory);
        jpi_queue_leave(queue);
    }
}

/* Even an empty one has an address, which a table needs. */
static jp_status device_buffer(jpi_team *team, void **memory, int64_t bytes, bool may_be_sent) {
    *memory = NULL;
    if (!team->queue)
        return JP_OK;
    JPI_TRY(check_room(team->device_count));
    const jp_context *context = team->queue->context;
    bool is_for_ipc = may_be_sent && team->comm.takes_device_memory == JP_COMM_IPC_MEMORY &&
                      !context->allocate && context->device->backend->allocate_for_ipc;
    uint64_t size = (uint64_t)jpi_max(bytes, 1);
    JPI_TRY(is_for_ipc ? allocate_for_ipc(team->queue, size, memory)
                       : jp_alloc(team->queue, size, memory));
    team->device[team->device_count++] = (struct jpi_team_buffer){*memory, is_for_ipc};
    return JP_OK;
}

jp_status jpi_new_array(jpi_team *team, jp_view *array, const jp_type *type, int64_t count) {
    *array = (jp_view){.kind = JP_VIEW_NONE};
    if (!type)
        return JP_OK;
    void *memory;
    JPI_TRY(device_buffer(team, &memory, bytes_of(type, count), true));
    *array = JP_ARRAY(type, memory);
    return JP_OK;
}

static jp_status fill_with_zeros(jp_queue *queue, void *memory, int64_t bytes) {
    jpi_device *device = queue->context->device;
    JPI_TRY(jpi_queue_enter(queue, "zero"));
    jp_status status = device->backend->zero(device, queue->stream, memory, (uint64_t)bytes);
    jpi_queue_leave(queue);
    return status;
}

jp_status jpi_new_board(jpi_team *team, jpi_board *board, const jp_type *const types[3],
                        int64_t count) {
    int64_t offsets[3] = {0}, bytes = 0;
    for (int c = 0; c < 3; c++)
        if (types[c]) {
            offsets[c] = jpi_round_up(bytes, jpi_max((int64_t)types[c]->alignment, 16));
            bytes = jpi_round_up(offsets[c] + bytes_of(types[c], count), sizeof *board->words);
        }
    void *memory;
    JPI_TRY(device_buffer(team, &memory, bytes, false));
    *board = (jpi_board){.words = memory, .word_count = bytes / (int64_t)sizeof *board->words};
    for (int c = 0; c < 3; c++)
        if (types[c])
            board->columns[c] = JP_ARRAY(types[c], memory ? (char *)memory + offsets[c] : NULL);
    return memory && bytes ? fill_with_zeros(team->queue, memory, bytes) : JP_OK;
}

jpi_share jpi_share_of(const jpi_team *team, int64_t most) {
    jpi_share share = {0, 0};
    for (int r = 0; r < team->comm.ranks; r++) {
        if (r == team->comm.rank)
            share.before = share.count;
        share.count += jpi_min(most, jpi_size_of_part(team->starts, r));
    }
    return share;
}

void jpi_free_buffers(jpi_team *team) {
    while (team->device_count)
        free_device_buffer(team->queue, team->device[--team->device_count]);
    while (team->host_count)
        free(team->host[--team->host_count]);
}

jp_status jpi_call_locally(jpi_team *team, const void *args) {
    if (team->queue)
        return jpi_run(team->queue, jpi_find_primitive(jpi_kind_of(args)), args);
    jp_prepare_info info = {.size = sizeof info};
    JPI_TRY(jp_prepare(team->plan->context, args, &info));
    team->prepared.compiles += info.compiles;
    if (info.scratch_bytes > team->prepared.scratch_bytes)
        team->prepared.scratch_bytes = info.scratch_bytes;
    return JP_OK;
}

jp_status jpi_to_host(jpi_team *team, void *host, const void *device, uint64_t bytes) {
    return team->queue ? jp_download(team->queue, host, device, bytes) : JP_OK;
}

jp_status jpi_to_device(jpi_team *team, const void *device, const void *host, uint64_t bytes) {
    return team->queue ? jp_upload(team->queue, (void *)device, host, bytes) : JP_OK;
}

jp_status jpi_fetch_count(jpi_team *team, int64_t *n, jp_view *n_device) {
    if (!n_device->kind)
        return JP_OK;
    jp_view wide;
    __int128 count = *n; /* which holds a count of either sign */
    JPI_TRY(jpi_new_array(team, &wide, JP_I128, 1));
    JPI_TRY(jpi_call_locally(team, JP_ARGS(transform, .in = *n_device, .out = wide, .n = 1)));
    JPI_TRY(jpi_to_host(team, &count, wide.data, sizeof count));
    *n = count < 0 ? 0 : count < *n ? (int64_t)count : *n;
    *n_device = (jp_view){.kind = JP_VIEW_NONE};
    return JP_OK;
}

jp_status jpi_check_holds(jpi_team *team, const char *name, const jp_view *view, int64_t greatest) {
    jpi_ref added;
    return team->queue ? jpi_index_output(team->plan, &added, name, view, 0, greatest, 0) : JP_OK;
}

jp_status jpi_settle_accumulator(jpi_team *team, const jp_type **acc, const jp_code *op,
                                 const jp_view *in, const jp_view *out, const jp_view *total,
                                 const jp_view *init) {
    /* Only their types count, so they need not join the plan a second time. */
    const jp_view *given[] = {in, out, total, init};
    jpi_operand typed[JPI_LENGTH(given)];
    jpi_ref views[JPI_LENGTH(given)], added;
    for (size_t k = 0; k < JPI_LENGTH(given); k++) {
        typed[k] = (jpi_operand){{.name = "a view", .type = given[k] ? given[k]->type : NULL}};
        views[k] = typed[k].field.type ? &typed[k] : NULL;
    }
    return jpi_accumulator(team->plan, (jpi_fold_views){views[0], views[1], views[2], views[3]},
                           *acc, op, acc, &added);
}
