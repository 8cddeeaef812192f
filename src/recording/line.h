/* One call as a line of a JITPRIM_RECORD file. docs/cache.md has the format. */
#ifndef JPI_RECORDING_LINE_H
#define JPI_RECORDING_LINE_H

#include "recording/json.h"

/* From malloc, with no line end. `args` has passed its primitive's checks. Without `options` it is
 * only the call's form, which calls that differ in their sizes share. */
jp_status jpi_write_line(const jp_context_options *options, const void *args, char **line);

typedef struct jpi_recorded_call {
    const char *name;           /* "jp_reduce" */
    jp_context_options options; /* only those that kernels depend on */
    void *args;
    cJSON *json;
    jpi_list owned;
} jpi_recorded_call;

/* Free the call also after a failure. */
jp_status jpi_read_line(const char *line, jpi_recorded_call *call);
void jpi_free_recorded_call(jpi_recorded_call *call);

#endif
