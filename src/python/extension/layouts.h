/* The public structs, field by field. The build writes these tables from the headers. */
#ifndef JITPRIM_PYTHON_LAYOUTS_H
#define JITPRIM_PYTHON_LAYOUTS_H

#include <jitprim/jitprim.h>

typedef struct layout layout;

typedef enum base {
    BASE_OPAQUE, /* void, or a type that only the library looks into */
    BASE_CHAR,
    BASE_F64,
    BASE_I32,
    BASE_I64,
    BASE_U32,
    BASE_U64,
    BASE_STRUCT
} base;

/* A C type: a base type under some levels of pointer. */
typedef struct c_type {
    base base;
    const layout *layout; /* of a struct */
    int stars;
} c_type;

typedef struct field {
    const char *name;
    size_t offset;
    size_t length; /* of an array, else 0 */
    c_type type;
} field;

struct layout {
    const char *name; /* without jp_ and _args */
    size_t size;
    const field *fields;
    uint32_t kind;                                       /* of a primitive's args, else 0 */
    jp_status (*run)(jp_queue *queue, const void *args); /* that primitive */
};

typedef struct constant {
    const char *name; /* without JP_ */
    long long value;
} constant;

/* Each list ends with an entry that has no name. */
extern const layout layouts[];
extern const constant constants[];

// clang-format off
#define MEMBER(type, name) (((jp_##type *)0)->name)
#define FIELD(type, name, ...) {#name, offsetof(jp_##type, name), 0, {__VA_ARGS__}}
#define ARRAY_FIELD(type, name, ...)                                                               \
    {#name, offsetof(jp_##type, name), sizeof MEMBER(type, name) / sizeof *MEMBER(type, name),     \
     {__VA_ARGS__}}
#define LAYOUT(name) {#name, sizeof(jp_##name), fields_of_##name, 0, NULL}
#define ARGS_LAYOUT(name)                                                                          \
    {#name, sizeof(jp_##name##_args), fields_of_##name##_args, JP_KIND_##name, run_##name}
#define RUNNER(name)                                                                               \
    static jp_status run_##name(jp_queue *queue, const void *args) { return jp_##name(queue, args); }
// clang-format on

#endif
