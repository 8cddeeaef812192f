/* The cuda back end: choosing a GPU and a context, and the plain operations on streams. */
#include "backend/cuda/device.h"

#include "backend/cuda/target.h"

#include <stdlib.h>

static jp_status enter(jpi_device *device, void **previous) {
    jpi_cuda *cuda = jpi_as_cuda(device);
    *previous = NULL;
    /* A reset keeps the context's address, but not its id. */
    unsigned long long id = 0;
    CUresult result =
        cuda->lost ? CUDA_ERROR_CONTEXT_IS_DESTROYED : jpi_cu.CtxGetId(cuda->context, &id);
    bool gone = result == CUDA_SUCCESS ? id != cuda->context_id
                                       : result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
                                             result == CUDA_ERROR_INVALID_CONTEXT ||
                                             result == CUDA_ERROR_DEINITIALIZED;
    if (gone) {
        cuda->lost = true;
        return jpi_fail(JP_ERROR_DEVICE, "the CUDA context was reset or destroyed after this "
                                         "jp_context was created; create a new one");
    }
    JPI_TRY(jpi_cuda_check(result, "use the CUDA context"));
    CUcontext current = NULL;
    if (jpi_cu.CtxGetCurrent(&current) == CUDA_SUCCESS && current == cuda->context)
        return JP_OK;
    JPI_TRY(jpi_cuda_check(jpi_cu.CtxPushCurrent(cuda->context), "make the CUDA context current"));
    /* The driver's stack keeps the caller's context, so this only says that ours was pushed. */
    *previous = cuda;
    return JP_OK;
}

static void leave(jpi_device *device, void *previous) {
    (void)device;
    CUcontext ours;
    if (previous)
        jpi_cu.CtxPopCurrent(&ours);
}

static void close_device(jpi_device *device) {
    jpi_cuda *cuda = jpi_as_cuda(device);
    void *previous = NULL;
    if (cuda->pool || cuda->graph_memory || cuda->side_stream || cuda->oldest_upload) {
        if (enter(device, &previous) != JP_OK)
            cuda->lost = true;
        CUstreamCaptureMode mode = jpi_relax_capture();
        jpi_cuda_close_uploads(cuda);
        jpi_cuda_close_memory(cuda);
        jpi_restore_capture(mode);
        leave(device, previous);
    }
    if (cuda->retained)
        jpi_cu.DevicePrimaryCtxRelease(cuda->gpu);
    free(cuda);
}

static jp_status zero(jpi_device *device, void *stream, void *memory, uint64_t bytes) {
    (void)device;
    return jpi_cuda_check(jpi_cu.MemsetD8Async((uintptr_t)memory, 0, bytes, stream),
                          "zero memory on the GPU");
}

static jp_status download(jpi_device *device, void *stream, void *to, const void *from,
                          uint64_t bytes) {
    (void)device;
    return jpi_cuda_check(jpi_cu.MemcpyDtoHAsync(to, (uintptr_t)from, bytes, stream),
                          "copy from the GPU to the host");
}

static jp_status wait_for_stream(jpi_device *device, void *stream) {
    CUstreamCaptureMode mode = jpi_relax_capture();
    CUresult result = jpi_cu.StreamSynchronize(stream);
    jpi_cuda_collect_uploads(jpi_as_cuda(device));
    jpi_cuda_collect_graph_memory(jpi_as_cuda(device));
    jpi_restore_capture(mode);
    return jpi_cuda_check(result, "finish the queued work");
}

static jp_status wait_for_all(jpi_device *device) {
    (void)device;
    return jpi_cuda_check(jpi_cu.CtxSynchronize(), "finish the GPU's work");
}

static jp_status map(jpi_device *device, void *pages, uint64_t bytes, void **address) {
    (void)device;
    CUdeviceptr mapped = 0;
    CUstreamCaptureMode mode = jpi_relax_capture();
    CUresult result = jpi_cu.MemHostRegister(pages, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result == CUDA_SUCCESS) {
        result = jpi_cu.MemHostGetDevicePointer(&mapped, pages, 0);
        if (result != CUDA_SUCCESS)
            jpi_cu.MemHostUnregister(pages);
    }
    jpi_restore_capture(mode);
    *address = (void *)(uintptr_t)mapped;
    return jpi_cuda_check(result, "map host memory for the GPU");
}

