#include "base/layout.h"

#include "base/error.h"

#include <inttypes.h>

enum { VECTOR_BYTES = 16 };

static jp_status check_dimension(const jp_layout *layout, const jp_type *type, uint32_t k) {
    int64_t extent = layout->extent[k], stride = layout->strides[k], reach;
    if (k >= layout->rank && extent)
        return jpi_fail(JP_ERROR_INVALID, "layout.extent[%u] is set, but its rank is %u", k,
                        layout->rank);
    if (extent < 0)
        return jpi_fail(JP_ERROR_COUNT, "layout.extent[%u] is %" PRId64 "; it must not be negative",
                        k, extent);
    if (extent < 2)
        return JP_OK;
    if ((uint64_t)stride & (type->alignment - 1))
        return jpi_fail(JP_ERROR_MISALIGNED,
                        "layout.strides[%u] is %" PRId64 ", not aligned to the %d bytes of %s", k,
                        stride, (int)type->alignment, type->name);
    if (__builtin_mul_overflow(extent, stride, &reach) || reach > JPI_MAX_SPAN_BYTES ||
        reach < -JPI_MAX_SPAN_BYTES)
        return jpi_fail(JP_ERROR_COUNT,
                        "layout.strides[%u] is %" PRId64 ", which leads past any memory", k,
                        stride);
    return JP_OK;
}

jp_status jpi_check_layout(const jp_layout *layout, const jp_type *type, int64_t count) {
    if (!layout)
        return jpi_fail(JP_ERROR_MISSING, "layout is missing");
    if (layout->reserved)
        return jpi_fail(JP_ERROR_TOO_NEW, "layout sets a reserved word");
    if (layout->rank < 1 || layout->rank > JP_MAX_RANK)
        return jpi_fail(layout->rank ? JP_ERROR_LIMIT : JP_ERROR_MISSING,
                        "layout.rank is %u; it must be from 1 to %d", layout->rank, JP_MAX_RANK);
    int64_t items = 1;
    for (uint32_t k = 0; k < JP_MAX_RANK; k++) {
        JPI_TRY(check_dimension(layout, type, k));
        if (k < layout->rank && __builtin_mul_overflow(items, layout->extent[k], &items))
            return jpi_fail(JP_ERROR_COUNT, "layout.extent has a product past 2^63");
    }
    if (items < count)
        return jpi_fail(JP_ERROR_COUNT, "layout has %" PRId64 " items, but the call needs %" PRId64,
                        items, count);
    return JP_OK;
}

jpi_dimensions jpi_collapse(const jp_layout *layout, const jp_type *type) {
    const jpi_dimensions single = {1, {{1, (int64_t)type->size}}};
    jpi_dimensions joined = {0};
    for (uint32_t k = 0; k < layout->rank; k++)
        if (layout->extent[k] == 0)
            return single;
    for (int k = (int)layout->rank - 1; k >= 0; k--) {
        jpi_dimension next = {layout->extent[k], layout->strides[k]};
        jpi_dimension *last = joined.rank ? &joined.of[joined.rank - 1] : NULL;
        if (next.extent == 1)
            continue;
        if (last && next.stride == (__int128)last->extent * last->stride)
            last->extent *= next.extent;
        else
            joined.of[joined.rank++] = next;
    }
    return joined.rank ? joined : single;
}

jpi_tensor_form jpi_tensor_form_of(const jp_layout *layout, const jp_type *type) {
    if (!layout)
        return (jpi_tensor_form){0};
    jpi_dimensions dimensions = jpi_collapse(layout, type);
    int64_t size = (int64_t)type->size, chunk = size & -size;
    bool is_dense = dimensions.of[0].stride == size;
    if (dimensions.rank == 1)
        return (jpi_tensor_form){.rank = !is_dense, .run = is_dense ? 0 : VECTOR_BYTES};
    /* The run is the lowest bit that is set in any number that it must divide. */
    int64_t bits = dimensions.of[0].extent | (chunk < VECTOR_BYTES ? VECTOR_BYTES / chunk : 1);
    for (int k = 1; is_dense && k < dimensions.rank; k++) {
        is_dense = dimensions.of[k].stride % (chunk < VECTOR_BYTES ? chunk : VECTOR_BYTES) == 0;
        bits |= chunk < VECTOR_BYTES ? dimensions.of[k].stride / chunk : 0;
    }
    return (jpi_tensor_form){(uint8_t)dimensions.rank, (uint8_t)(bits & -bits), is_dense};
}
