/* JITPRIM_RECORD: appends each new kind of call to a file, from which `jitprim cache build` compiles. */
#ifndef JPI_RECORDER_H
#define JPI_RECORDER_H

#include "base/error.h"

#include <jitprim/context.h>

typedef struct jpi_recorder jpi_recorder;

/* What `options` points to outlives the recorder. Close it also after a failure. */
jp_status jpi_recorder_open(const char *path, const jp_context_options *options,
                            jpi_recorder **recorder);

/* NULL is ignored. */
void jpi_recorder_close(jpi_recorder *recorder);

/* Any thread may record a call that has passed its checks. It gets no line if an earlier one differed
 * only in its sizes and had the same `kernels`, which is a hash; with 0 the sizes must be the same too. */
jp_status jpi_record_call(jpi_recorder *recorder, const void *args, uint64_t kernels);

#endif
