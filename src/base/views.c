#include "base/views.h"

#include "base/versioned.h"

#include <inttypes.h>

/* More than any address space, and small enough that sums of sizes cannot overflow. */
#define MAX_SPAN_BYTES (INT64_C(1) << 56)

jp_status jpi_check_view(const char *field, const jp_view *view) {
    if (view->kind > JP_VIEW_COMPUTED || !jpi_all_zero(view->reserved, sizeof view->reserved))
        return jpi_fail(JP_ERROR_TOO_NEW, "%s has an unknown kind, or sets a reserved word", field);
    if (view->kind == JP_VIEW_NONE)
        return jpi_fail(JP_ERROR_INVALID, "%s is filled in, but its kind is zero", field);
    return jpi_check_type(field, view->type);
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
    if (span->count > 1 && (__builtin_mul_overflow(span->count, span->stride, &bytes) ||
                            bytes > MAX_SPAN_BYTES || bytes < -MAX_SPAN_BYTES))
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
    comb x = comb_of(a), y = comb_of(b);
    if (x.end <= y.first || y.end <= x.first)
        return false;
    return x.first <= y.first ? first_tooth_meets(x, y) : first_tooth_meets(y, x);
}

bool jpi_spans_coincide(const jpi_span *a, const jpi_span *b) {
    return a->data == b->data && a->type->size == b->type->size &&
           (a->stride == b->stride || (a->count <= 1 && b->count <= 1));
}
