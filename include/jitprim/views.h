/* Views: where items come from, and where they go.
 *
 * Values convert between a view's type and the type that a primitive works in as they do in C. An
 * input may be evaluated more than once, but never at or past the count. An output runs once for
 * each final item, and is never used as workspace unless it is a plain array. An output left zero
 * is not wanted and not computed.
 *
 * Views also carry single values, such as an initial value or a result: that is their item 0.
 *
 *     counting   JP_COMPUTED(JP_I64, JP_CODE("i"))
 *     zip        JP_COMPUTED(JP_F32, JP_CODE("x * y", JP_COLUMN("x", ...), JP_COLUMN("y", ...)))
 *     gather     JP_COMPUTED(JP_F32, JP_CODE("x[k]", JP_TABLE("x", ...), JP_COLUMN("k", ...)))
 *     scatter    JP_COMPUTED(JP_F32, JP_CODE("y[k] = v", JP_TABLE("y", ...), JP_COLUMN("k", ...)))
 *     unzip      JP_COMPUTED(pair, JP_CODE("y = v.y; z = v.z", JP_OUT_COLUMN("y", ...), ...))
 *     reversed   JP_STRIDED(d_x + n - 1, -4)
 *     sliced     JP_TENSOR(JP_LAYOUT(.rank = 2, .extent = {rows, 3}, .strides = {pitch, 4}), d_m)
 */
#ifndef JITPRIM_VIEWS_H
#define JITPRIM_VIEWS_H

#include "code.h"

enum {
    JP_VIEW_NONE = 0,
    JP_VIEW_ARRAY = 1,    /* consecutive items at `data`, in device memory */
    JP_VIEW_STRIDED = 2,  /* item i is `stride` * i bytes from `data`; the stride may be negative */
    JP_VIEW_VALUE = 3,    /* every item is the host value at `data`, read during the call */
    JP_VIEW_COMPUTED = 4, /* as an input `code` gives item i; as an output it gets i and v */
    JP_VIEW_TENSOR = 5    /* `layout` says how far item i is from `data` */
};

typedef struct jp_view {
    const jp_type *type;
    const void *data; /* written through by an output; may be NULL where no item is touched */
    int64_t stride;
    const jp_code *code;
    uint32_t kind; /* JP_VIEW_ */
    uint32_t reserved;
    const jp_layout *layout;
} jp_view;

/* JP_ARRAY([type,] device_items)
 * JP_STRIDED([type,] device_items, bytes)
 * JP_TENSOR(layout, [type,] device_items)
 * JP_VALUE([type,] host_value)
 *
 * Leave the type out where the pointer is to a built-in one. */
#define JP_ARRAY(...) JP_VIEW_(JP_VIEW_ARRAY, JP_TYPED_(__VA_ARGS__), 0, NULL)
#define JP_STRIDED(first, ...)                                                                     \
    JP_THIRD_(__VA_ARGS__, JP_STRIDED_AS_, JP_STRIDED_OF_, 0)(first, __VA_ARGS__)
#define JP_TENSOR(layout, ...)                                                                     \
    JP_MAKE_(jp_view, JP_TYPED_(__VA_ARGS__), 0, NULL, JP_VIEW_TENSOR, 0, layout)
#define JP_VALUE(...) JP_VIEW_(JP_VIEW_VALUE, JP_TYPED_(__VA_ARGS__), 0, NULL)
#define JP_COMPUTED(type, code) JP_VIEW_(JP_VIEW_COMPUTED, type, NULL, 0, code)

#define JP_STRIDED_AS_(type, items, bytes)                                                         \
    JP_VIEW_(JP_VIEW_STRIDED, type, items, (int64_t)(bytes), NULL)
#define JP_STRIDED_OF_(items, bytes)                                                               \
    JP_VIEW_(JP_VIEW_STRIDED, JP_DEDUCED_(items), (int64_t)(bytes), NULL)
#define JP_VIEW_(kind, ...) JP_MAKE_(jp_view, __VA_ARGS__, kind, 0, NULL)

#endif
