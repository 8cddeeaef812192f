/* A dry run whose missing kernels are built side by side.
 *
 * A thread that has a kernel to build first starts an understudy, which goes through the same dry
 * run and passes over the kernels that others are building. So nothing of a call is ever shared
 * between threads, and a warm call starts none. */
#ifndef JPI_REHEARSAL_H
#define JPI_REHEARSAL_H

#include "runtime/call.h"

typedef struct jpi_script {
    jp_status (*dry_run)(jpi_call *call, const struct jpi_script *script);
    const struct jpi_primitive *primitive;
    const void *args;
} jpi_script;

/* All threads have ended when it returns. */
jp_status jpi_rehearse(jpi_call *call, const jpi_script *script);

/* Told of each kernel that the thread's dry run asks for, before any build. */
void jpi_rehearsal_meets(jpi_rehearsal *part, jpi_claim claim);

#endif
