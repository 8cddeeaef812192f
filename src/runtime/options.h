/* A context's options, checked, and completed from the environment. */
#ifndef JPI_OPTIONS_H
#define JPI_OPTIONS_H

#include <jitprim/context.h>
#include <limits.h>
#include <stdbool.h>

/* `options` points into this struct, so it is never copied. */
typedef struct jpi_options {
    jp_context_options options; /* `backend` is never the default, and no string is empty */
    bool log_to_stderr;
    char target[64];
    char nvrtc[PATH_MAX];
    char trace[PATH_MAX];
    char record[PATH_MAX];
    uint32_t max_shared_bytes; /* as in jpi_device_options */
} jpi_options;

/* `options` may be NULL. */
jp_status jpi_read_options(const jp_context_options *options, jpi_options *settings);

#endif
