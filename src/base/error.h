/* Failures: a status for the program and a message, kept per thread, for the person. */
#ifndef JPI_ERROR_H
#define JPI_ERROR_H

#include <jitprim/base.h>

#define JPI_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define JPI_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Returns from the calling function if `call` fails. */
#define JPI_TRY(call)                                                                              \
    do {                                                                                           \
        jp_status tried = (call);                                                                  \
        if (tried != JP_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* Sets this thread's message and gives `status`. The arguments may include jp_last_error(). */
#define jpi_fail(status, ...) (jpi_set_error(__VA_ARGS__), (jp_status)(status))
#define jpi_no_memory() jpi_fail(JP_ERROR_OUT_OF_MEMORY, "out of host memory")

JPI_PRINTF(1) void jpi_set_error(const char *format, ...);

#endif
