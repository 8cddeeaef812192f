/* Code: operators, comparators, predicates and the bodies of computed views.
 *
 * The text is CUDA C++ as a C programmer expects it: int32_t, size_t, INFINITY, fmaxf and the like
 * need no #include, and helper functions need no __device__. It is an expression, statements that
 * end in `return`, a lambda, a whole function or functor, or the name of one in the preamble. What
 * it can name, or gets as arguments, depends on its place:
 *
 *     operator, comparator   a, b   in a fold, a comes before b
 *     predicate              x, i   the item and its int64_t position; also `op` of jp_transform
 *     computed input         i      the position to read
 *     computed output        v, i   the value and the position to write
 *
 * A number converts to the result's type as in C. A pointer, such as a table with no index, is
 * refused.
 *
 * An #include reaches the context's `headers` and `include_dirs`, C's headers and the CUDA toolkit's.
 * Code is trusted like any other code in the process. Brackets may nest 256 deep, and a statement may
 * have 65536 tokens.
 */
#ifndef JITPRIM_CODE_H
#define JITPRIM_CODE_H

#include "layout.h"
#include "types.h"

JP_BEGIN_DECLS

enum {
    JP_BINDING_SCALAR = 1, /* `data` is a host value, read during the call */
    JP_BINDING_TABLE = 2,  /* `data` is a device pointer; writable from outputs and jp_for_each */
    JP_BINDING_COLUMN = 3, /* `data` is a device array, and the name stands for its item at i */
    /* For a computed output: the name starts as zero, and what the code leaves in it is stored as
     * item i of the device array `data`. */
    JP_BINDING_OUT_COLUMN = 4
};

/* A name that code can use. Values and pointers are passed at launch, so changing them compiles
 * nothing. A column is moved as wide as a plain array; it needs code that has an `i`. */
typedef struct jp_binding {
    const char *name; /* an identifier */
    const jp_type *type;
    const void *data;
    uint32_t kind; /* JP_BINDING_ */
    uint32_t reserved;
    const jp_layout *layout; /* optional, for either kind of column */
} jp_binding;

enum {
    /* op(a, b) equals op(b, a), so a reduction may take items in any fixed order. */
    JP_COMMUTATIVE = 1,
    /* The text and the preamble can name T: the type of a, x or v, or of a computed input's items.
     * A preamble that names another T than an earlier one of the call has a scope of its own. */
    JP_GENERIC = 2
};

typedef struct jp_code {
    const char *text;
    const char *preamble; /* helper functions and macros; all of a call's share one scope */
    const jp_binding *bindings;
    uint32_t binding_count;
    uint32_t flags; /* JP_COMMUTATIVE, JP_GENERIC */
    uint64_t reserved[2];
} jp_code;

/* The built-in operator of that name ("sum", in any letter case), or NULL. It lives for ever, and
 * is known by its address: a copy is ordinary code, with no identity. */
JP_API const jp_code *jp_builtin_operator(const char *name);

/* Integers wrap around. On bool, a sum is `or` and a product is `and`. */
#define JP_SUM jp_builtin_operator("sum")
#define JP_PRODUCT jp_builtin_operator("product")
/* For integers and real floats. */
#define JP_MIN jp_builtin_operator("min")
#define JP_MAX jp_builtin_operator("max")
/* Bitwise, for integers and bool. */
#define JP_AND jp_builtin_operator("and")
#define JP_OR jp_builtin_operator("or")
#define JP_XOR jp_builtin_operator("xor")

JP_END_DECLS

/* JP_CODE(text, bindings...) and JP_CODE_WITH(preamble, flags, text, bindings...) give a
 * `const jp_code *`:
 *
 *     JP_CODE("x > limit", JP_SCALAR("limit", &limit))
 *     JP_CODE_WITH("int gcd(int a, int b) { ... }", JP_COMMUTATIVE, "gcd(a, b)")
 */
#define JP_CODE(...) JP_CODE_WITH(NULL, 0, __VA_ARGS__)
#define JP_CODE_WITH(preamble, flags, ...)                                                         \
    JP_CODE_(preamble, flags, __VA_ARGS__, JP_NOTHING_(jp_binding))

/* JP_SCALAR(name, [type,] host_value)
 * JP_TABLE(name, [type,] device_items)
 * JP_COLUMN(name, [type,] device_items)
 * JP_OUT_COLUMN(name, [type,] device_items)
 * JP_TENSOR_COLUMN(name, layout, [type,] device_items)
 * JP_TENSOR_OUT_COLUMN(name, layout, [type,] device_items)
 *
 * Leave the type out where the pointer is to a built-in one. */
#define JP_SCALAR(name, ...) JP_BINDING_(JP_BINDING_SCALAR, name, NULL, __VA_ARGS__)
#define JP_TABLE(name, ...) JP_BINDING_(JP_BINDING_TABLE, name, NULL, __VA_ARGS__)
#define JP_COLUMN(name, ...) JP_TENSOR_COLUMN(name, NULL, __VA_ARGS__)
#define JP_OUT_COLUMN(name, ...) JP_TENSOR_OUT_COLUMN(name, NULL, __VA_ARGS__)
#define JP_TENSOR_COLUMN(name, layout, ...)                                                        \
    JP_BINDING_(JP_BINDING_COLUMN, name, layout, __VA_ARGS__)
#define JP_TENSOR_OUT_COLUMN(name, layout, ...)                                                    \
    JP_BINDING_(JP_BINDING_OUT_COLUMN, name, layout, __VA_ARGS__)

#define JP_BINDING_(kind, name, layout, ...)                                                       \
    JP_MAKE_(jp_binding, name, JP_TYPED_(__VA_ARGS__), kind, 0, layout)
#define JP_CODE_(preamble, flags, text, ...)                                                       \
    JP_NEW_(jp_code, text, preamble, JP_LIST_(jp_binding, __VA_ARGS__),                            \
            (uint32_t)JP_LENGTH_(jp_binding, __VA_ARGS__) - 1, flags, {0, 0})

#endif
