#include "backend/cuda/driver.h"

#include "base/fork.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

jpi_driver jpi_cu;

static jp_status load_status;
static char load_message[512];

static const char without_gpu[] = "JITPRIM_BACKEND=cpu runs without a GPU";
static const char after_fork[] = "CUDA was set up before a fork(), and cannot be used in the "
                                 "child; fork first, or start the child with exec";

static jp_status find_functions(void) {
    /* The name without a version may be the toolkit's stub. */
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return jpi_fail(JP_ERROR_NO_DRIVER, "cannot load the CUDA driver (%s); %s", dlerror(),
                        without_gpu);
    PFN_cuGetProcAddress_v12000 find = dlsym(library, "cuGetProcAddress_v2");
    if (!find)
        return jpi_fail(JP_ERROR_NO_DRIVER, "the CUDA driver is older than CUDA 12; update it");

#define WANTED(name, release) {"cu" #name, release, (void **)&jpi_cu.name},
    static const struct {
        const char *name;
        int release;
        void **slot;
    } wanted[] = {JPI_DRIVER_FUNCTIONS(WANTED)};
#undef WANTED
    for (size_t k = 0; k < JPI_LENGTH(wanted); k++) {
        CUresult result = find(wanted[k].name, wanted[k].slot, wanted[k].release,
                               CU_GET_PROC_ADDRESS_DEFAULT, NULL);
        if (result == CUDA_ERROR_STUB_LIBRARY)
            return jpi_fail(JP_ERROR_NO_DRIVER,
                            "libcuda.so.1 is the toolkit's stub, not a driver; %s", without_gpu);
        if (result != CUDA_SUCCESS || !*wanted[k].slot)
            return jpi_fail(JP_ERROR_NO_DRIVER, "the CUDA driver has no %s; update it",
                            wanted[k].name);
    }
    return JP_OK;
}

static jp_status start_driver(void) {
    JPI_TRY(find_functions());
    CUresult result = jpi_cu.Init(0);
    if (result == CUDA_ERROR_NO_DEVICE)
        return jpi_fail(JP_ERROR_NO_DEVICE,
                        "the CUDA driver finds no GPU (CUDA_VISIBLE_DEVICES may hide it); %s",
                        without_gpu);
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return jpi_fail(JP_ERROR_FORKED, "the CUDA driver does not start. The usual cause: %s",
                        after_fork);
    if (jpi_cuda_check(result, "start the CUDA driver") != JP_OK)
        return JP_ERROR_NO_DRIVER;
    return jpi_cuda_check(jpi_cu.DriverGetVersion(&jpi_cu.version), "read the driver's version");
}

/* The generation in which the driver is starting or has started, else 0. */
static atomic_uint started_in;

static void load_once(void) {
    started_in = jpi_fork_generation();
    load_status = start_driver();
    if (load_status != JP_OK) {
        snprintf(load_message, sizeof load_message, "%s", jp_last_error());
        started_in = 0;
    }
}

jp_status jpi_load_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unsigned generation = started_in;
    if (generation && generation != jpi_fork_generation())
        return jpi_fail(JP_ERROR_FORKED, "%s", after_fork);
    pthread_once(&once, load_once);
    return load_status == JP_OK ? JP_OK : jpi_fail(load_status, "%s", load_message);
}

static const char *advice_for(CUresult result) {
    switch (result) {
    case CUDA_ERROR_INVALID_HANDLE:
        return "; the queue's stream must exist, and belong to the context's device";
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
        return "; a kernel, perhaps an earlier one, used a bad address: check that arrays are "
               "device memory and hold n items";
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        return "; give the queue the stream that is being captured";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return "; NVRTC is newer than the driver: leave the target unset, update the driver, or "
               "pin an older NVRTC";
    default:
        return "";
    }
}

static jp_status status_for(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return JP_ERROR_OUT_OF_MEMORY;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
        return JP_ERROR_LIMIT;
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        return JP_ERROR_UNSUPPORTED;
    default:
        return JP_ERROR_DEVICE;
    }
}

jp_status jpi_cuda_failure(CUresult result, const char *action) {
    const char *name = NULL, *meaning = NULL;
    jpi_cu.GetErrorName(result, &name);
    jpi_cu.GetErrorString(result, &meaning);
    if (!name || !meaning)
        return jpi_fail(JP_ERROR_DEVICE, "cannot %s: CUDA error %d", action, (int)result);
    return jpi_fail(status_for(result), "cannot %s: %s (%s)%s", action, meaning, name,
                    advice_for(result));
}

CUstreamCaptureMode jpi_relax_capture(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    jpi_cu.ThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void jpi_restore_capture(CUstreamCaptureMode mode) {
    jpi_cu.ThreadExchangeStreamCaptureMode(&mode);
}
