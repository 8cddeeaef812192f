/* From a compiler's log to a status, and a message in the user's own terms. */
#ifndef JPI_DIAGNOSTICS_H
#define JPI_DIAGNOSTICS_H

#include "jit/text.h"

/* A static_assert whose message starts with one of these fails the call with JP_ERROR_LAYOUT,
 * JP_ERROR_TYPE or JP_ERROR_INVALID, and the rest of the message. */
#define JPI_LAYOUT_MARK "jitprim layout: "
#define JPI_TYPE_MARK "jitprim type: "
#define JPI_INVALID_MARK "jitprim invalid: "

/* An #error with this and a number stands for that one of a list of refusals. */
#define JPI_REFUSAL_MARK "jitprim_refusal_"

/* The number of the refusal that is the first error of the log, or -1. */
long jpi_first_refusal(const char *log);

/* Sets the message for the failed compile that wrote `log`, and gives its status. */
jp_status jpi_explain(const char *log, const jpi_origin *origins, size_t origin_count);

#endif
