#include "base/error.h"

#include "config.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Fixed in size, so that running out of memory can be reported too. */
static _Thread_local char last_error[4096];

void jpi_set_error(const char *format, ...) {
    char message[sizeof last_error];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *jp_last_error(void) {
    return last_error;
}

const char *jp_status_name(jp_status status) {
#define NAME(constant) [constant] = #constant
    static const char *const names[] = {
        NAME(JP_OK),
        NAME(JP_ERROR_INVALID),
        NAME(JP_ERROR_NULL),
        NAME(JP_ERROR_MISALIGNED),
        NAME(JP_ERROR_COUNT),
        NAME(JP_ERROR_MISSING),
        NAME(JP_ERROR_TYPE),
        NAME(JP_ERROR_LAYOUT),
        NAME(JP_ERROR_OVERLAP),
        NAME(JP_ERROR_LIMIT),
        NAME(JP_ERROR_COMPILE),
        NAME(JP_ERROR_TOO_NEW),
        NAME(JP_ERROR_OUT_OF_MEMORY),
        NAME(JP_ERROR_SCRATCH),
        NAME(JP_ERROR_NO_DRIVER),
        NAME(JP_ERROR_NO_DEVICE),
        NAME(JP_ERROR_NO_COMPILER),
        NAME(JP_ERROR_DEVICE),
        NAME(JP_ERROR_UNSUPPORTED),
        NAME(JP_ERROR_FORKED),
        NAME(JP_ERROR_DATA),
        NAME(JP_ERROR_COMM),
    };
#undef NAME
    return status >= 0 && (size_t)status < JPI_LENGTH(names) ? names[status] : "unknown status";
}

const char *jp_version(void) {
    return JPI_VERSION;
}
