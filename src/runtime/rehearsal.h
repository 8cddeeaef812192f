/* A dry run whose missing kernels are built side by side.
 *
 * A thread that has a kernel to compile first starts an understudy, which goes through the same dry
 * run and passes over the kernels that others are building. So nothing of a call is ever shared
 * between threads, and a call whose kernels are cached starts none. */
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

/* The thread is about to compile. */
void jpi_start_understudy(void *rehearsal);

/* Another thread is building the kernel that this one asked for. */
jp_status jpi_pass_over(jpi_rehearsal *part);

#endif
