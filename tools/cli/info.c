/* jitprim info: tries each thing that the library needs, the way the library would. */
#include "cli.h"

#include "backend/cuda/compiler.h"
#include "cache/folder.h"
#include "cache/settings.h"
#include "runtime/options.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const jpi_logger quiet;

static void report_missing(const char *what, const char *why, const char *advice) {
    printf("%-8s missing: %s\n         %s\n", what, why, advice);
}

/* The back end has loaded the driver by now, if it can be loaded at all. */
static void report_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;
    if (get_version && get_version(&version) == 0)
        printf("driver   for CUDA %d.%d\n", version / 1000, version % 1000 / 10);
    else
        puts("driver   of unknown version");
}

/* Whether there is one that works. */
static bool report_gpu(void) {
    jpi_device *device;
    jp_status status = jpi_open_cuda(&(jpi_device_options){.logger = &quiet}, &device);
    if (status == JP_ERROR_NO_DRIVER) {
        report_missing("driver", jp_last_error(), "Install NVIDIA's driver, release 525 or later.");
        report_missing("GPU", "there is no driver to ask",
                       "JITPRIM_BACKEND=cpu runs the same kernels on the host, slowly.");
        return false;
    }
    report_driver();
    if (status != JP_OK) {
        report_missing("GPU", jp_last_error(),
                       "Check nvidia-smi and CUDA_VISIBLE_DEVICES; sm_75 or later is needed.");
        return false;
    }
    printf("GPU      %s, %s\n", device->name, device->target);
    device->backend->close(device);
    return true;
}

/* The probe includes none of our headers, so it defines away what the cpu back end takes there. */
static jp_status compile_probe(jpi_device *device, jpi_compilation *result) {
    static const char source[] = "#ifdef JP_HOST\n"
                                 "#define __global__\n"
                                 "#define JP_HOST_ENTRY(name)\n"
                                 "#endif\n"
                                 "extern \"C\" __global__ void probe() {}\n";
    jp_status status = device->backend->compile(device, &(jpi_program){source, "probe"}, result);
    free(result->image.bytes);
    free(result->log);
    return status;
}

/* The search depends on the driver's version, so it goes through the GPU if there is one. */
static void report_nvrtc(bool has_gpu) {
    jpi_options settings;
    jpi_device *device = NULL;
    jpi_compilation result;
    jp_status status = jpi_read_options(JP_OPTIONS(.backend = JP_BACKEND_CUDA), &settings);
    if (status == JP_OK) {
        jpi_device_options options = {
            .target = has_gpu ? NULL : "sm_75", .nvrtc = settings.options.nvrtc, .logger = &quiet};
        status = (has_gpu ? jpi_open_cuda : jpi_open_compile_only)(&options, &device);
    }
    if (status == JP_OK && compile_probe(device, &result) == JP_OK)
        printf("NVRTC    %s, %s\n", result.compiler, ((jpi_compiler *)device)->nvrtc.path);
    else
        report_missing("NVRTC", jp_last_error(),
                       "Install the CUDA toolkit or the pip package nvidia-cuda-nvrtc, or set "
                       "JITPRIM_NVRTC to a libnvrtc file. Cached kernels run without it.");
    if (device)
        device->backend->close(device);
}

static void report_host_compiler(void) {
    jpi_device *device = NULL;
    jpi_compilation result;
    if (jpi_open_cpu(&(jpi_device_options){.logger = &quiet}, &device) == JP_OK &&
        compile_probe(device, &result) == JP_OK)
        printf("C++      %s\n", result.compiler);
    else
        report_missing("C++", jp_last_error(),
                       "Only the cpu back end needs it: install g++, or set JITPRIM_CXX.");
    if (device)
        device->backend->close(device);
}

/* Whether the folder is, or could be made as, one that we may write to. */
static int check_writable(const char *dir) {
    int folder;
    int error = jpi_folder_open(dir, JPI_FOLDER_WRITE, &folder);
    if (!error) {
        error = faccessat(folder, ".", W_OK, 0) == 0 ? 0 : errno;
        close(folder);
    }
    if (error != ENOENT)
        return error;
    char *nearest = strdup(dir);
    if (!nearest)
        return ENOMEM;
    for (char *slash; access(nearest, F_OK) != 0 && (slash = strrchr(nearest, '/'));)
        *slash = '\0';
    error = access(*nearest ? nearest : "/", W_OK) == 0 ? 0 : errno;
    free(nearest);
    return error;
}

static void report_cache(const char *dir) {
    static const char advice[] = "Set JITPRIM_CACHE_DIR to a folder of your own, or each run "
                                 "compiles its kernels again.";
    uint64_t max_bytes;
    if (!*dir) {
        report_missing("cache", "HOME is not set", advice);
        return;
    }
    printf("cache    %s\n", dir);
    Usage usage;
    int error = measure_cache(dir, &usage);
    if (jpi_settings_max_bytes(0, &max_bytes) != JP_OK)
        printf("         %s\n", jp_last_error());
    else if (!max_bytes)
        puts("         not used: JITPRIM_CACHE_MAX_BYTES is 0");
    else if (!error)
        printf("         %zu kernel%s, %s of %s\n", usage.entries, usage.entries == 1 ? "" : "s",
               size_text(usage.bytes).text, size_text(max_bytes).text);
    error = error ? error : check_writable(dir);
    if (error)
        printf("         cannot be written: %s\n         %s\n", jpi_folder_strerror(error), advice);
}

static jp_status try_context(const jp_context_options *options) {
    jp_context *context;
    jp_status status = jp_context_create(options, &context);
    jp_context_destroy(context);
    return status;
}

/* Whether the library takes them. With no GPU, a compile-only context reads those that are left. */
static bool report_settings(void) {
    jpi_options settings;
    jp_status status = jpi_read_options(NULL, &settings);
    if (status == JP_OK)
        status = try_context(NULL);
    if (status == JP_ERROR_NO_DRIVER || status == JP_ERROR_NO_DEVICE)
        status = try_context(JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY,
                                        .target = settings.options.target ? NULL : "sm_75"));
    if (status == JP_ERROR_INVALID || status == JP_ERROR_MISSING) {
        complain("bad setting: %s", jp_last_error());
        return false;
    }
    static const char *const names[] = {[JP_BACKEND_CUDA] = "cuda",
                                        [JP_BACKEND_CPU] = "cpu",
                                        [JP_BACKEND_COMPILE_ONLY] = "compile-only"};
    const char *target = settings.options.target;
    printf("back end %s%s%s\n", names[settings.options.backend], target ? ", for " : "",
           target ? target : "");
    return true;
}

int report_info(const Request *request) {
    printf("jitprim  %s\n", jp_version());
    if (!report_settings())
        return EXIT_FAILURE;
    report_nvrtc(report_gpu());
    report_host_compiler();
    report_cache(request->dir);
    return EXIT_SUCCESS;
}
