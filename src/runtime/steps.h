/* The inside of a plan, which only the runtime looks at, but for `context` and `call`. */
#ifndef JPI_STEPS_H
#define JPI_STEPS_H

#include "jit/spec.h"
#include "runtime/context.h"
#include "runtime/sweep.h"

#include <jitprim/device/common/declare.h>

enum { JPI_MAX_OPERANDS = 128, JPI_MAX_ACCESSES = 256, JPI_MAX_STEPS = 128 };

typedef struct jpi_operand {
    jpi_field field;
    const void *data;           /* as in its view */
    const unsigned char *bytes; /* of its member of Args */
    uint32_t size;
    bool is_overwritten; /* it, or one of its columns, is also an output; see jpi_check_overlaps */
} jpi_operand;

/* Device memory that an operand reads or writes. */
typedef struct jpi_access {
    jpi_span span;
    jpi_operand *of;
    unsigned flags;
    bool is_table; /* so the span is only its start */
    bool is_out_column;
} jpi_access;

typedef struct jpi_step {
    enum { JPI_STEP_LAUNCH, JPI_STEP_OWN_LAUNCH, JPI_STEP_ZERO } kind;
    const jpi_declaration *declaration;
    void *what; /* the kernel's struct, the args of jp_launch, or the memory to zero */
    uint64_t bytes;
    jpi_launch launch;
    bool aligned;
} jpi_step;

/* Working memory, as far as the queue has it. What lies past `capacity` gets stand-in addresses. */
typedef struct jpi_arena {
    void *memory;
    uint64_t capacity, needed;
} jpi_arena;

/* Past any address, and far enough from the end that no size wraps round. */
#define JPI_STAND_IN_SCRATCH (UINT64_C(1) << 62)
#define JPI_STAND_IN_STATE (UINT64_C(1) << 61)

/* What is known of the call being planned. A nested call has its own. */
typedef struct jpi_call {
    bool aligned;  /* every wide array and column so far starts at a multiple of 16 bytes */
    bool in_place; /* jpi_check_overlaps found an output that is an input */
    bool is_nested;
    uint32_t first_operand, first_access;
    uint64_t scratch_taken;
} jpi_call;

typedef struct jpi_plan {
    jp_context *context;
    jpi_call call;
    jpi_sweep *sweep; /* in jp_prepare, where no data pointer is looked at */
    uint32_t bad_data_slot;
    jpi_ref bad_data;

    jpi_arena scratch, state;
    uint32_t state_launches;
    bool has_stand_ins;

    uint32_t operand_count, access_count, step_count, value_bytes, kept_bytes;
    jpi_operand operands[JPI_MAX_OPERANDS];
    jpi_access accesses[JPI_MAX_ACCESSES];
    jpi_step steps[JPI_MAX_STEPS];
    _Alignas(16) unsigned char values[JP_MAX_VALUE_BYTES];
    _Alignas(16) unsigned char kept[64 << 10]; /* copies of args and of the kernels' structs */
} jpi_plan;

/* Whether an address is one that the call will have: jp_prepare knows only those of scratch. */
static inline bool jpi_is_known(const jpi_plan *plan, const void *address) {
    return !plan->sweep || (uintptr_t)address >= JPI_STAND_IN_SCRATCH;
}

struct jpi_primitive;

/* An empty plan with no working memory, for free(); NULL if memory has run out. */
jpi_plan *jpi_plan_create(jp_context *context);

/* Makes the plan of a call anew. It keeps its sweep, its bad_data_slot and its arenas' memory. */
jp_status jpi_make_plan(jpi_plan *plan, const struct jpi_primitive *primitive, const void *args);

/* Room that lasts as long as the plan; NULL, with the error set, if there is none. */
void *jpi_keep(jpi_plan *plan, size_t bytes);
jp_status jpi_add_step(jpi_plan *plan, const jpi_step *step);

/* What a launch is specialised for: as a hash, which is quick, and in full for a build. */
jpi_key jpi_identity_of(const jpi_step *step);
void jpi_specialise(const jpi_plan *plan, const jpi_step *step, jpi_spec *spec);

enum { JPI_MAX_ARGS_BYTES = JP_MAX_VALUE_BYTES + 8 * JPI_MAX_FIELDS };

/* The step's launch. `parameters` has room for two, and `args` for JPI_MAX_ARGS_BYTES. */
jpi_launch jpi_launch_of(const jpi_plan *plan, const jpi_step *step, void **parameters,
                         unsigned char *args);

#endif