static void unmap(jpi_device *device, void *pages) {
    (void)device;
    CUstreamCaptureMode mode = jpi_relax_capture();
    jpi_cu.MemHostUnregister(pages);
    jpi_restore_capture(mode);
}

static jp_status is_capturing(jpi_device *device, void *stream, bool *capturing) {
    (void)device;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = jpi_cu.StreamIsCapturing(stream, &capture);
    if (result == CUDA_SUCCESS && capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    *capturing = capture == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return jpi_cuda_check(result, "use the queue's stream");
}

static jp_status identify(jpi_device *device, void *stream, uint64_t *id) {
    (void)device;
    unsigned long long number = 0;
    JPI_TRY(jpi_cuda_check(jpi_cu.StreamGetId(stream, &number), "use the queue's stream"));
    *id = number;
    return JP_OK;
}

static jp_status record(jpi_device *device, void *stream, jpi_event **event) {
    (void)device;
    CUevent handle = (CUevent)*event;
    if (!handle)
        JPI_TRY(jpi_cuda_check(jpi_cu.EventCreate(&handle, CU_EVENT_DISABLE_TIMING),
                               "create an event"));
    *event = (jpi_event *)handle;
    return jpi_cuda_check(jpi_cu.EventRecord(handle, stream), "record an event");
}

static jp_status await(jpi_device *device, void *stream, jpi_event *event) {
    (void)device;
    return jpi_cuda_check(jpi_cu.StreamWaitEvent(stream, (CUevent)event, CU_EVENT_WAIT_DEFAULT),
                          "order the stream after the queue's earlier one");
}

static void destroy_event(jpi_device *device, jpi_event *event) {
    (void)device;
    jpi_cu.EventDestroy((CUevent)event);
}

static const jpi_backend backend = {.name = "cuda",
                                    .close = close_device,
                                    .compile = jpi_compile_with_nvrtc,
                                    .enter = enter,
                                    .leave = leave,
                                    .load = jpi_cuda_load,
                                    .unload = jpi_cuda_unload,
                                    .launch = jpi_cuda_launch,
                                    .allocate = jpi_cuda_allocate,
                                    .deallocate = jpi_cuda_deallocate,
                                    .zero = zero,
                                    .upload = jpi_cuda_upload,
                                    .download = download,
                                    .wait = wait_for_stream,
                                    .map = map,
                                    .unmap = unmap,
                                    .is_capturing = is_capturing,
                                    .allocate_for_ipc = jpi_cuda_allocate_for_ipc,
                                    .free_for_ipc = jpi_cuda_free_for_ipc,
                                    .allocate_for_graph = jpi_cuda_allocate_for_graph,
                                    .record = record,
                                    .await = await,
                                    .destroy_event = destroy_event,
                                    .identify = identify,
                                    .wait_for_all = wait_for_all};

static jp_status choose_gpu(jpi_cuda *cuda, int32_t ordinal) {
    int count = 0;
    JPI_TRY(jpi_cuda_check(jpi_cu.DeviceGetCount(&count), "count the GPUs"));
    if (ordinal < 0 || ordinal >= count)
        return jpi_fail(JP_ERROR_NO_DEVICE,
                        "there is no GPU %d: the driver shows %d, numbered from 0", ordinal, count);
    return jpi_cuda_check(jpi_cu.DeviceGet(&cuda->gpu, ordinal), "open the GPU");
}

static jp_status retain_primary_context(jpi_cuda *cuda) {
    JPI_TRY(jpi_cuda_check(jpi_cu.DevicePrimaryCtxRetain(&cuda->context, cuda->gpu),
                           "open the GPU's primary context"));
    cuda->retained = true;
    return JP_OK;
}

/* If the caller's context is the primary one, our reference keeps it alive, or brings it back after
 * a reset. Any other context is only borrowed. */
static jp_status adopt_context(jpi_cuda *cuda, CUcontext current) {
    unsigned long long id;
    bool alive = jpi_cu.CtxGetId(current, &id) == CUDA_SUCCESS;
    if (jpi_cu.CtxGetDevice(&cuda->gpu) != CUDA_SUCCESS)
        JPI_TRY(choose_gpu(cuda, 0));
    unsigned flags;
    int primary_is_active = 0;
    jpi_cu.DevicePrimaryCtxGetState(cuda->gpu, &flags, &primary_is_active);
    if (primary_is_active || !alive) {
        JPI_TRY(retain_primary_context(cuda));
        if (cuda->context == current)
            return JP_OK;
        jpi_cu.DevicePrimaryCtxRelease(cuda->gpu);
        cuda->retained = false;
    }
    cuda->context = current;
    return alive ? JP_OK
                 : jpi_fail(JP_ERROR_DEVICE, "the current CUDA context was destroyed; make another "
                                             "one current, or set options.device");
}

static jp_status choose_context(jpi_cuda *cuda, const int32_t *ordinal) {
    CUcontext current = NULL;
    if (!ordinal)
        JPI_TRY(jpi_cuda_check(jpi_cu.CtxGetCurrent(&current), "find the current CUDA context"));
    if (current) {
        JPI_TRY(adopt_context(cuda, current));
    } else {
        JPI_TRY(choose_gpu(cuda, ordinal ? *ordinal : 0));
        JPI_TRY(retain_primary_context(cuda));
    }
    return jpi_cuda_check(jpi_cu.CtxGetId(cuda->context, &cuda->context_id),
                          "use the CUDA context");
}

static jp_status ask(const jpi_cuda *cuda, CUdevice_attribute attribute, int *value) {
    return jpi_cuda_check(jpi_cu.DeviceGetAttribute(value, attribute, cuda->gpu),
                          "read the GPU's properties");
}

static jp_status describe_gpu(jpi_cuda *cuda, const jpi_device_options *options) {
    int major, minor, shared_bytes;
    JPI_TRY(ask(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    JPI_TRY(ask(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    jpi_gpu gpu = {.sm = major * 10 + minor, .driver_version = jpi_cu.version};
    if (gpu.sm < JPI_OLDEST_SM)
        return jpi_fail(JP_ERROR_NO_DEVICE, "the GPU is sm_%d, but sm_%d or later is needed",
                        gpu.sm, JPI_OLDEST_SM);
    JPI_TRY(jpi_compiler_init(&cuda->compiler, options, gpu));

    jpi_device *device = &cuda->compiler.device;
    device->backend = &backend;
    JPI_TRY(ask(cuda, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors));
    JPI_TRY(ask(cuda, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &shared_bytes));
    cuda->gpu_shared_bytes = (uint32_t)shared_bytes;
    /* An sm_86 runs the code of sm_80, but has less shared memory. Tiles must fit both. */
    if (device->max_shared_bytes > cuda->gpu_shared_bytes)
        device->max_shared_bytes = cuda->gpu_shared_bytes;
    /* Code for an older target does not wait for the launch before it, and graphs hold early starts
     * only from CUDA 12.3 on. */
    cuda->starts_early = device->arch >= 900 && jpi_cu.version >= 12030;
    return jpi_cuda_check(jpi_cu.DeviceGetName(device->name, sizeof device->name, cuda->gpu),
                          "read the GPU's name");
}

static jp_status set_up(jpi_cuda *cuda, const jpi_device_options *options) {
    JPI_TRY(choose_context(cuda, options->ordinal));
    JPI_TRY(describe_gpu(cuda, options));
    void *previous;
    JPI_TRY(enter(&cuda->compiler.device, &previous));
    CUstreamCaptureMode mode = jpi_relax_capture();
    jp_status status = jpi_cuda_take_pool(cuda);
    jpi_restore_capture(mode);
    leave(&cuda->compiler.device, previous);
    return status;
}

jp_status jpi_open_cuda(const jpi_device_options *options, jpi_device **device) {
    *device = NULL;
    JPI_TRY(jpi_load_driver());
    jpi_cuda *cuda = malloc(sizeof *cuda);
    if (!cuda)
        return jpi_no_memory();
    *cuda = (jpi_cuda){.upload_lock = PTHREAD_MUTEX_INITIALIZER,
                       .graph_lock = PTHREAD_MUTEX_INITIALIZER};
    jp_status status = set_up(cuda, options);
    if (status == JP_OK)
        *device = &cuda->compiler.device;
    else
        close_device(&cuda->compiler.device);
    return status;
}
