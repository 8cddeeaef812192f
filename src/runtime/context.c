#include "runtime/context.h"

#include "base/fork.h"
#include "base/versioned.h"
#include "runtime/memory.h"
#include "runtime/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static jp_status open_device(jp_context *context, const jpi_options *settings) {
    const jp_context_options *options = &settings->options;
    jpi_device_options device_options = {.ordinal = options->device,
                                         .target = options->target,
                                         .nvrtc = options->nvrtc,
                                         .fused_multiply_add = options->fused_multiply_add,
                                         .fast_math = options->fast_math,
                                         .line_info = options->line_info,
                                         .max_shared_bytes = settings->max_shared_bytes,
                                         .logger = &context->logger};
    switch (options->backend) {
    case JP_BACKEND_CPU:
        return jpi_open_cpu(&device_options, &context->device);
    case JP_BACKEND_COMPILE_ONLY:
        return jpi_open_compile_only(&device_options, &context->device);
    default:
        return jpi_open_cuda(&device_options, &context->device);
    }
}

/* Each line is appended by itself, so several processes can share the file. */
static jp_status open_trace(jp_context *context, const char *path) {
    if (!*path)
        return JP_OK;
    context->logger.trace = fopen(path, "ae");
    if (!context->logger.trace)
        return jpi_fail(JP_ERROR_INVALID, "JITPRIM_TRACE: cannot write %s: %s", path,
                        strerror(errno));
    setlinebuf(context->logger.trace);
    return JP_OK;
}

static jp_status open_recorder(jp_context *context, const jpi_options *settings) {
    if (!*settings->record)
        return JP_OK;
    jp_context_options options = settings->options;
    const jpi_include_path *kept = &context->include_path;
    options.headers = kept->headers;
    options.include_dirs = (const char *const *)kept->dirs;
    options.include_dir_count = kept->dir_count;
    char *path;
    JPI_TRY(jpi_settings_path(settings->record, &path));
    jp_status status = jpi_recorder_open(path, &options, &context->recorder);
    free(path);
    return status;
}

static jp_status open_bad_data(jp_context *context) {
    void *previous;
    JPI_TRY(jpi_context_enter(context, &previous));
    jp_status status = jpi_bad_data_create(context->device, &context->bad_data);
    jpi_context_leave(context, previous);
    return status;
}

static jp_status open_parts(jp_context *context, const jpi_options *settings) {
    const jp_context_options *options = &settings->options;
    JPI_TRY(open_trace(context, settings->trace));
    jpi_cache_options cache_options = {.dir = options->cache_dir,
                                       .no_dir = options->no_disk_cache,
                                       .read_only_dirs = options->read_only_cache_dirs,
                                       .read_only_dir_count = options->read_only_cache_dir_count,
                                       .is_being_filled =
                                           options->backend == JP_BACKEND_COMPILE_ONLY,
                                       .max_bytes = options->cache_max_bytes,
                                       .logger = &context->logger};
    JPI_TRY(jpi_cache_open(&cache_options, &context->cache));
    JPI_TRY(open_device(context, settings));
    JPI_TRY(open_bad_data(context));
    JPI_TRY(jpi_tuning_create(context->device, secure_getenv("JITPRIM_TUNE"), &context->tuning));
    JPI_TRY(jpi_include_path_open(&context->include_path, options));
    JPI_TRY(open_recorder(context, settings));
    jpi_builder builder = {context->device, context->cache, &context->logger,
                           &context->include_path};
    return jpi_jit_create(&builder, &context->jit);
}

/* A device that was reset cannot be entered, and then only the host's side is freed. */
static void close_device(jp_context *context) {
    void *previous;
    bool entered = jpi_context_enter(context, &previous) == JP_OK;
    jpi_free_all_stranded(context, entered);
    jpi_jit_destroy(context->jit);
    jpi_bad_data_destroy(context->bad_data, context->device, !entered);
    if (entered)
        jpi_context_leave(context, previous);
    context->device->backend->close(context->device);
}

static void free_context(jp_context *context) {
    if (context->device)
        close_device(context);
    jpi_cache_close(context->cache);
    jpi_recorder_close(context->recorder);
    jpi_include_path_close(&context->include_path);
    pthread_mutex_destroy(&context->stranded_lock);
    jpi_tuning_destroy(context->tuning);
    if (context->logger.trace)
        (void)fclose(context->logger.trace);
    free(context);
}

jp_status jp_context_create(const jp_context_options *options, jp_context **context) {
    return jpi_context_create_for(options, 0, context);
}

jp_status jpi_context_create_for(const jp_context_options *options, uint32_t max_shared_bytes,
                                 jp_context **context) {
    if (!context)
        return jpi_fail(JP_ERROR_NULL, "jp_context_create: `context` is NULL");
    *context = NULL;
    jpi_options settings = {.max_shared_bytes = max_shared_bytes};
    JPI_TRY(jpi_read_options(options, &settings));
    options = &settings.options;

    jp_context *created = malloc(sizeof *created);
    if (!created)
        return jpi_no_memory();
    *created = (jp_context){.logger = {options->log, options->user, settings.log_to_stderr},
                            .backend = options->backend,
                            .allocate = options->allocate,
                            .deallocate = options->deallocate,
                            .user = options->user,
                            .fork_generation = jpi_fork_generation(),
                            .stranded_lock = PTHREAD_MUTEX_INITIALIZER};
    jp_status status = open_parts(created, &settings);
    if (status == JP_OK)
        *context = created;
    else
        free_context(created);
    return status;
}

void jp_context_destroy(jp_context *context) {
    /* In the child of a fork, threads that no longer exist may hold the context's locks. */
    if (context && context->fork_generation == jpi_fork_generation())
        free_context(context);
}

jp_status jpi_check_context(const jp_context *context) {
    if (!context)
        return jpi_fail(JP_ERROR_NULL, "the context is NULL");
    if (context->fork_generation != jpi_fork_generation())
        return jpi_fail(JP_ERROR_FORKED,
                        "the context was created before a fork(), and only the parent can use it");
    return JP_OK;
}

jp_status jp_context_get_info(jp_context *context, jp_context_info *info) {
    JPI_TRY(jpi_check_context(context));
    jpi_jit_counts counts = jpi_jit_get_counts(context->jit);
    jp_context_info ours = {.backend = context->backend,
                            .backend_name = context->device->backend->name,
                            .device_name = context->device->name,
                            .target = context->device->target,
                            .cache_dir = jpi_cache_dir(context->cache),
                            .memory_hits = counts.memory_hits,
                            .disk_hits = counts.disk_hits,
                            .compiles = counts.compiles,
                            .compile_seconds = counts.compile_seconds};
    return jpi_write_versioned(info, &ours, sizeof ours, "info");
}

jp_status jpi_context_enter(jp_context *context, void **previous) {
    JPI_TRY(jpi_check_context(context));
    return context->device->backend->enter(context->device, previous);
}

void jpi_context_leave(jp_context *context, void *previous) {
    context->device->backend->leave(context->device, previous);
}
