/* The layouts of tensors, in the fewest dimensions that give the same addresses. */
#ifndef JPI_LAYOUT_H
#define JPI_LAYOUT_H

#include "base/types.h"

#include <jitprim/layout.h>

/* More than any address space, and small enough that sums of sizes cannot overflow. */
#define JPI_MAX_SPAN_BYTES (INT64_C(1) << 56)

typedef struct jpi_dimension {
    int64_t extent, stride;
} jpi_dimension;

/* There is at least one, and the first varies fastest. */
typedef struct jpi_dimensions {
    int rank;
    jpi_dimension of[JP_MAX_RANK];
} jpi_dimensions;

/* Refuses a layout of items of `type` that is malformed, or has fewer than `count` of them. The
 * message starts with "layout". */
jp_status jpi_check_layout(const jp_layout *layout, const jp_type *type, int64_t count);

/* Drops the dimensions of one item from a checked layout, and joins each that runs on into the next. */
jpi_dimensions jpi_collapse(const jp_layout *layout, const jp_type *type);

/* What a kernel is specialised for; see Tensor in kernels_src/device/common/tensor.cuh. */
typedef struct jpi_tensor_form {
    uint8_t rank; /* 0 where the items are consecutive */
    uint8_t run;
    bool is_dense;
} jpi_tensor_form;

/* `layout` is checked, or NULL. */
jpi_tensor_form jpi_tensor_form_of(const jp_layout *layout, const jp_type *type);

#endif
