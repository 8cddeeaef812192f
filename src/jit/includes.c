#include "jit/includes.h"

#include "base/versioned.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static jp_status check_header(const jp_header *headers, size_t k) {
    const jp_header *header = &headers[k];
    const char *name = header->name;
    if (!name || !header->source)
        return jpi_fail(JP_ERROR_NULL, "headers[%zu]: the name or the source is NULL", k);
    if (strnlen(name, JP_MAX_NAME_BYTES + 1) > JP_MAX_NAME_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "headers[%zu]: the name is longer than %d bytes", k,
                        JP_MAX_NAME_BYTES);
    if (strnlen(header->source, JP_MAX_SOURCE_BYTES + 1) > JP_MAX_SOURCE_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "headers[%zu]: the source of %s is longer than 1 MiB", k,
                        name);
    if (!jpi_all_zero(header->reserved, sizeof header->reserved))
        return jpi_fail(JP_ERROR_TOO_NEW, "headers[%zu] sets a reserved word", k);
    if (!*name || *name == '/' || strpbrk(name, "\"<>\\\r\n") || strstr(name, "..") ||
        strncmp(name, "jitprim/", strlen("jitprim/")) == 0)
        return jpi_fail(JP_ERROR_INVALID,
                        "headers[%zu]: the name \"%s\" must be a relative path outside jitprim/, "
                        "with no .., quotes, angle brackets or backslashes",
                        k, name);
    for (size_t other = 0; other < k; other++)
        if (strcmp(headers[other].name, name) == 0)
            return jpi_fail(JP_ERROR_INVALID, "headers: two are named %s", name);
    return JP_OK;
}

static jp_status keep_headers(jpi_include_path *path, const jp_header *headers, size_t count) {
    for (size_t k = 0; k < count; k++)
        JPI_TRY(check_header(headers, k));
    path->headers = calloc(count + 1, sizeof *path->headers);
    if (!path->headers)
        return jpi_no_memory();
    path->header_count = count;
    for (size_t k = 0; k < count; k++) {
        path->headers[k] = (jp_header){strdup(headers[k].name), strdup(headers[k].source)};
        if (!path->headers[k].name || !path->headers[k].source)
            return jpi_no_memory();
    }
    return JP_OK;
}

jp_status jpi_include_path_open(jpi_include_path *path, const jp_context_options *options) {
    JPI_TRY(keep_headers(path, options->headers, options->header_count));
    if (!options->include_dir_count)
        return jpi_settings_dirs("JITPRIM_INCLUDE_PATH", path->dirs, &path->dir_count);
    if (options->include_dir_count > JPI_MAX_DIRS)
        return jpi_fail(JP_ERROR_LIMIT, "options.include_dir_count is %zu; the limit is %d",
                        (size_t)options->include_dir_count, JPI_MAX_DIRS);
    for (size_t k = 0; k < options->include_dir_count; k++)
        JPI_TRY(jpi_settings_path(options->include_dirs[k], &path->dirs[path->dir_count++]));
    return JP_OK;
}

void jpi_include_path_close(jpi_include_path *path) {
    for (size_t k = 0; k < path->header_count; k++) {
        free((void *)path->headers[k].name);
        free((void *)path->headers[k].source);
    }
    free(path->headers);
    for (size_t k = 0; k < path->dir_count; k++)
        free(path->dirs[k]);
}

/* `name` in the folder of the file `sibling`. Too long a path is "", which names nothing. */
static const char *beside(const char *sibling, const char *name, char path[PATH_MAX]) {
    int folder_length = (int)(basename(sibling) - sibling);
    return snprintf(path, PATH_MAX, "%.*s%s", folder_length, sibling, name) < PATH_MAX ? path : "";
}

static jp_status try_given(const jpi_include_path *path, const char *name, jpi_header *found) {
    for (size_t k = 0; k < path->header_count && !found->name; k++)
        if (strcmp(path->headers[k].name, name) == 0) {
            *found = (jpi_header){strdup(name), &path->headers[k]};
            return found->name ? JP_OK : jpi_no_memory();
        }
    return JP_OK;
}

