/* jitprim cache build: compiles the calls of a JITPRIM_RECORD file, for GPUs that need not be here. */
#include "cli.h"

#include "backend/cuda/target.h"
#include "cache/folder.h"
#include "cache/index.h"
#include "recording/line.h"
#include "runtime/prepare.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Call {
    long line_number;
    char *line;
    jpi_recorded_call recorded;
} Call;

typedef struct Build {
    const Request *request;
    jpi_list calls;   /* Call, no two alike */
    jpi_list targets; /* jpi_target */
    uint64_t compiles;
} Build;

static jp_status add_target(Build *build, const char *name) {
    jpi_target target;
    JPI_TRY(jpi_parse_target(name, &target));
    return jpi_append(&build->targets, &target, sizeof target);
}

static jp_status read_targets(Build *build) {
    static const char separators[] = ",; \t\r\n";
    char *list = strdup(build->request->targets), *rest = list;
    jp_status status = list ? JP_OK : jpi_no_memory();
    for (const char *name; status == JP_OK && (name = strtok_r(rest, separators, &rest));)
        status = add_target(build, name);
    free(list);
    return status || build->targets.count ? status : jpi_fail(JP_ERROR_MISSING, "it is empty");
}

static jp_status add_call(Build *build, const char *line, long line_number) {
    for (size_t k = 0; k < build->calls.count; k++)
        if (strcmp(((Call *)build->calls.items)[k].line, line) == 0)
            return JP_OK;
    JPI_TRY(jpi_append(&build->calls, &(Call){line_number}, sizeof(Call)));
    Call *call = (Call *)build->calls.items + build->calls.count - 1;
    call->line = strdup(line);
    return call->line ? jpi_read_line(line, &call->recorded) : jpi_no_memory();
}

