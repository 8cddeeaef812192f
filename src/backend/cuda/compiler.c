#include "backend/cuda/compiler.h"

#include "backend/cuda/clamp_fault.h"
#include "backend/cuda/target.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct option_list {
    int count;
    const char *items[16 + JPI_MAX_TOOLKIT_DIRS];
} option_list;

/* A thread inside NVRTC may hold its locks, which in the child of a fork nobody would release. */
static atomic_int threads_in_nvrtc;
static bool forked_in_nvrtc;

static void note_fork(void) {
    forked_in_nvrtc = threads_in_nvrtc > 0;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

static jp_status enter_nvrtc(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (forked_in_nvrtc)
        return jpi_fail(JP_ERROR_FORKED, "this process was forked while another thread was "
                                         "compiling, so it cannot use NVRTC");
    threads_in_nvrtc++;
    return JP_OK;
}

static void leave_nvrtc(void) {
    threads_in_nvrtc--;
}

static void add(option_list *options, const char *option) {
    options->items[options->count++] = option;
}

/* The options that decide the machine code. */
static option_list code_options(const jpi_compiler *compiler) {
    option_list options = {0};
    add(&options, "--std=c++20");
    add(&options, "-default-device");
    add(&options, "--device-int128");
    add(&options, "--diag-error=940"); /* a function that returns no value */
    if (compiler->fast_math)
        add(&options, "--use_fast_math");
    add(&options, compiler->fused_multiply_add ? "--fmad=true" : "--fmad=false");
    if (compiler->line_info)
        add(&options, "--generate-line-info");
    return options;
}

static void write_key_options(jpi_compiler *compiler) {
    option_list options = code_options(compiler);
    add(&options, "nvrtc>=12.4 checked-clamps"); /* what was cached without these may be wrong */
    size_t length = 0;
    for (int k = 0; k < options.count; k++)
        length +=
            (size_t)snprintf(compiler->key_options + length, sizeof compiler->key_options - length,
                             "%s%s", k ? " " : "", options.items[k]);
}

static void log_loaded(const jpi_compiler *compiler) {
    jpi_log(compiler->logger, JP_LOG_INFO, "loaded %s from %s", compiler->nvrtc.name,
            compiler->nvrtc.path);
}

static jp_status load_pinned(jpi_compiler *compiler, const char *file) {
    JPI_TRY(enter_nvrtc());
    jp_status status = jpi_load_nvrtc(file, &compiler->nvrtc);
    leave_nvrtc();
    compiler->loaded = status == JP_OK;
    compiler->device.pinned_compiler = compiler->nvrtc.name;
    if (compiler->loaded)
        log_loaded(compiler);
    return status;
}

static uint32_t max_parameter_bytes(const jpi_compiler *compiler) {
    enum { LARGE_SINCE = 12010 };
    int driver = compiler->gpu.driver_version;
    return driver && driver < LARGE_SINCE ? 4096 : 32764;
}

jp_status jpi_compiler_init(jpi_compiler *compiler, const jpi_device_options *options,
                            jpi_gpu gpu) {
    jpi_target target = {gpu.sm};
    if (options->target)
        JPI_TRY(jpi_parse_target(options->target, &target));
    int sm = target.sm;
    if (gpu.sm && sm > gpu.sm)
        return jpi_fail(JP_ERROR_INVALID, "the target sm_%d is newer than the GPU, which is sm_%d",
                        sm, gpu.sm);
    target.is_ptx |= gpu.sm && !jpi_runs_on(target, gpu.sm);
    *compiler = (jpi_compiler){.gpu = gpu,
                               .logger = options->logger,
                               .fused_multiply_add = options->fused_multiply_add,
                               .fast_math = options->fast_math,
                               .line_info = options->line_info,
                               .through_ptx = target.is_ptx,
                               .load_lock = PTHREAD_MUTEX_INITIALIZER};
    if (options->nvrtc)
        JPI_TRY(load_pinned(compiler, options->nvrtc));
    write_key_options(compiler);

    jpi_device *device = &compiler->device;
    snprintf(device->target, sizeof device->target, "sm_%d", sm);
    jpi_name_target(target, device->builds_for, sizeof device->builds_for);
    if (!options->target)
        jpi_find_stand_ins(sm, device);
    device->options = compiler->key_options;
    device->arch = sm * 10;
    device->max_shared_bytes =
        options->max_shared_bytes ? options->max_shared_bytes : jpi_max_shared_bytes(sm);
    device->max_parameter_bytes = max_parameter_bytes(compiler);
    return JP_OK;
}

/* A failed search is tried again next time, since NVRTC may have been installed by then. */
static jp_status load_on_first_need(jpi_compiler *compiler) {
    jp_status status = JP_OK;
    pthread_mutex_lock(&compiler->load_lock);
    bool searching = !compiler->loaded;
    if (searching) {
        status = jpi_find_nvrtc(compiler->gpu.driver_version, &compiler->nvrtc);
        compiler->loaded = status == JP_OK;
    }
    pthread_mutex_unlock(&compiler->load_lock);
    if (searching && status == JP_OK)
        log_loaded(compiler);
    return status;
}

/* The newest architecture that NVRTC has, up to `sm`, or 0. */
static int nearest_supported(const jpi_nvrtc *nvrtc, int sm) {
    int nearest = 0;
    for (int k = 0; k < nvrtc->arch_count; k++)
        if (nvrtc->archs[k] <= sm && nvrtc->archs[k] > nearest)
            nearest = nvrtc->archs[k];
    return nearest;
}

static jp_status nvrtc_failure(const jpi_nvrtc *nvrtc, nvrtcResult result, const char *log) {
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return jpi_no_memory();
    return jpi_fail(result == NVRTC_ERROR_COMPILATION ? JP_ERROR_COMPILE : JP_ERROR_NO_COMPILER,
                    "%s reports %s\n%s", nvrtc->name, nvrtc->GetErrorString(result),
                    log ? log : "");
}

static jp_status create_program(const jpi_nvrtc *nvrtc, const jpi_program *program,
                                nvrtcProgram *handle) {
    size_t count = program->file_count;
    const char **names = calloc(2 * count + 1, sizeof *names);
    if (!names)
        return jpi_no_memory();
    const char **texts = names + count;
    for (size_t k = 0; k < count; k++) {
        names[k] = program->files[k].name;
        texts[k] = program->files[k].text;
    }
    nvrtcResult result =
        nvrtc->CreateProgram(handle, program->source, "kernel.cu", (int)count, texts, names);
    free(names);
    return result == NVRTC_SUCCESS ? JP_OK : nvrtc_failure(nvrtc, result, NULL);
}

/* Logs, cubins and PTX are all fetched in the same two steps. */
static jp_status fetch(const jpi_nvrtc *nvrtc, nvrtcProgram handle,
                       nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                       nvrtcResult (*get)(nvrtcProgram, char *), jpi_image *output) {
    nvrtcResult result = get_size(handle, &output->size);
    if (result != NVRTC_SUCCESS)
        return nvrtc_failure(nvrtc, result, NULL);
    output->bytes = calloc(output->size + 1, 1);
    if (!output->bytes)
        return jpi_no_memory();
    result = output->size ? get(handle, output->bytes) : NVRTC_SUCCESS;
    return result == NVRTC_SUCCESS ? JP_OK : nvrtc_failure(nvrtc, result, NULL);
}

/* The number in front of `unit` in a line of ptxas's report, or 0 where it leaves that out. */
static long reported(const char *report, const char *unit) {
    const char *start = strstr(report, unit);
    if (!start)
        return 0;
    while (start > report && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return strtol(start, NULL, 10);
}

static void log_resources(const jpi_compiler *compiler, const char *entry, const char *log) {
    char heading[JP_MAX_NAME_BYTES + 32];
    snprintf(heading, sizeof heading, "Compiling entry function '%s'", entry);
    const char *report = strstr(log, heading);
    if (report)
        jpi_log(compiler->logger, JP_LOG_INFO,
                "%s for %s: %ld registers, %ld bytes of stack, %ld bytes spilled, %ld bytes of "
                "static shared memory",
                entry, compiler->device.target, reported(report, " registers"),
                reported(report, " bytes stack frame"), reported(report, " bytes spill stores"),
                reported(report, " bytes smem"));
}

typedef struct nvrtc_job {
    const jpi_nvrtc *nvrtc;
    nvrtcProgram handle;
    const option_list *options;
    nvrtcResult outcome;
} nvrtc_job;

static void *run_job(void *argument) {
    nvrtc_job *job = argument;
    job->outcome =
        job->nvrtc->CompileProgram(job->handle, job->options->count, job->options->items);
    return NULL;
}

/* NVRTC recurses as deep as the text nests, and the caller's stack may be small. This one has room
 * for all that jit/nesting.h lets through; only the pages that are touched take memory. */
static jp_status run_on_deep_stack(nvrtc_job *job) {
    enum { STACK_BYTES = 512 << 20 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run_job, job);
    pthread_attr_destroy(&attributes);
    if (error)
        return jpi_fail(JP_ERROR_OUT_OF_MEMORY,
                        "cannot start a thread with a stack of %d MiB for NVRTC: %s",
                        STACK_BYTES >> 20, strerror(error));
    pthread_join(thread, NULL);
    return JP_OK;
}

/* What one run of NVRTC gives. */
typedef struct outputs {
    jpi_image log, ptx, cubin;
} outputs;

static void free_outputs(outputs *made) {
    free(made->log.bytes);
    free(made->ptx.bytes);
    free(made->cubin.bytes);
}

static jp_status fetch_outputs(const nvrtc_job *job, outputs *made) {
    const jpi_nvrtc *nvrtc = job->nvrtc;
    JPI_TRY(fetch(nvrtc, job->handle, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog, &made->log));
    if (job->outcome != NVRTC_SUCCESS)
        return nvrtc_failure(nvrtc, job->outcome, made->log.bytes);
    JPI_TRY(fetch(nvrtc, job->handle, nvrtc->GetPTXSize, nvrtc->GetPTX, &made->ptx));
    return fetch(nvrtc, job->handle, nvrtc->GetCUBINSize, nvrtc->GetCUBIN, &made->cubin);
}

/* Replaces what `made` holds. */
static jp_status run_nvrtc(const jpi_nvrtc *nvrtc, const jpi_program *program,
                           const option_list *options, outputs *made) {
    free_outputs(made);
    *made = (outputs){.ptx.format = JPI_IMAGE_PTX, .cubin.format = JPI_IMAGE_CUBIN};
    nvrtc_job job = {.nvrtc = nvrtc, .options = options};
    JPI_TRY(create_program(nvrtc, program, &job.handle));
    jp_status status = run_on_deep_stack(&job);
    if (status == JP_OK)
        status = fetch_outputs(&job, made);
    nvrtc->DestroyProgram(&job.handle);
    return status;
}

static option_list run_options(const jpi_compiler *compiler, const char *architecture,
                               const jpi_toolkit *toolkit) {
    option_list options = code_options(compiler);
    add(&options, architecture);
    if (!toolkit->count) /* whose headers include those beside them */
        add(&options, "--no-source-include");
    for (int k = 0; k < toolkit->count; k++)
        add(&options, toolkit->include_options[k]);
    add(&options, "--modify-stack-limit=false"); /* the limit belongs to the whole process */
    add(&options, "--minimal");
    if (compiler->nvrtc.version >= 12090)
        add(&options, "--no-cache"); /* else NVRTC starts the driver, for a cache of its own */
    if (compiler->logger->callback || compiler->logger->to_stderr)
        add(&options, "--ptxas-options=-v");
    return options;
}

static jp_status assemble_unfused(const jpi_nvrtc *nvrtc, const option_list *options,
                                  outputs *made) {
    JPI_TRY(jpi_unfuse_clamps(&made->ptx));
    char *source;
    JPI_TRY(jpi_ptx_as_source(&made->ptx, &source));
    jp_status status = run_nvrtc(nvrtc, &(jpi_program){.source = source}, options, made);
    free(source);
    return status;
}

/* Few kernels have the fault, and those are as fast once their clamps are rewritten. What that
 * misses, such as a clamp in inline PTX, is built with no optimisation. */
static jp_status mend_clamps(const jpi_compiler *compiler, const jpi_program *program, int sm,
                             option_list options, outputs *made) {
    jp_status status = assemble_unfused(&compiler->nvrtc, &options, made);
    if (status == JP_OK && !jpi_has_clamp_fault(&made->cubin, sm))
        return JP_OK;
    if (status != JP_OK && status != JP_ERROR_COMPILE)
        return status;
    jpi_log(compiler->logger, JP_LOG_WARNING,
            "%s gets a clamp in %s wrong, so the kernel is not optimised; NVRTC 13.4 gets it right",
            compiler->nvrtc.name, program->entry);
    add(&options, "--ptxas-options=-O0");
    return run_nvrtc(&compiler->nvrtc, program, &options, made);
}

static jp_status build(const jpi_compiler *compiler, const jpi_program *program,
                       const jpi_toolkit *toolkit, outputs *made, jpi_image **image) {
    const jpi_nvrtc *nvrtc = &compiler->nvrtc;
    int target = compiler->device.arch / 10, sm = nearest_supported(nvrtc, target);
    if (sm < JPI_OLDEST_SM)
        return jpi_fail(JP_ERROR_NO_COMPILER, "%s (%s) is too new for sm_%d; pin an older one",
                        nvrtc->name, nvrtc->path, target);
    bool ptx = compiler->through_ptx || sm != target;
    *image = ptx ? &made->ptx : &made->cubin;
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d", ptx ? "compute" : "sm",
             sm);
    option_list options = run_options(compiler, architecture, toolkit);
    if (ptx)
        add(&options, "-DJP_PTX_ONLY");
    JPI_TRY(run_nvrtc(nvrtc, program, &options, made));
    if (ptx) /* the driver has a ptxas of its own, whose work we never see */
        return jpi_unfuse_clamps(&made->ptx);
    if (nvrtc->version < 13040 && jpi_has_clamp_fault(&made->cubin, sm))
        return mend_clamps(compiler, program, sm, options, made);
    return JP_OK;
}

static jp_status compile(jpi_compiler *compiler, const jpi_program *program,
                         jpi_compilation *result) {
    JPI_TRY(load_on_first_need(compiler));
    snprintf(result->compiler, sizeof result->compiler, "%s", compiler->nvrtc.name);
    outputs made = {0};
    jpi_image *image = NULL;
    jpi_toolkit toolkit = {0};
    jp_status status = program->uses_toolkit ? jpi_find_toolkit(&compiler->nvrtc, &toolkit) : JP_OK;
    if (status == JP_OK)
        status = build(compiler, program, &toolkit, &made, &image);
    jpi_free_toolkit(&toolkit);
    if (status == JP_OK) {
        result->image = *image;
        image->bytes = NULL;
    }
    result->log = made.log.bytes;
    made.log.bytes = NULL;
    free_outputs(&made);
    return status;
}

jp_status jpi_compile_with_nvrtc(jpi_device *device, const jpi_program *program,
                                 jpi_compilation *result) {
    jpi_compiler *compiler = (jpi_compiler *)device;
    *result = (jpi_compilation){0};
    JPI_TRY(enter_nvrtc());
    jp_status status = compile(compiler, program, result);
    leave_nvrtc();
    if (status == JP_OK)
        log_resources(compiler, program->entry, result->log);
    return status;
}
