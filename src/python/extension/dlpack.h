/* The parts of DLPack's ABI, major version 1, through which arrays are exchanged. */
#ifndef JITPRIM_PYTHON_DLPACK_H
#define JITPRIM_PYTHON_DLPACK_H

#include <stdint.h>

enum { DL_MAJOR_VERSION = 1, DL_CUDA = 2, DL_COMPLEX = 5 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in items; NULL for row-major order with no gaps */
    uint64_t byte_offset;
} dl_tensor;

/* What a capsule named "dltensor" holds. */
typedef struct dl_unversioned {
    dl_tensor tensor;
    void *manager;
    void (*deleter)(struct dl_unversioned *self);
} dl_unversioned;

/* What one named "dltensor_versioned" holds. */
typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* What an array type's __dlpack_c_exchange_api__ holds. */
typedef struct dl_exchange {
    uint32_t major, minor;
    const struct dl_exchange *older;
    void *allocate, *export_managed, *import_managed;
    int (*describe)(void *array, dl_tensor *tensor); /* optional; it gives 0, or raises */
    void *current_stream;
} dl_exchange;

#endif
