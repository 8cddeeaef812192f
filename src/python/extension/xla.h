/* The part of XLA's foreign function interface that a handler needs. It is a C ABI: each struct begins
 * with its size and a list of extensions, and grows only at its end. */
#ifndef JITPRIM_PYTHON_XLA_H
#define JITPRIM_PYTHON_XLA_H

#include <stddef.h>
#include <stdint.h>

enum { XLA_METADATA_EXTENSION = 1, XLA_EXECUTE_STAGE = 3, XLA_INTERNAL_ERROR = 13 };

typedef struct xla_error xla_error;
typedef struct xla_execution xla_execution;

typedef struct xla_head {
    size_t size;
    struct xla_extension *extensions;
} xla_head;

#define XLA_HEAD(type)                                                                             \
    { sizeof(type), NULL }

typedef struct xla_version {
    xla_head head;
    int major, minor;
} xla_version;

typedef struct xla_metadata {
    size_t size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

/* Only the extension for metadata has the last member. */
typedef struct xla_extension {
    size_t size;
    int type;
    struct xla_extension *next;
    xla_metadata *metadata;
} xla_extension;

typedef struct xla_buffer {
    xla_head head;
    int dtype;
    void *data;
} xla_buffer;

typedef struct xla_buffers {
    xla_head head;
    int64_t count;
    int *types;
    xla_buffer **items;
} xla_buffers;

typedef struct xla_scalar {
    int dtype;
    void *value;
} xla_scalar;

typedef struct xla_attributes {
    xla_head head;
    int64_t count;
    int *types;
    void *names;
    xla_scalar **items; /* where they are scalars */
} xla_attributes;

typedef struct xla_create_error {
    xla_head head;
    const char *message;
    int code;
} xla_create_error;

typedef struct xla_destroy_error {
    xla_head head;
    xla_error *error;
} xla_destroy_error;

typedef struct xla_get_stream {
    xla_head head;
    xla_execution *execution;
    void *stream;
} xla_get_stream;

typedef struct xla_get_device {
    xla_head head;
    xla_execution *execution;
    int32_t ordinal;
} xla_get_device;

typedef struct xla_allocate {
    xla_head head;
    xla_execution *execution;
    size_t bytes, alignment;
    void *memory;
} xla_allocate;

typedef struct xla_free {
    xla_head head;
    xla_execution *execution;
    size_t bytes;
    void *memory;
} xla_free;

typedef struct xla_api {
    xla_head head;
    xla_version version;
    void *internals;
    xla_error *(*create_error)(xla_create_error *);
    void *get_message;
    void (*destroy_error)(xla_destroy_error *);
    void *register_handler;
    xla_error *(*get_stream)(xla_get_stream *);
    void *for_types_and_state[4];
    xla_error *(*allocate)(xla_allocate *);
    xla_error *(*free)(xla_free *);
    void *for_threads_and_futures[6];
    xla_error *(*get_device)(xla_get_device *);
} xla_api;

typedef struct xla_frame {
    xla_head head;
    const xla_api *api;
    xla_execution *execution;
    int stage;
    xla_buffers operands, results;
    xla_attributes attributes;
} xla_frame;

#endif
