/* Where a call with `comm` comes, in place of its plan. */
#include "base/versioned.h"
#include "primitives/comm/team.h"
#include "runtime/queue.h"

#include <stdlib.h>
#include <string.h>

typedef struct collective {
    size_t comm_offset;
    jp_status (*run)(jpi_team *team, void *args);
} collective;

#define EACH_COLLECTIVE(X) X(reduce) X(extrema) X(scan) X(histogram) X(sort) X(top_k) X(group_by)

#define ENTRY(name) [JP_KIND_##name] = {offsetof(jp_##name##_args, comm), jpi_##name##_across},
static const collective collectives[] = {EACH_COLLECTIVE(ENTRY)};

#define MEMBER(name) jp_##name##_args name;
typedef union any_args {
    EACH_COLLECTIVE(MEMBER)
} any_args;

const jp_comm *jpi_comm_of(const jpi_primitive *primitive, const void *args) {
    size_t offset =
        primitive->kind < JPI_LENGTH(collectives) ? collectives[primitive->kind].comm_offset : 0;
    if (!offset || !args)
        return NULL;
    uint32_t size;
    memcpy(&size, args, sizeof size);
    if (size < offset + sizeof(void *) || jpi_kind_of(args) != primitive->kind)
        return NULL;
    return *(const jp_comm *const *)((const char *)args + offset);
}

static jp_status read_comm(jp_comm *comm, const jp_comm *given, bool is_used) {
    JPI_TRY(jpi_read_versioned(comm, sizeof *comm, given, "comm"));
    if (comm->rank < 0 || comm->rank >= comm->ranks)
        return jpi_fail(JP_ERROR_INVALID, "comm.rank is %d, but comm.ranks is %d", comm->rank,
                        comm->ranks);
    if (comm->takes_device_memory > JP_COMM_POOL_MEMORY)
        return jpi_fail(JP_ERROR_TOO_NEW,
                        "comm.takes_device_memory is %u, which is no JP_COMM_ value",
                        comm->takes_device_memory);
    if (is_used && (!comm->all_reduce || !comm->all_to_all))
        return jpi_fail(JP_ERROR_NULL, "comm.%s is NULL",
                        comm->all_reduce ? "all_to_all" : "all_reduce");
    return JP_OK;
}

static jp_status read_without_comm(any_args *args, const jpi_primitive *primitive,
                                   const void *given) {
    JPI_TRY(jpi_read_versioned(args, primitive->args_bytes, given, "args"));
    memset((char *)args + collectives[primitive->kind].comm_offset, 0, sizeof(void *));
    return JP_OK;
}

/* Any other primitive spends little on its second stage, but a sort would sort twice. */
static bool is_ordinary(const jpi_team *team, const jpi_primitive *primitive, const void *given,
                        any_args *args) {
    return team->comm.ranks == 1 && primitive->kind == JP_KIND_sort &&
           read_without_comm(args, primitive, given) == JP_OK && !args->sort.segments;
}

/* The args are checked as those of an ordinary call, so that messages name the caller's fields. */
static jp_status check_and_run(jpi_team *team, const jpi_primitive *primitive, const void *given) {
    any_args args;
    JPI_TRY(read_without_comm(&args, primitive, given));
    JPI_TRY(jpi_make_plan(team->plan, primitive, &args));
    return collectives[primitive->kind].run(team, &args);
}

static jp_status with_plan(jpi_team *team, jp_context *context, const jpi_primitive *primitive,
                           const void *args) {
    jpi_sweep as_given = {.made = 0};
    team->plan = jpi_plan_create(context);
    if (!team->plan)
        return jpi_no_memory();
    team->plan->sweep = team->queue ? NULL : &as_given;
    jp_status status = check_and_run(team, primitive, args);
    free(team->plan);
    return status;
}

static jp_status check_queue(jp_queue *queue, const char *name) {
    JPI_TRY(jpi_queue_enter(queue, name));
    jpi_queue_leave(queue);
    if (queue->capturing)
        return jpi_fail(JP_ERROR_UNSUPPORTED, "a call with comm cannot be captured in a graph");
    return JP_OK;
}

/* A call within this one has put its name there already. */
static jp_status name_failure(const jpi_primitive *primitive, jp_status status) {
    size_t length = strlen(primitive->name);
    const char *message = jp_last_error();
    bool is_named = strncmp(message, primitive->name, length) == 0 && message[length] == ':';
    return is_named ? status : jpi_name_failure(primitive, status);
}

jp_status jpi_run_across(jp_queue *queue, const jpi_primitive *primitive, const void *args) {
    jpi_team team = {queue, .kind = primitive->kind};
    jp_status status = read_comm(&team.comm, jpi_comm_of(primitive, args), true);
    if (status != JP_OK)
        return jpi_name_failure(primitive, status);
    any_args alone;
    if (is_ordinary(&team, primitive, args, &alone))
        return jpi_run(queue, primitive, &alone);
    status = check_queue(queue, primitive->name);
    if (status == JP_OK)
        status = with_plan(&team, queue->context, primitive, args);
    status = jpi_disband(&team, status);
    jpi_free_buffers(&team);
    return name_failure(primitive, status);
}

jp_status jpi_prepare_across(jp_context *context, const jpi_primitive *primitive, const void *args,
                             jp_prepare_info *info) {
    jpi_team team = {.kind = primitive->kind};
    JPI_TRY(jpi_check_context(context));
    jp_status status = read_comm(&team.comm, jpi_comm_of(primitive, args), false);
    any_args alone;
    if (status == JP_OK && is_ordinary(&team, primitive, args, &alone))
        return jp_prepare(context, &alone, info);
    if (status == JP_OK)
        status = with_plan(&team, context, primitive, args);
    jpi_free_buffers(&team);
    if (status != JP_OK || !info)
        return name_failure(primitive, status);
    return jpi_write_versioned(info, &team.prepared, sizeof team.prepared, "info");
}

jp_status jp_comm_refuse(const jp_comm *comm, jp_status status, const char *message) {
    jpi_team team = {.queue = NULL};
    JPI_TRY(read_comm(&team.comm, comm, true));
    jpi_set_error("%s", message ? message : "");
    jp_status told = jpi_disband(&team, status == JP_OK ? JP_ERROR_INVALID : status);
    return told == JP_ERROR_COMM && status != JP_ERROR_COMM ? told : JP_OK;
}
