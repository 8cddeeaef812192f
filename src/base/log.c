#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void jpi_log(const jpi_logger *logger, int32_t level, const char *format, ...) {
    if (!logger->callback && !logger->to_stderr)
        return;
    char message[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (logger->callback)
        logger->callback(logger->user, level, message);
    if (logger->to_stderr)
        fprintf(stderr, "jitprim: %s%s\n", level == JP_LOG_WARNING ? "warning: " : "", message);
}
