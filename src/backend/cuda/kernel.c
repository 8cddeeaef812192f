/* Loading and launching kernels. */
#include "backend/cuda/device.h"

#include <stdlib.h>
#include <string.h>

enum { SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10 };

typedef struct kernel {
    CUmodule module;
    CUfunction function;
    uint32_t static_shared_bytes;
    int max_threads;
    bool may_start_early;
    atomic_bool opted_in;
} kernel;

/* Such code does not wait for the launch before it, whichever GPU it is compiled for. */
static bool is_ptx_before_sm_90(const jpi_image *image) {
    static const char directive[] = "\n.target sm_";
    const char *target = image->format == JPI_IMAGE_PTX ? strstr(image->bytes, directive) : NULL;
    return target && strtol(target + strlen(directive), NULL, 10) < 90;
}

static jp_status load_module(const jpi_image *image, const char *entry, kernel *loaded) {
    if (image->format == JPI_IMAGE_HOST)
        return jpi_fail(JP_ERROR_DEVICE, "cannot load a kernel that was built for the host");
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule module;
    CUresult result =
        jpi_cu.ModuleLoadDataEx(&module, image->bytes, JPI_LENGTH(options), options, values);
    if (result != CUDA_SUCCESS) {
        jp_status status = jpi_cuda_failure(result, "load the kernel");
        return *log ? jpi_fail(status, "%s\n%s", jp_last_error(), log) : status;
    }
    loaded->module = module;
    loaded->may_start_early = !is_ptx_before_sm_90(image);
    JPI_TRY(jpi_cuda_check(jpi_cu.ModuleGetFunction(&loaded->function, module, entry),
                           "find the kernel in its module"));
    result = jpi_cu.FuncGetAttribute(&loaded->max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                     loaded->function);
    JPI_TRY(jpi_cuda_check(result, "ask for the kernel's largest block"));
    int shared_bytes = 0;
    result = jpi_cu.FuncGetAttribute(&shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                     loaded->function);
    loaded->static_shared_bytes = (uint32_t)shared_bytes;
    return jpi_cuda_check(result, "ask for the kernel's shared memory");
}

jp_status jpi_cuda_load(jpi_device *device, const jpi_image *image, const char *entry,
                        jpi_function **function) {
    *function = NULL;
    kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return jpi_no_memory();
    CUstreamCaptureMode mode = jpi_relax_capture();
    jp_status status = load_module(image, entry, loaded);
    jpi_restore_capture(mode);
    if (status == JP_OK)
        *function = (jpi_function *)loaded;
    else
        jpi_cuda_unload(device, (jpi_function *)loaded);
    return status;
}

/* The driver lets queued launches finish before their code goes. */
void jpi_cuda_unload(jpi_device *device, jpi_function *function) {
    kernel *loaded = (kernel *)function;
    if (loaded && loaded->module && !jpi_as_cuda(device)->lost) {
        CUstreamCaptureMode mode = jpi_relax_capture();
        jpi_cu.ModuleUnload(loaded->module);
        jpi_restore_capture(mode);
    }
    free(loaded);
}

/* The kernel opts in to all that the GPU has, so threads that launch it with different sizes cannot
 * undo each other's setting. A launch takes only what it asks for. */
static jp_status allow_shared_memory(const jpi_cuda *cuda, kernel *loaded, uint32_t dynamic_bytes) {
    uint64_t bytes = (uint64_t)loaded->static_shared_bytes + dynamic_bytes;
    if (bytes <= SHARED_BYTES_WITHOUT_OPT_IN)
        return JP_OK;
    if (bytes > cuda->gpu_shared_bytes)
        return jpi_fail(JP_ERROR_LIMIT,
                        "the kernel for %s needs %llu bytes of shared memory, but this GPU has %u",
                        cuda->compiler.device.target, (unsigned long long)bytes,
                        cuda->gpu_shared_bytes);
    if (loaded->opted_in)
        return JP_OK;
    int most = (int)(cuda->gpu_shared_bytes - loaded->static_shared_bytes);
    JPI_TRY(jpi_cuda_check(jpi_cu.FuncSetAttribute(loaded->function,
                                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                   most),
                           "give the kernel its shared memory"));
    loaded->opted_in = true;
    return JP_OK;
}

jp_status jpi_cuda_launch(jpi_device *device, void *stream, jpi_function *function,
                          const jpi_launch *launch) {
    const jpi_cuda *cuda = jpi_as_cuda(device);
    kernel *loaded = (kernel *)function;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (threads > (uint32_t)loaded->max_threads)
        return jpi_fail(JP_ERROR_LIMIT,
                        "block has %u threads, but the kernel's registers or __launch_bounds__ "
                        "allow %d",
                        threads, loaded->max_threads);
    JPI_TRY(allow_shared_memory(cuda, loaded, launch->shared_bytes));
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {.gridDimX = launch->grid[0],
                             .gridDimY = launch->grid[1],
                             .gridDimZ = launch->grid[2],
                             .blockDimX = launch->block[0],
                             .blockDimY = launch->block[1],
                             .blockDimZ = launch->block[2],
                             .sharedMemBytes = launch->shared_bytes,
                             .hStream = stream,
                             .attrs = &early,
                             .numAttrs = launch->dependent_launch && cuda->starts_early &&
                                         loaded->may_start_early};
    return jpi_cuda_check(
        jpi_cu.LaunchKernelEx(&config, loaded->function, launch->parameters, NULL),
        "launch the kernel");
}
