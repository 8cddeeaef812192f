/* jp_prepare: the kernels and the scratch of the plans of a call and of all smaller ones. */
#include "runtime/prepare.h"

#include "base/versioned.h"
#include "runtime/fetch.h"
#include "runtime/primitive.h"

#include <stdlib.h>

typedef struct preparation {
    jp_context *context;
    const jpi_primitive *primitive;
    const void *args;
    int64_t max_items;
    uint64_t scratch_bytes;
} preparation;

static jp_status check_preconditions(const jpi_plan *plan, const jpi_step *step,
                                     const jpi_kernel *kernel) {
    jpi_device *device = plan->context->device;
    if (!device->backend->check)
        return JP_OK;
    _Alignas(16) unsigned char args[JPI_MAX_ARGS_BYTES];
    void *parameters[2];
    jpi_launch launch = jpi_launch_of(plan, step, parameters, args);
    return device->backend->check(device, jpi_kernel_function(kernel), &launch);
}

static jp_status fetch_steps(jpi_fetcher *fetcher, const jpi_plan *plan) {
    for (const jpi_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        jpi_kernel *kernel = NULL;
        if (step->kind != JPI_STEP_ZERO)
            JPI_TRY(jpi_fetch(fetcher, plan, step, step->kind == JPI_STEP_OWN_LAUNCH, &kernel));
        if (!kernel)
            continue;
        jp_status status = jpi_is_caller(fetcher) ? check_preconditions(plan, step, kernel) : JP_OK;
        jpi_jit_release(kernel, false);
        JPI_TRY(status);
    }
    return JP_OK;
}

/* Another call that would be refused, such as one with no bins, needs nothing. */
static jp_status sweep_plans(jpi_fetcher *fetcher, preparation *wanted, jpi_plan *plan) {
    do {
        jp_status status = jpi_make_plan(plan, wanted->primitive, wanted->args);
        if (status != JP_OK && plan->sweep->is_lowered)
            continue;
        JPI_TRY(status);
        JPI_TRY(fetch_steps(fetcher, plan));
        if (jpi_is_caller(fetcher) && plan->scratch.needed > wanted->scratch_bytes)
            wanted->scratch_bytes = plan->scratch.needed;
    } while (jpi_sweep_next(plan->sweep));
    return JP_OK;
}

static jp_status prepare(jpi_fetcher *fetcher, void *argument) {
    preparation *wanted = argument;
    jpi_sweep sweep = {.max_items = wanted->max_items};
    jpi_plan *plan = jpi_plan_create(wanted->context);
    if (!plan)
        return jpi_no_memory();
    plan->sweep = &sweep;
    jp_status status = sweep_plans(fetcher, wanted, plan);
    free(plan);
    return status;
}

jp_status jp_prepare(jp_context *context, const void *args, jp_prepare_info *info) {
    return jpi_prepare_up_to(context, args, 0, info);
}

jp_status jpi_prepare_up_to(jp_context *context, const void *args, int64_t max_items,
                            jp_prepare_info *info) {
    if (!context || !args)
        return jpi_fail(JP_ERROR_NULL, "jp_prepare: %s is NULL", context ? "args" : "context");
    preparation wanted = {context, jpi_find_primitive(jpi_kind_of(args)), args, max_items};
    if (!wanted.primitive)
        return jpi_fail(jpi_kind_of(args) ? JP_ERROR_TOO_NEW : JP_ERROR_INVALID,
                        "jp_prepare: args.kind is %u, which is no primitive of jitprim %s",
                        jpi_kind_of(args), jp_version());
    if (jpi_comm_of(wanted.primitive, args))
        return jpi_prepare_across(context, wanted.primitive, args, info);
    void *previous;
    JPI_TRY(jpi_context_enter(context, &previous));
    jp_prepare_info found = {.compiles = 0};
    jp_status status = jpi_run_fetch_job(context, prepare, &wanted, &found.compiles);
    if (!context->device->backend->is_capturing) /* else some stream may be, and a call will trim */
        jpi_jit_trim(context->jit);
    jpi_context_leave(context, previous);
    if (status == JP_OK && context->recorder)
        status = jpi_record_call(context->recorder, args, 0);
    if (status || !info)
        return jpi_name_failure(wanted.primitive, status);
    found.scratch_bytes = wanted.scratch_bytes;
    return jpi_write_versioned(info, &found, sizeof found, "info");
}