static jp_status try_file(const char *file, const char *name, jpi_header *found) {
    struct stat status;
    if (stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return JP_OK;
    *found = (jpi_header){strdup(name), NULL, strdup(file), status.st_dev, status.st_ino};
    return found->name && found->file ? JP_OK : jpi_no_memory();
}

jp_status jpi_find_near_header(const jpi_include_path *path, const jpi_header *parent,
                               const char *name, jpi_header *found) {
    *found = (jpi_header){NULL};
    char near_name[PATH_MAX], file[PATH_MAX];
    if (parent && *name != '/') {
        const char *near = beside(parent->name, name, near_name);
        JPI_TRY(parent->file ? try_file(beside(parent->file, name, file), near, found)
                             : try_given(path, near, found));
    }
    return try_given(path, name, found);
}

/* Build scripts often name these among their own folders. */
static bool is_of_toolkit(const char *dir) {
    static const char *const signs[] = {"cuda_fp16.h", "cuda/std/version"};
    for (size_t k = 0; k < JPI_LENGTH(signs); k++) {
        char file[PATH_MAX];
        struct stat status;
        if (snprintf(file, sizeof file, "%s/%s", dir, signs[k]) < PATH_MAX &&
            stat(file, &status) == 0)
            return true;
    }
    return false;
}

jp_status jpi_find_header_file(const jpi_include_path *path, const char *name, jpi_header *found) {
    *found = (jpi_header){NULL};
    if (*name == '/')
        return try_file(name, name, found);
    for (size_t k = 0; k < path->dir_count && !found->name; k++) {
        char file[PATH_MAX];
        if (snprintf(file, sizeof file, "%s/%s", path->dirs[k], name) < PATH_MAX &&
            !(jpi_is_toolkit_header(name) && is_of_toolkit(path->dirs[k])))
            JPI_TRY(try_file(file, name, found));
    }
    return JP_OK;
}

bool jpi_same_header(const jpi_header *a, const jpi_header *b) {
    return a->given == b->given && a->device == b->device && a->inode == b->inode;
}

static jp_status read_text(const jpi_header *header, FILE *file, char *text) {
    size_t size = fread(text, 1, JP_MAX_SOURCE_BYTES + 1, file);
    if (ferror(file))
        return jpi_fail(JP_ERROR_COMPILE, "cannot read %s: %s", header->file, strerror(errno));
    if (size > JP_MAX_SOURCE_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "the header %s is longer than 1 MiB", header->file);
    if (memchr(text, '\0', size))
        return jpi_fail(JP_ERROR_COMPILE,
                        "the header %s has NUL bytes; if it is UTF-16, save it as UTF-8",
                        header->file);
    text[size] = '\0';
    return JP_OK;
}

jp_status jpi_read_header(const jpi_header *header, char **text) {
    *text = NULL;
    if (header->given)
        return (*text = strdup(header->given->source)) ? JP_OK : jpi_no_memory();
    FILE *file = fopen(header->file, "re");
    if (!file)
        return errno == ENOMEM ? jpi_no_memory()
                               : jpi_fail(JP_ERROR_COMPILE, "cannot read %s: %s", header->file,
                                          strerror(errno));
    char *buffer = malloc(JP_MAX_SOURCE_BYTES + 1);
    jp_status status = buffer ? read_text(header, file, buffer) : jpi_no_memory();
    if (status == JP_OK && !(*text = strdup(buffer)))
        status = jpi_no_memory();
    free(buffer);
    (void)fclose(file);
    return status;
}

bool jpi_is_toolkit_header(const char *name) {
    static const char pattern[] =
        "@(@(cuda|nv|cub|thrust|cooperative_groups)/*|cuda_@(fp*|bf16|pipeline*|awbarrier*).h|"
        "@(cooperative_groups|cuComplex|curand_*|math_constants|mma).h)";
    return !strstr(name, "..") && fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}
