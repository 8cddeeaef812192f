/* Your own kernels, through the same compiler, cache and back ends as the primitives. */
#ifndef JITPRIM_LAUNCH_H
#define JITPRIM_LAUNCH_H

#include "queue.h"
#include "views.h"

JP_BEGIN_DECLS

enum { JP_KIND_launch = 23 };

/* A name that the source can use at compile time. Each set of definitions is a kernel of its own.
 * An integer is a constexpr int, or an int64_t if an int cannot hold it. */
typedef struct jp_definition {
    const char *name;    /* an identifier */
    const jp_type *type; /* the type that the name stands for, or NULL for the integer `value` */
    int64_t value;
    uint64_t reserved[2];
} jp_definition;

/* Runs the `extern "C" __global__` function `entry` of `source`.
 *
 * The source is in the dialect of code.h. It can also #include the thread,
 * warp and block primitives such as <jitprim/block/scan.cuh>. The structs among the types of the
 * definitions and arguments are declared before it.
 *
 * There is one argument for each parameter. A JP_ARRAY, which may be NULL, suits a pointer, and a
 * JP_VALUE suits a parameter of its size. Where the argument's type and the parameter's are both
 * numbers they must also be the same, apart from an integer's sign. Values and pointers are passed
 * at launch, so changing them, or the launch's shape, compiles nothing.
 *
 *     JP_ARGS(launch, .entry = "scale",
 *             .source = "extern \"C\" __global__ void scale(T *x, T by, int n) {"
 *                       "    int i = blockIdx.x * THREADS + threadIdx.x;"
 *                       "    if (i < n) x[i] *= by;"
 *                       "}",
 *             JP_DEFINITIONS(JP_USING("T", JP_F32), JP_CONSTANT("THREADS", 256)),
 *             JP_ARGUMENTS(JP_ARRAY(JP_F32, d_x), JP_VALUE(JP_F32, &by), JP_VALUE(JP_I32, &n)),
 *             .grid = {(n + 255) / 256}, .block = {256})
 */
typedef struct jp_launch_args {
    uint32_t size, kind;
    const char *entry;
    const char *source;
    const char *source_name; /* its file name in messages and debuggers; "source" by default */
    const jp_definition *definitions;
    uint64_t definition_count; /* up to JP_MAX_BINDINGS */
    const jp_view *arguments;
    uint64_t argument_count; /* up to JP_MAX_BINDINGS */
    /* Blocks and threads in x, y and z. A y or z left zero is 1, and a grid whose x is zero
     * launches nothing. jp_prepare needs neither. */
    int64_t grid[3];
    int64_t block[3];
    uint64_t shared_bytes; /* dynamic shared memory, up to all that a block can have */
} jp_launch_args;

JP_API jp_status jp_launch(jp_queue *queue, const jp_launch_args *args);

JP_END_DECLS

#define JP_USING(name, type) JP_MAKE_(jp_definition, name, type, 0, {0, 0})
#define JP_CONSTANT(name, value) JP_MAKE_(jp_definition, name, NULL, (int64_t)(value), {0, 0})

/* Each of these sets a list and its count, among the fields of JP_ARGS. */
#define JP_DEFINITIONS(...)                                                                        \
    .definitions = JP_LIST_(jp_definition, __VA_ARGS__),                                           \
    .definition_count = JP_LENGTH_(jp_definition, __VA_ARGS__)
#define JP_ARGUMENTS(...)                                                                          \
    .arguments = JP_LIST_(jp_view, __VA_ARGS__), .argument_count = JP_LENGTH_(jp_view, __VA_ARGS__)

#endif
