/* A call on a queue: plan it, fetch its kernels, find its memory, and launch. */
#include "runtime/fetch.h"
#include "runtime/primitive.h"
#include "runtime/queue.h"

#include <string.h>

typedef struct fetched {
    const jpi_plan *plan;
    jpi_kernel *kernels[JPI_MAX_STEPS];
} fetched;

static jp_status fetch_steps(jpi_fetcher *fetcher, void *argument) {
    fetched *found = argument;
    const jpi_plan *plan = found->plan;
    bool keeps = jpi_is_caller(fetcher);
    for (uint32_t k = 0; k < plan->step_count; k++) {
        if (plan->steps[k].kind == JPI_STEP_ZERO || (keeps && found->kernels[k]))
            continue;
        jpi_kernel *kernel;
        JPI_TRY(jpi_fetch(fetcher, plan, &plan->steps[k], k + 1 == plan->step_count, &kernel));
        if (keeps)
            found->kernels[k] = kernel;
        else if (kernel)
            jpi_jit_release(kernel, false);
    }
    return JP_OK;
}

static jpi_arena arena_in(jpi_buffer buffer) {
    return (jpi_arena){buffer.memory, buffer.bytes};
}

/* A plan is laid out in the memory that the queue has. Only where that is too little, or a graph
 * needs its own, is it made again, which changes nothing but addresses. */
static jp_status find_memory(jp_queue *queue, const jpi_primitive *primitive, const void *args) {
    jpi_plan *plan = queue->plan;
    jpi_buffer state = {.bytes = plan->state.needed}, scratch = {.bytes = plan->scratch.needed};
    JPI_TRY(jpi_queue_scratch(queue, scratch.bytes, &scratch.memory));
    JPI_TRY(jpi_queue_state(queue, state.bytes, plan->state_launches, &state.memory));
    if (!plan->has_stand_ins)
        return JP_OK;
    plan->state = arena_in(state);
    plan->scratch = arena_in(scratch);
    return jpi_make_plan(plan, primitive, args);
}

static jp_status run_step(jp_queue *queue, const jpi_step *step, const jpi_kernel *kernel) {
    jpi_device *device = queue->context->device;
    if (step->kind == JPI_STEP_ZERO)
        return device->backend->zero(device, queue->stream, step->what, step->bytes);
    if (!step->launch.grid[0])
        return JP_OK;
    _Alignas(16) unsigned char args[JPI_MAX_ARGS_BYTES];
    void *parameters[2];
    jpi_launch launch = jpi_launch_of(queue->plan, step, parameters, args);
    jpi_log_trace(&queue->context->logger, "kernel",
                  step->declaration ? step->declaration->name
                                    : ((const jp_launch_args *)step->what)->entry);
    return device->backend->launch(device, queue->stream, jpi_kernel_function(kernel), &launch);
}

static jp_status record(const jpi_plan *plan, const void *args) {
    uint64_t kernels = 1;
    for (const jpi_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind != JPI_STEP_ZERO)
            kernels = kernels * 31 + jpi_identity_of(step).low;
    return jpi_record_call(plan->context->recorder, args, kernels);
}

static jp_status run(jp_queue *queue, const jpi_primitive *primitive, const void *args,
                     bool launches) {
    jpi_plan *plan = queue->plan;
    jpi_buffer none = {0},
               scratch = queue->lent_scratch.memory ? queue->lent_scratch : queue->scratch;
    plan->bad_data_slot = queue->capturing ? JPI_SHARED_SLOT : queue->bad_data_slot;
    plan->state = arena_in(queue->capturing ? none : queue->state);
    plan->scratch = arena_in(queue->capturing ? none : scratch);
    JPI_TRY(jpi_make_plan(plan, primitive, args));

    fetched found;
    uint32_t steps = plan->step_count, compiles = 0;
    found.plan = plan;
    memset(found.kernels, 0, steps * sizeof(jpi_kernel *));
    jp_status status = jpi_run_fetch_job(queue->context, fetch_steps, &found, &compiles);
    if (!queue->capturing)
        jpi_jit_trim(queue->context->jit);
    if (status == JP_OK && queue->context->recorder)
        status = record(plan, args);
    if (status == JP_OK)
        status = find_memory(queue, primitive, args);
    for (uint32_t k = 0; k < steps; k++) {
        if (status == JP_OK && launches)
            status = run_step(queue, &plan->steps[k], found.kernels[k]);
        if (found.kernels[k])
            jpi_jit_release(found.kernels[k], status == JP_OK && queue->capturing);
    }
    return status;
}

jp_status jpi_run(jp_queue *queue, const jpi_primitive *primitive, const void *args) {
    if (jpi_comm_of(primitive, args))
        return jpi_run_across(queue, primitive, args);
    if (!queue)
        return jpi_fail(JP_ERROR_NULL, "%s: queue is NULL", primitive->name);
    JPI_TRY(jpi_queue_enter(queue, primitive->name));
    jp_status status = run(queue, primitive, args, true);
    jpi_queue_leave(queue);
    return jpi_name_failure(primitive, status);
}

jp_status jpi_dry_run(jp_queue *queue, const void *args) {
    const jpi_primitive *primitive = jpi_find_primitive(jpi_kind_of(args));
    JPI_TRY(jpi_queue_enter(queue, primitive->name));
    jp_status status = run(queue, primitive, args, false);
    jpi_queue_leave(queue);
    return status;
}
