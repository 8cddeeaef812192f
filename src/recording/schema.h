/* The members of the public structs that a kernel can depend on. tools/describe_structs.py writes the
 * tables from the headers. */
#ifndef JPI_SCHEMA_H
#define JPI_SCHEMA_H

#include <jitprim/jitprim.h>

typedef enum jpi_item_form {
    JPI_SIGNED_NUMBER,
    JPI_UNSIGNED_NUMBER,
    JPI_TEXT,
    JPI_INNER_STRUCT,
    JPI_STRUCT_POINTER
} jpi_item_form;

/* One item, an array of them, or a pointer to a list that another member counts. */
typedef struct jpi_member {
    const char *name;
    size_t offset;
    jpi_item_form form;
    size_t item_bytes;
    const struct jpi_schema *of; /* a struct */
    size_t array_bytes;          /* 0 unless it is an array */
    size_t count_offset;
    size_t count_bytes; /* 0 unless it is a list */
} jpi_member;

typedef struct jpi_schema {
    const char *name;
    size_t bytes;
    const jpi_member *members; /* they end with a NULL name */
} jpi_schema;

typedef struct jpi_call_schema {
    const char *name; /* "jp_reduce" */
    uint32_t kind;
    const jpi_schema *args;
} jpi_call_schema;

/* One for each primitive, and then a NULL name. */
extern const jpi_call_schema jpi_call_schemas[];

/* Of jp_context_options. */
extern const jpi_schema *const jpi_options_schema;

// clang-format off
#define JPI_SCHEMA(type, ...) {#type, sizeof(type), (const jpi_member[]){__VA_ARGS__}}
#define JPI_MEMBER(type, name, ...) {#name, offsetof(type, name), __VA_ARGS__}
#define JPI_ARRAY_MEMBER(type, name, ...) JPI_MEMBER(type, name, __VA_ARGS__, sizeof(((type *)0)->name))
#define JPI_LIST_MEMBER(type, name, count, ...)                                                    \
    JPI_MEMBER(type, name, __VA_ARGS__, 0, offsetof(type, count), sizeof(((type *)0)->count))
// clang-format on

#endif
