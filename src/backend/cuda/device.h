/* The cuda back end's device, and the parts of the back end that have files of their own. Those
 * named after a member of jpi_backend do what backend.h says of it. */
#ifndef JPI_CUDA_DEVICE_H
#define JPI_CUDA_DEVICE_H

#include "backend/cuda/compiler.h"
#include "backend/cuda/driver.h"

#include <stdatomic.h>

/* A pool belongs to the GPU, not to a context, so it outlives a reset. */
typedef struct jpi_pool {
    CUmemoryPool handle;
    CUdevice gpu;
    struct jpi_pool *next_idle;
} jpi_pool;

typedef struct jpi_cuda {
    jpi_compiler compiler; /* begins with the jpi_device */
    CUdevice gpu;
    CUcontext context;
    unsigned long long context_id;
    bool retained;    /* the context is the primary one, and we hold a reference to it */
    atomic_bool lost; /* the context was reset or destroyed, and every handle with it */
    bool starts_early;
    uint32_t gpu_shared_bytes; /* the GPU's limit for a block, which may be below the target's */
    jpi_pool *pool;            /* NULL on a GPU without pools */

    pthread_mutex_t upload_lock;
    struct jpi_staged *oldest_upload, *newest_upload; /* our copies, which the GPU may yet read */

    pthread_mutex_t graph_lock; /* for all that follows */
    struct jpi_graph_memory *graph_memory;
    unsigned long deaths_seen;
    CUstream side_stream; /* never captured */
} jpi_cuda;

static inline jpi_cuda *jpi_as_cuda(jpi_device *device) {
    return (jpi_cuda *)device;
}

/* kernel.c */
jp_status jpi_cuda_load(jpi_device *device, const jpi_image *image, const char *entry,
                        jpi_function **function);
void jpi_cuda_unload(jpi_device *device, jpi_function *function);
jp_status jpi_cuda_launch(jpi_device *device, void *stream, jpi_function *function,
                          const jpi_launch *launch);

/* upload.c. Capture must be relaxed to free the copies that have been read, or to wait for all. */
jp_status jpi_cuda_upload(jpi_device *device, void *stream, void *to, const void *from,
                          uint64_t bytes);
void jpi_cuda_collect_uploads(jpi_cuda *cuda);
void jpi_cuda_close_uploads(jpi_cuda *cuda);

/* pool.c. Capture must be relaxed. */
jp_status jpi_cuda_take_pool(jpi_cuda *cuda);
void jpi_cuda_return_pool(jpi_pool *pool);

/* memory.c */
jp_status jpi_cuda_allocate(jpi_device *device, void *stream, uint64_t bytes, void **memory);
jp_status jpi_cuda_deallocate(jpi_device *device, void *stream, void *memory);
jp_status jpi_cuda_allocate_for_ipc(jpi_device *device, uint64_t bytes, void **memory);
jp_status jpi_cuda_free_for_ipc(jpi_device *device, void *stream, void *memory);
jp_status jpi_cuda_allocate_for_graph(jpi_device *device, void *stream, uint64_t bytes, bool zeroed,
                                      void **memory);
/* Frees the memory of graphs that have been destroyed. Capture must be relaxed. */
void jpi_cuda_collect_graph_memory(jpi_cuda *cuda);
/* Frees the memory of all graphs and returns the pool. The context is current, or lost. */
void jpi_cuda_close_memory(jpi_cuda *cuda);

#endif
