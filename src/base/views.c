#include "base/views.h"

#include "base/tensor_overlap.h"

#include <inttypes.h>

jp_status jpi_check_view(const char *field, const jp_view *view) {
    if (view->kind > JP_VIEW_TENSOR || view->reserved)
        return jpi_fail(JP_ERROR_TOO_NEW, "%s has an unknown kind, or sets a reserved word", field);
    if (view->kind == JP_VIEW_NONE)
        return jpi_fail(JP_ERROR_INVALID, "%s is filled in, but its kind is zero", field);
    if (view->layout && view->kind != JP_VIEW_TENSOR)
        return jpi_fail(JP_ERROR_INVALID, "%s has a layout, but its kind is not JP_VIEW_TENSOR",
                        field);
    return jpi_check_type(field, view->type);
}

jp_status jpi_lay_out(jpi_span *span, const jp_layout *layout, int64_t least) {
    jp_status status = jpi_check_layout(layout, span->type, least);
    if (status)
        return jpi_fail(status, JPI_SPAN_FORMAT ": %s", JPI_SPAN_NAME(span), jp_last_error());
    jpi_dimensions dimensions = jpi_collapse(layout, span->type);
    span->stride = dimensions.of[0].stride;
    span->layout = dimensions.rank > 1 ? layout : NULL;
    return JP_OK;
}

jp_status jpi_check_writable(const jpi_span *span) {
    int64_t size = (int64_t)span->type->size;
    if (span->count > 1 && span->stride < size && span->stride > -size)
        return jpi_fail(JP_ERROR_OVERLAP,
                        JPI_SPAN_FORMAT ": its items of %" PRId64
                                        " bytes overlap at a stride of %" PRId64,
                        JPI_SPAN_NAME(span), size, span->stride);
    if (span->layout && span->count > 1 && jpi_overlaps_itself(span))
        return jpi_fail(JP_ERROR_OVERLAP,
                        JPI_SPAN_FORMAT " overlaps itself: its strides give two items one place",
                        JPI_SPAN_NAME(span));
    return JP_OK;
}

jp_status jpi_check_span(const jpi_span *span) {
    const jp_type *type = span->type;
    if (!span->data && span->count)
        return jpi_fail(JP_ERROR_NULL, JPI_SPAN_FORMAT ": the data pointer is NULL",
                        JPI_SPAN_NAME(span));
    if ((uintptr_t)span->data & (type->alignment - 1))
        return jpi_fail(JP_ERROR_MISALIGNED,
                        JPI_SPAN_FORMAT ": the address %p is not aligned to the %d bytes of %s",
                        JPI_SPAN_NAME(span), span->data, (int)type->alignment, type->name);
    if ((uint64_t)span->stride & (type->alignment - 1))
        return jpi_fail(JP_ERROR_MISALIGNED,
                        "%s: the stride %" PRId64 " is not aligned to the %d bytes of %s",
                        span->field, span->stride, (int)type->alignment, type->name);
    int64_t bytes;
    if (span->count > 1 && !span->layout &&
        (__builtin_mul_overflow(span->count, span->stride, &bytes) || bytes > JPI_MAX_SPAN_BYTES ||
         bytes < -JPI_MAX_SPAN_BYTES))
        return jpi_fail(JP_ERROR_COUNT,
                        JPI_SPAN_FORMAT ": no memory holds %" PRId64 " items %" PRId64
                                        " bytes apart",
                        JPI_SPAN_NAME(span), span->count, span->stride);
    return JP_OK;
}

/* The same items in rising order of address, with adjoining ones merged into one. */
typedef struct comb {
    uintptr_t first, end;
    uint64_t step, tooth;
} comb;

static comb comb_of(const jpi_span *span) {
    int64_t stride = span->count > 1 ? span->stride : 0;
    uint64_t step = (uint64_t)(stride < 0 ? -stride : stride);
    uint64_t reach = step * (uint64_t)(span->count - 1);
    uintptr_t first = (uintptr_t)span->data - (stride < 0 ? reach : 0);
    uint64_t size = span->type->size;
    if (step <= size)
        return (comb){first, first + reach + size, 0, reach + size};
    return (comb){first, first + reach + size, step, size};
}

/* Whether the first tooth of `later` meets any tooth of `earlier`, within whose reach it starts. */
static bool first_tooth_meets(comb earlier, comb later) {
    if (!earlier.step)
        return true;
    uint64_t offset = (later.first - earlier.first) % earlier.step;
    return offset < earlier.tooth || offset + later.tooth > earlier.step;
}

bool jpi_spans_overlap(const jpi_span *a, const jpi_span *b) {
    if (!a->count || !b->count)
        return false;
    if (a->layout || b->layout)
        return jpi_tensors_overlap(a, b);
    comb x = comb_of(a), y = comb_of(b);
    if (x.end <= y.first || y.end <= x.first)
        return false;
    return x.first <= y.first ? first_tooth_meets(x, y) : first_tooth_meets(y, x);
}

bool jpi_spans_coincide(const jpi_span *a, const jpi_span *b) {
    if (a->data != b->data || a->type->size != b->type->size)
        return false;
    if (a->count <= 1 && b->count <= 1)
        return true;
    if (a->layout || b->layout)
        return a->layout && b->layout && jpi_tensors_coincide(a, b);
    return a->stride == b->stride;
}
