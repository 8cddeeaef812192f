/* Checks on views, and on the stretches of device memory that they stand for. */
#ifndef JPI_VIEWS_H
#define JPI_VIEWS_H

#include "base/code.h"
#include "base/layout.h"

#include <jitprim/views.h>

/* Checks all but the data pointer and the code of a view that is not left zero. */
jp_status jpi_check_view(const char *field, const jp_view *view);

/* `count` items of device memory, `stride` bytes apart or as `layout` says. */
typedef struct jpi_span {
    const char *field;
    const char *binding; /* NULL for the view's own items */
    const jp_type *type;
    const void *data;
    int64_t stride;
    int64_t count;
    const jp_layout *layout; /* checked, and of several dimensions even when collapsed; or NULL */
} jpi_span;

/* Checks `layout` for at least `least` items, and gives the span its stride or that layout. */
jp_status jpi_lay_out(jpi_span *span, const jp_layout *layout, int64_t least);

/* Refuses a span in which two items share a byte. */
jp_status jpi_check_writable(const jpi_span *span);

/* Refuses a span that is null, misaligned or larger than any memory. */
jp_status jpi_check_span(const jpi_span *span);

/* Whether two checked spans are certain to share a byte. */
bool jpi_spans_overlap(const jpi_span *a, const jpi_span *b);

/* Whether item i of one is item i of the other. */
bool jpi_spans_coincide(const jpi_span *a, const jpi_span *b);

/* For messages: JPI_SPAN_FORMAT prints "in" or "in: binding x". */
#define JPI_SPAN_FORMAT "%s%s%s"
#define JPI_SPAN_NAME(span)                                                                        \
    (span)->field, (span)->binding ? ": binding " : "", (span)->binding ? (span)->binding : ""

#endif
