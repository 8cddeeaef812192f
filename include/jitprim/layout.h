/* Layouts: where the items of an array of several dimensions lie. Views and columns take one. */
#ifndef JITPRIM_LAYOUT_H
#define JITPRIM_LAYOUT_H

#include "base.h"

enum { JP_MAX_RANK = 8 };

/* Positions count through `extent`, the last coordinate varying fastest, and the item at
 * coordinates (i0, i1, ...) is i0 * strides[0] + i1 * strides[1] + ... bytes from the data pointer.
 * So a layout can slice, permute, flip and broadcast. No two items of an output may overlap.
 *
 * Dimensions that run on into each other are joined, and items that turn out consecutive cost no
 * more than a plain array. jp_prepare covers the layout as it is given. */
typedef struct jp_layout {
    uint32_t rank; /* from 1 to JP_MAX_RANK */
    uint32_t reserved;
    int64_t extent[JP_MAX_RANK];  /* their product is at least the count; 0 past the rank */
    int64_t strides[JP_MAX_RANK]; /* in bytes; negative or 0 too */
} jp_layout;

/* Gives a `const jp_layout *`. For one row of floats that stands for all rows of a matrix:
 *
 *     JP_LAYOUT(.rank = 2, .extent = {rows, columns}, .strides = {0, 4})
 */
#define JP_LAYOUT(...) JP_NEW_(jp_layout, __VA_ARGS__)

#endif
