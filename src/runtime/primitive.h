/* What makes a function that plans a call into a public primitive. */
#ifndef JPI_PRIMITIVE_H
#define JPI_PRIMITIVE_H

#include "runtime/plan.h"

#include <jitprim/comm.h>
#include <jitprim/queue.h>

typedef struct jpi_primitive {
    const char *name; /* "jp_reduce" */
    uint32_t kind, args_bytes;
    jp_status (*plan)(jpi_plan *plan, void *args);
} jpi_primitive;

/* Defines jp_NAME from `static jp_status function(jpi_plan *, jp_NAME_args *)`, which gets a copy of
 * the args. It lists it for jp_prepare and jpi_nest_plan, in a section that the linker gathers. */
#define JPI_PRIMITIVE(name, function)                                                              \
    static jp_status name##_untyped(jpi_plan *plan, void *args) {                                  \
        return function(plan, args);                                                               \
    }                                                                                              \
    static const jpi_primitive name##_primitive = {"jp_" #name, JP_KIND_##name,                    \
                                                   sizeof(jp_##name##_args), name##_untyped};      \
    jp_status jp_##name(jp_queue *queue, const jp_##name##_args *args) {                           \
        return jpi_run(queue, &name##_primitive, args);                                            \
    }                                                                                              \
    static const jpi_primitive *const name##_entry                                                 \
        __attribute__((used, section("jpi_primitives"))) = &name##_primitive

/* Plans the call, fetches its kernels, and only then launches any. */
jp_status jpi_run(jp_queue *queue, const jpi_primitive *primitive, const void *args);

/* Does all of that but launch, so that the same call cannot then be refused. */
jp_status jpi_dry_run(jp_queue *queue, const void *args);

/* A call whose args have a `comm` gets no plan. primitives/comm/ defines these, and makes ordinary
 * calls in its place. */
const jp_comm *jpi_comm_of(const jpi_primitive *primitive, const void *args);
jp_status jpi_run_across(jp_queue *queue, const jpi_primitive *primitive, const void *args);
jp_status jpi_prepare_across(jp_context *context, const jpi_primitive *primitive, const void *args,
                             jp_prepare_info *info);

/* NULL if there is none of that kind. */
const jpi_primitive *jpi_find_primitive(uint64_t kind);

/* The kind that any args struct has after its size. */
uint32_t jpi_kind_of(const void *args);

/* Puts the primitive's name before the message, unless that starts with the user's own line. */
jp_status jpi_name_failure(const jpi_primitive *primitive, jp_status status);

#endif
