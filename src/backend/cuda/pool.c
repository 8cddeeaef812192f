/* The memory pool of a device. Pools are never destroyed, but emptied and passed on: CUDA allows
 * destroying one while a free is still queued, yet driver 580 then crashes or hangs, and to wait
 * for frees on the application's streams could deadlock or spoil a capture. */
#include "backend/cuda/device.h"

#include <stdlib.h>

/* By default a pool gives everything back at each wait, and must then map it again. */
enum { KEPT_BYTES = 256 << 20 };

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static jpi_pool *idle_pools;

static jpi_pool *take_idle(CUdevice gpu) {
    pthread_mutex_lock(&idle_lock);
    jpi_pool **link = &idle_pools;
    while (*link && (*link)->gpu != gpu)
        link = &(*link)->next_idle;
    jpi_pool *pool = *link;
    if (pool)
        *link = pool->next_idle;
    pthread_mutex_unlock(&idle_lock);
    return pool;
}

static CUresult create(CUdevice gpu, jpi_pool **pool) {
    jpi_pool *created = malloc(sizeof *created);
    if (!created)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *created = (jpi_pool){.gpu = gpu};
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu}};
    CUresult result = jpi_cu.MemPoolCreate(&created->handle, &properties);
    if (result == CUDA_SUCCESS)
        *pool = created;
    else
        free(created);
    return result;
}

static CUresult keep_at_most(const jpi_pool *pool, cuuint64_t bytes) {
    return jpi_cu.MemPoolSetAttribute(pool->handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
}

/* A pool's first allocation takes milliseconds, which would otherwise fall on the first call. */
static void warm_up(jpi_cuda *cuda) {
    CUmemoryPool pool = cuda->pool->handle;
    CUdeviceptr address;
    if (jpi_cu.StreamCreate(&cuda->side_stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS ||
        jpi_cu.MemAllocFromPoolAsync(&address, 1, pool, cuda->side_stream) != CUDA_SUCCESS)
        return;
    jpi_cu.MemsetD8Async(address, 0, 1, cuda->side_stream);
    jpi_cu.MemFreeAsync(address, cuda->side_stream);
}

jp_status jpi_cuda_take_pool(jpi_cuda *cuda) {
    int supported = 0;
    jpi_cu.DeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, cuda->gpu);
    if (!supported)
        return JP_OK;
    cuda->pool = take_idle(cuda->gpu);
    CUresult result = cuda->pool ? CUDA_SUCCESS : create(cuda->gpu, &cuda->pool);
    if (result == CUDA_SUCCESS)
        result = keep_at_most(cuda->pool, KEPT_BYTES);
    if (result == CUDA_SUCCESS)
        warm_up(cuda);
    return jpi_cuda_check(result, "create a memory pool");
}

/* What is free goes back to the driver now, and the rest at a wait after its free. */
void jpi_cuda_return_pool(jpi_pool *pool) {
    keep_at_most(pool, 0);
    jpi_cu.MemPoolTrimTo(pool->handle, 0);
    pthread_mutex_lock(&idle_lock);
    pool->next_idle = idle_pools;
    idle_pools = pool;
    pthread_mutex_unlock(&idle_lock);
}
