#include "backend/cpu/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static jp_status file_failure(const char *action, const char *path) {
    if (errno == ENOMEM)
        return jpi_no_memory();
    return jpi_fail(JP_ERROR_DEVICE, "the cpu back end cannot %s %s: %s", action, path,
                    strerror(errno));
}

jp_status jpi_temporary_create(jpi_temporary *folder) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    /* A name that is cut short loses its Xs, and mkdtemp refuses it. */
    snprintf(folder->path, sizeof folder->path - 1, "%s/jitprim-XXXXXX", parent);
    if (!mkdtemp(folder->path))
        return file_failure("make a temporary folder (see TMPDIR) in", parent);
    memcpy(strchr(folder->path, '\0'), "/", sizeof "/");
    return JP_OK;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void jpi_temporary_remove(const jpi_temporary *folder) {
    enum { OPEN_FOLDERS = 8 };
    nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static bool leads_out(const char *name) {
    for (const char *dots = name; (dots = strstr(dots, "..")); dots++)
        if ((dots == name || dots[-1] == '/') && (dots[2] == '/' || dots[2] == '\0'))
            return true;
    return name[0] == '/';
}

jp_status jpi_temporary_path(const jpi_temporary *folder, const char *name, char path[PATH_MAX]) {
    if (leads_out(name))
        return jpi_fail(JP_ERROR_UNSUPPORTED,
                        "header \"%s\": on the cpu back end a name cannot start with / or pass "
                        "through ..",
                        name);
    if (snprintf(path, PATH_MAX, "%s%s", folder->path, name) >= PATH_MAX)
        return jpi_fail(JP_ERROR_LIMIT, "the path of \"%s\" under TMPDIR is too long", name);
    return JP_OK;
}

jp_status jpi_temporary_write(const jpi_temporary *folder, const char *name, const void *bytes,
                              size_t size) {
    char path[PATH_MAX];
    JPI_TRY(jpi_temporary_path(folder, name, path));
    for (char *slash = path + strlen(folder->path); (slash = strchr(slash, '/')); slash++) {
        *slash = '\0';
        mkdir(path, S_IRWXU); /* if this matters, fopen fails too */
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    if (!file)
        return file_failure("create", path);
    bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written ? JP_OK : file_failure("write", path);
}

static jp_status read_open_file(FILE *file, const char *path, char **bytes, size_t *size) {
    struct stat info;
    if (fstat(fileno(file), &info) != 0)
        return file_failure("read", path);
    size_t length = (size_t)info.st_size;
    char *content = calloc(length + 1, 1);
    if (!content)
        return jpi_no_memory();
    if (fread(content, 1, length, file) != length) {
        free(content);
        return file_failure("read", path);
    }
    *bytes = content;
    *size = length;
    return JP_OK;
}

jp_status jpi_temporary_read(const jpi_temporary *folder, const char *name, char **bytes,
                             size_t *size) {
    char path[PATH_MAX];
    JPI_TRY(jpi_temporary_path(folder, name, path));
    FILE *file = fopen(path, "re");
    if (!file)
        return file_failure("open", path);
    jp_status status = read_open_file(file, path, bytes, size);
    fclose(file);
    return status;
}
