/* Messages that are not failures: to the application's callback, and to stderr on request. */
#ifndef JPI_LOG_H
#define JPI_LOG_H

#include "base/error.h"

#include <jitprim/context.h>
#include <stdbool.h>

typedef struct jpi_logger {
    void (*callback)(void *user, int32_t level, const char *message);
    void *user;
    bool to_stderr;
} jpi_logger;

JPI_PRINTF(3) void jpi_log(const jpi_logger *logger, int32_t level, const char *format, ...);

#endif
