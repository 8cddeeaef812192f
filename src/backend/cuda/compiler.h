/* Compiling for a GPU target with NVRTC: all that the cuda and compile-only back ends share. */
#ifndef JPI_CUDA_COMPILER_H
#define JPI_CUDA_COMPILER_H

#include "backend/backend.h"
#include "backend/cuda/nvrtc_loader.h"

#include <pthread.h>

/* The GPU that the code must run on. Architectures are numbered 90 for sm_90. */
typedef struct jpi_gpu {
    int sm;
    int driver_version;
} jpi_gpu;

typedef struct jpi_compiler {
    jpi_device device;
    jpi_gpu gpu; /* zero if there is none */
    const jpi_logger *logger;
    bool fused_multiply_add, fast_math, line_info;
    bool through_ptx; /* it was asked for, or the GPU cannot run the target's machine code */
    char key_options[256];

    pthread_mutex_t load_lock;
    bool loaded;
    jpi_nvrtc nvrtc;
} jpi_compiler;

/* Fills all of the device but its back end, name and multiprocessors. It loads NVRTC only if one is
 * pinned, and leaves nothing to free. */
jp_status jpi_compiler_init(jpi_compiler *compiler, const jpi_device_options *options, jpi_gpu gpu);

/* A back end's `compile`, for a device that begins with a jpi_compiler. */
jp_status jpi_compile_with_nvrtc(jpi_device *device, const jpi_program *program,
                                 jpi_compilation *result);

#endif
