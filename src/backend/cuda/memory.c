/* Device memory: in the order of a stream from our own pool, or for the life of a graph. */
#include "backend/cuda/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The memory of one captured call. The graph and the device each hold a reference, and the later to
 * let go frees the struct. Only the device frees the memory, since a graph's callback may not. */
typedef struct jpi_graph_memory {
    struct jpi_graph_memory *next;
    CUdeviceptr address;
    atomic_int references;
} graph_memory;

/* It tells a device whether its list is worth a walk. */
static atomic_ulong graph_deaths;

static void *as_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}

static jp_status check_allocation(CUresult result, uint64_t bytes) {
    if (result == CUDA_SUCCESS)
        return JP_OK;
    char action[64];
    snprintf(action, sizeof action, "allocate %" PRIu64 " bytes on the GPU", bytes);
    return jpi_cuda_failure(result, action);
}

static jp_status allocate_from(const jpi_pool *pool, void *stream, uint64_t bytes, void **memory) {
    CUdeviceptr address = 0;
    CUstreamCaptureMode mode = jpi_relax_capture();
    CUresult result = pool ? jpi_cu.MemAllocFromPoolAsync(&address, bytes, pool->handle, stream)
                           : jpi_cu.MemAlloc(&address, bytes);
    jpi_restore_capture(mode);
    *memory = result == CUDA_SUCCESS ? as_pointer(address) : NULL;
    return check_allocation(result, bytes);
}

static CUresult wait_and_free(CUstream stream, CUdeviceptr address) {
    CUresult result = jpi_cu.StreamSynchronize(stream);
    return result == CUDA_SUCCESS ? jpi_cu.MemFree(address) : result;
}

static jp_status free_to(const jpi_pool *pool, void *stream, void *memory) {
    CUstreamCaptureMode mode = jpi_relax_capture();
    CUresult result = pool ? jpi_cu.MemFreeAsync((uintptr_t)memory, stream)
                           : wait_and_free(stream, (uintptr_t)memory);
    jpi_restore_capture(mode);
    return jpi_cuda_check(result, "free memory on the GPU");
}

jp_status jpi_cuda_allocate(jpi_device *device, void *stream, uint64_t bytes, void **memory) {
    return allocate_from(jpi_as_cuda(device)->pool, stream, bytes, memory);
}

jp_status jpi_cuda_deallocate(jpi_device *device, void *stream, void *memory) {
    return free_to(jpi_as_cuda(device)->pool, stream, memory);
}

jp_status jpi_cuda_allocate_for_ipc(jpi_device *device, uint64_t bytes, void **memory) {
    (void)device;
    return allocate_from(NULL, NULL, bytes, memory);
}

jp_status jpi_cuda_free_for_ipc(jpi_device *device, void *stream, void *memory) {
    (void)device;
    return free_to(NULL, stream, memory);
}

static void let_go(graph_memory *block) {
    if (atomic_fetch_sub(&block->references, 1) == 1)
        free(block);
}

/* The driver calls this on a thread of its own, once the graph, its clones and its instances are
 * gone and their launches have ended. */
static void CUDA_CB graph_died(void *block) {
    let_go(block);
    graph_deaths++;
}

void jpi_cuda_collect_graph_memory(jpi_cuda *cuda) {
    pthread_mutex_lock(&cuda->graph_lock);
    unsigned long deaths = graph_deaths;
    for (graph_memory **link = &cuda->graph_memory; *link && deaths != cuda->deaths_seen;) {
        graph_memory *block = *link;
        if (block->references > 1) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        jpi_cu.MemFree(block->address);
        free(block);
    }
    cuda->deaths_seen = deaths;
    pthread_mutex_unlock(&cuda->graph_lock);
}

static CUresult zero_outside_graph(jpi_cuda *cuda, CUdeviceptr address, uint64_t bytes) {
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&cuda->graph_lock);
    if (!cuda->side_stream)
        result = jpi_cu.StreamCreate(&cuda->side_stream, CU_STREAM_NON_BLOCKING);
    pthread_mutex_unlock(&cuda->graph_lock);
    if (result == CUDA_SUCCESS)
        result = jpi_cu.MemsetD8Async(address, 0, bytes, cuda->side_stream);
    return result == CUDA_SUCCESS ? jpi_cu.StreamSynchronize(cuda->side_stream) : result;
}

/* Lists the block whether or not this succeeds: without a graph it is collected like any other. */
static CUresult tie_to_graph(jpi_cuda *cuda, CUgraph graph, graph_memory *block) {
    block->references = 2;
    pthread_mutex_lock(&cuda->graph_lock);
    block->next = cuda->graph_memory;
    cuda->graph_memory = block;
    pthread_mutex_unlock(&cuda->graph_lock);

    CUuserObject object;
    CUresult result =
        jpi_cu.UserObjectCreate(&object, block, graph_died, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result != CUDA_SUCCESS) {
        graph_died(block);
        return result;
    }
    result = jpi_cu.GraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (result != CUDA_SUCCESS)
        jpi_cu.UserObjectRelease(object, 1);
    return result;
}

/* Memory from a pool would put nodes in the graph that forbid cloning it or a second instance. */
static jp_status allocate_for_graph(jpi_cuda *cuda, CUstream stream, uint64_t bytes, bool zeroed,
                                    void **memory) {
    CUstreamCaptureStatus capture;
    CUgraph graph = NULL;
    JPI_TRY(jpi_cuda_check(jpi_cu.StreamGetCaptureInfo(stream, &capture, NULL, &graph, NULL, NULL),
                           "find the graph that is being captured"));
    jpi_cuda_collect_graph_memory(cuda);

    CUdeviceptr address;
    JPI_TRY(check_allocation(jpi_cu.MemAlloc(&address, bytes), bytes));
    graph_memory *block = calloc(1, sizeof *block);
    if (!block) {
        jpi_cu.MemFree(address);
        return jpi_no_memory();
    }
    block->address = address;
    JPI_TRY(jpi_cuda_check(tie_to_graph(cuda, graph, block), "tie memory to the graph"));
    if (zeroed)
        JPI_TRY(jpi_cuda_check(zero_outside_graph(cuda, address, bytes), "zero the graph's state"));
    *memory = as_pointer(address);
    return JP_OK;
}

jp_status jpi_cuda_allocate_for_graph(jpi_device *device, void *stream, uint64_t bytes, bool zeroed,
                                      void **memory) {
    CUstreamCaptureMode mode = jpi_relax_capture();
    jp_status status = allocate_for_graph(jpi_as_cuda(device), stream, bytes, zeroed, memory);
    jpi_restore_capture(mode);
    return status;
}

/* A destroyed graph's callback may not have run yet; cuMemFree waits for what is left. */
void jpi_cuda_close_memory(jpi_cuda *cuda) {
    while (cuda->graph_memory) {
        graph_memory *block = cuda->graph_memory;
        cuda->graph_memory = block->next;
        if (!cuda->lost)
            jpi_cu.MemFree(block->address);
        let_go(block);
    }
    if (cuda->side_stream && !cuda->lost) {
        /* The pool cannot give back the memory of its warm-up while that is queued. */
        jpi_cu.StreamSynchronize(cuda->side_stream);
        jpi_cu.StreamDestroy(cuda->side_stream);
    }
    if (cuda->pool)
        jpi_cuda_return_pool(cuda->pool);
}
