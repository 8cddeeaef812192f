/* Statuses, limits, and the conventions that keep programs working with later releases.
 *
 * - Zero means the default in every field, so name only the fields that you need.
 * - Args, option and result structs begin with their own size, and grow only at the end. A struct
 *   longer than this release knows is accepted if the excess is zero.
 * - `reserved` words must be zero.
 * - The library keeps no pointer from a call's arguments, leaves the current CUDA context as it
 *   was, never exits or aborts, and prints only if JITPRIM_LOG asks it to.
 * - The macros only fill plain structs, which any language can fill by hand. In C their values live
 *   to the end of the enclosing block. In C++20 they live to the end of the statement, so write
 *   them inside the call, and name fields in the order of their declaration.
 */
#ifndef JITPRIM_BASE_H
#define JITPRIM_BASE_H

#include <stddef.h>
#include <stdint.h>

/* The release of these headers; jp_version gives the library's. */
#define JP_VERSION_MAJOR 0
#define JP_VERSION_MINOR 2
#define JP_VERSION_PATCH 0

#define JP_API __attribute__((visibility("default")))

/* Names that end in an underscore are the workings of the macros, not part of the interface. */
// clang-format off
#ifdef __cplusplus
#define JP_BEGIN_DECLS extern "C" {
#define JP_END_DECLS }
template <class T> constexpr const T *jp_address_(const T &value) { return &value; }
template <class T, size_t N> constexpr const T *jp_first_(const T (&items)[N]) { return items; }
#define JP_MAKE_(type, ...) (type{__VA_ARGS__})
#define JP_NEW_(type, ...) jp_address_(type{__VA_ARGS__})
#define JP_LIST_(type, ...) jp_first_<type>({__VA_ARGS__})
#define JP_NOTHING_(type) type{}
#define JP_ALIGNOF_(type) alignof(type)
template <class T, size_t N> constexpr size_t jp_length_(const T (&)[N]) { return N; }
#define JP_LENGTH_(type, ...) jp_length_<type>({__VA_ARGS__})
#else
#define JP_BEGIN_DECLS
#define JP_END_DECLS
#define JP_MAKE_(type, ...) ((type){__VA_ARGS__})
#define JP_NEW_(type, ...) (&(type){__VA_ARGS__})
#define JP_LIST_(type, ...) ((const type[]){__VA_ARGS__})
#define JP_NOTHING_(type) {0}
#define JP_ALIGNOF_(type) _Alignof(type)
#define JP_LENGTH_(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#endif
// clang-format on

/* The arguments of primitive `name`: jp_reduce(q, JP_ARGS(reduce, .in = ..., .n = n, ...)). */
#define JP_ARGS(name, ...)                                                                         \
    JP_NEW_(jp_##name##_args, .size = sizeof(jp_##name##_args), .kind = JP_KIND_##name, __VA_ARGS__)

JP_BEGIN_DECLS

/* Input past one of these is refused with JP_ERROR_LIMIT. */
enum {
    JP_MAX_ITEM_BYTES = 4096,      /* one item of any type */
    JP_MAX_SOURCE_BYTES = 1 << 20, /* one code text, preamble, type source or header */
    JP_MAX_NAME_BYTES = 255,       /* the name of a type, binding or header */
    JP_MAX_BINDINGS = 64,          /* in one jp_code */
    JP_MAX_VALUE_BYTES = 16384     /* the host values and pointers of one call, together */
};

/* JP_OK, or why a call failed. A call that is refused has launched nothing, and its context and
 * queue keep working. Later releases may add statuses. */
typedef int32_t jp_status;
enum {
    JP_OK = 0,
    JP_ERROR_INVALID = 1,        /* a value that no more specific status describes */
    JP_ERROR_NULL = 2,           /* a null pointer where memory or a handle is needed */
    JP_ERROR_MISALIGNED = 3,     /* an address or stride that is not aligned for its type */
    JP_ERROR_COUNT = 4,          /* a negative count, or one that no memory could hold */
    JP_ERROR_MISSING = 5,        /* a view, code or choice left out; a count of 0 is no error */
    JP_ERROR_TYPE = 6,           /* a type that does not suit its place or its operator */
    JP_ERROR_LAYOUT = 7,         /* a struct whose size or alignment differs on the device */
    JP_ERROR_OVERLAP = 8,        /* an output overlaps an input or another output */
    JP_ERROR_LIMIT = 9,          /* past a limit of docs/limits.md, or one of the device */
    JP_ERROR_COMPILE = 10,       /* your code does not compile; the message shows where */
    JP_ERROR_TOO_NEW = 11,       /* the call uses a field or kind of a later release */
    JP_ERROR_OUT_OF_MEMORY = 12, /* on the host or the device */
    JP_ERROR_SCRATCH = 13,       /* the memory given to jp_queue_set_scratch is too small */
    JP_ERROR_NO_DRIVER = 14,     /* no CUDA driver, or one older than CUDA 12 */
    JP_ERROR_NO_DEVICE = 15,     /* no such GPU, or one older than sm_75 */
    JP_ERROR_NO_COMPILER = 16,   /* a kernel must be compiled, with no NVRTC 12.4+ (cpu: c++) */
    JP_ERROR_DEVICE = 17,        /* the driver, or a kernel, reported a failure */
    JP_ERROR_UNSUPPORTED = 18,   /* not on this back end, or not while a graph is captured */
    JP_ERROR_FORKED = 19,        /* the context, or CUDA, was set up before a fork() */
    JP_ERROR_DATA = 20,          /* an earlier call met bad data on the device; see jp_wait */
    JP_ERROR_COMM = 21           /* a collective of a jp_comm failed */
};

/* The message of this thread's latest failure, which names the argument and the cause, or "" if
 * there was none. It lasts until the thread's next failure. */
JP_API const char *jp_last_error(void);

/* The status as it is spelt above, such as "JP_ERROR_NULL". */
JP_API const char *jp_status_name(jp_status status);

/* The release of the library in use, as "MAJOR.MINOR.PATCH". */
JP_API const char *jp_version(void);

JP_END_DECLS
#endif