/* All of it is checked before anything is compiled. */
static int read_record(Build *build) {
    const char *path = build->request->operand;
    FILE *file = fopen(path, "re");
    if (!file)
        return complain("cannot read %s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    int status = EXIT_SUCCESS;
    ssize_t length;
    for (long number = 1; !status && (length = getline(&line, &room, file)) >= 0; number++) {
        if (strlen(line) < (size_t)length)
            status = complain("%s:%ld: the line is damaged: it has NUL bytes", path, number);
        else if (line[strspn(line, " \t\r\n")] && add_call(build, line, number) != JP_OK)
            status = complain("%s:%ld: %s", path, number, jp_last_error());
    }
    if (!status && ferror(file))
        status = complain("cannot read %s: %s", path, strerror(errno));
    if (!status && !build->calls.count)
        status = complain("%s holds no calls; run the program with JITPRIM_RECORD naming it", path);
    free(line);
    (void)fclose(file);
    return status;
}

/* Where the program's headers lay when it was recorded matters less than where they are now. */
static jp_status open_context(const Build *build, const Call *call, const char *target,
                              uint32_t shared_bytes, jp_context **context) {
    jp_context_options options = call->recorded.options;
    options.backend = JP_BACKEND_COMPILE_ONLY;
    options.target = target;
    options.cache_dir = build->request->dir;
    options.cache_max_bytes = UINT64_C(1) << 60;
    const char *include_path = getenv("JITPRIM_INCLUDE_PATH");
    if (include_path && *include_path)
        options.include_dir_count = 0;
    return jpi_context_create_for(&options, shared_bytes, context);
}

static jp_status build_call(Build *build, const Call *call, const char *target,
                            uint32_t shared_bytes) {
    jp_context *context;
    JPI_TRY(open_context(build, call, target, shared_bytes, &context));
    Progress progress = {.context = context, .compiled_before = build->compiles};
    snprintf(progress.task, sizeof progress.task, "%s: call %td of %zu, %s", target,
             call - (Call *)build->calls.items + 1, build->calls.count, call->recorded.name);
    start_progress(&progress);
    jp_prepare_info info = {.size = sizeof info};
    jp_status status =
        jpi_prepare_up_to(context, call->recorded.args, build->request->max_items, &info);
    stop_progress(&progress);
    build->compiles += info.compiles;
    if (status == JP_OK && jpi_cache_failure(context->cache))
        status = jpi_fail(JP_ERROR_INVALID, "%s", jpi_cache_failure(context->cache));
    jp_context_destroy(context);
    return status;
}

/* Plans depend on a GPU's shared memory, so each size among the GPUs that run the target gets its own.
 * One of those may refuse a call that the target itself allows. */
static int build_target(Build *build, jpi_target target) {
    char name[32];
    jpi_name_target(target, name, sizeof name);
    uint64_t before = build->compiles;
    const Call *calls = build->calls.items;
    for (const Call *call = calls; call < calls + build->calls.count; call++)
        for (uint32_t bytes = UINT32_MAX; (bytes = jpi_next_shared_bytes(target, bytes));) {
            jp_status status = build_call(build, call, name, bytes);
            if (status && !(status == JP_ERROR_LIMIT && bytes < jpi_max_shared_bytes(target.sm)))
                return complain("%s:%ld: cannot build %s for %s:\n%s", build->request->operand,
                                call->line_number, call->recorded.name, name, jp_last_error());
        }
    printf("%s: %zu call%s, %" PRIu64 " kernels compiled\n", name, build->calls.count,
           build->calls.count == 1 ? "" : "s", build->compiles - before);
    return EXIT_SUCCESS;
}

/* A cache is private, but this one is for others to read, as far as the umask allows. If a folder cannot
 * be made, the first store says why. */
static void make_folders(const char *dir) {
    for (const char *end = dir; *end;) {
        char path[PATH_MAX];
        end = strchrnul(end + 1, '/');
        snprintf(path, sizeof path, "%.*s", (int)(end - dir), dir);
        mkdir(path, 0755);
    }
}

/* The same for the files. */
static int share(const char *dir) {
    mode_t mask = umask(0);
    umask(mask);
    int folder, error = jpi_folder_open(dir, JPI_FOLDER_CREATE, &folder);
    if (error)
        return error;
    jpi_listing listing;
    error = jpi_folder_list(folder, JPI_ENTRY_SUFFIX, &listing);
    for (size_t k = 0; !error && k < listing.count; k++)
        if (fchmodat(folder, jpi_key_name(listing.files[k].key, JPI_ENTRY_SUFFIX).text,
                     0644 & ~mask, 0) != 0)
            error = errno;
    if (!error && ((listing.count && fchmodat(folder, JPI_INDEX_NAME, 0644 & ~mask, 0) != 0) ||
                   fchmod(folder, 0755 & ~mask) != 0))
        error = errno;
    free(listing.files);
    close(folder);
    return error;
}

static int build_all(Build *build) {
    if (read_targets(build) != JP_OK) {
        complain("--target: %s", jp_last_error());
        return EXIT_USAGE;
    }
    const char *dir = build->request->dir;
    int status = read_record(build);
    if (!status)
        make_folders(dir);
    for (size_t k = 0; !status && k < build->targets.count; k++)
        status = build_target(build, ((jpi_target *)build->targets.items)[k]);
    if (status)
        return status;
    Usage usage;
    int error = share(dir);
    if (error || (error = measure_cache(dir, &usage)))
        return complain("cannot change %s: %s", dir, jpi_folder_strerror(error));
    printf("%s: %zu kernels, %s\n", dir, usage.entries, size_text(usage.bytes).text);
    return EXIT_SUCCESS;
}

int cache_build(const Request *request) {
    /* The shell may still have it from the recording. */
    unsetenv("JITPRIM_RECORD");
    Build build = {request};
    int status = build_all(&build);
    for (size_t k = 0; k < build.calls.count; k++) {
        free(((Call *)build.calls.items)[k].line);
        jpi_free_recorded_call(&((Call *)build.calls.items)[k].recorded);
    }
    free(build.calls.items);
    free(build.targets.items);
    return status;
}
