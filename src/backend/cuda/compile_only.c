/* The back end that has a target but no device: it fills caches on machines without a GPU. */
#include "backend/cuda/compiler.h"

#include <stdio.h>
#include <stdlib.h>

static void close_device(jpi_device *device) {
    free(device);
}

static jp_status enter(jpi_device *device, void **previous) {
    (void)device;
    *previous = NULL;
    return JP_OK;
}

static void leave(jpi_device *device, void *previous) {
    (void)device, (void)previous;
}

static jp_status load(jpi_device *device, const jpi_image *image, const char *entry,
                      jpi_function **function) {
    (void)device, (void)image, (void)entry;
    *function = NULL;
    return JP_OK;
}

static void unload(jpi_device *device, jpi_function *function) {
    (void)device, (void)function;
}

static const jpi_backend backend = {.name = "compile-only",
                                    .close = close_device,
                                    .compile = jpi_compile_with_nvrtc,
                                    .enter = enter,
                                    .leave = leave,
                                    .load = load,
                                    .unload = unload};

jp_status jpi_open_compile_only(const jpi_device_options *options, jpi_device **device) {
    /* More than any GPU has, so that sizes worked out here are enough on each of them. */
    enum { MULTIPROCESSORS = 256 };
    *device = NULL;
    if (!options->target)
        return jpi_fail(JP_ERROR_MISSING, "the compile-only back end needs a target such as sm_90: "
                                          "set options.target or JITPRIM_TARGET");
    jpi_compiler *compiler = malloc(sizeof *compiler);
    if (!compiler)
        return jpi_no_memory();
    jp_status status = jpi_compiler_init(compiler, options, (jpi_gpu){0});
    if (status != JP_OK) {
        free(compiler);
        return status;
    }
    *device = &compiler->device;
    (*device)->backend = &backend;
    (*device)->multiprocessors = MULTIPROCESSORS;
    snprintf((*device)->name, sizeof(*device)->name, "no device");
    return JP_OK;
}
