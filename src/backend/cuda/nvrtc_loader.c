#include "backend/cuda/nvrtc_loader.h"

#include "config.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { OLDEST_MAJOR = 12, OLDEST_MINOR = 4, NEWEST_MAJOR = 13 };

/* Where the library lies below a toolkit or conda prefix, a site-packages, and a Python prefix. */
#define IN_TOOLKIT "{lib64,lib,targets/*/lib}"
#define IN_PACKAGES "nvidia/*/lib"
#define IN_PYTHON "lib*/python3*/{site,dist}-packages/" IN_PACKAGES

static void *open_for_ever(const char *file) {
    return dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

static bool open_beside(const char *path, const char *name) {
    char file[PATH_MAX];
    int folder_length = (int)(basename(path) - path);
    return snprintf(file, sizeof file, "%.*s%s", folder_length, path, name) < (int)sizeof file &&
           open_for_ever(file);
}

/* NVRTC opens its builtins by their bare name, which finds them once they are loaded. */
static jp_status load_builtins(const jpi_nvrtc *nvrtc, int major, int minor) {
    char name[64], real_path[PATH_MAX];
    snprintf(name, sizeof name, "libnvrtc-builtins%s.so.%d.%d",
             strstr(basename(nvrtc->path), ".alt.") ? ".alt" : "", major, minor);
    if (open_beside(nvrtc->path, name) ||
        (realpath(nvrtc->path, real_path) && open_beside(real_path, name)) || open_for_ever(name))
        return JP_OK;
    return jpi_fail(JP_ERROR_NO_COMPILER,
                    "NVRTC is incomplete: %s must be in the same folder as %s, but is missing or "
                    "damaged",
                    name, nvrtc->path);
}

static jp_status find_functions(void *library, const char *file, jpi_nvrtc *nvrtc) {
#define WANTED(name) {"nvrtc" #name, (void **)&nvrtc->name},
    const struct {
        const char *name;
        void **slot;
    } wanted[] = {JPI_NVRTC_FUNCTIONS(WANTED)};
#undef WANTED
    for (size_t k = 0; k < JPI_LENGTH(wanted); k++) {
        *wanted[k].slot = dlsym(library, wanted[k].name);
        if (!*wanted[k].slot)
            return jpi_fail(JP_ERROR_NO_COMPILER, "%s is not NVRTC %d or later: it has no %s", file,
                            OLDEST_MAJOR, wanted[k].name);
    }
    return JP_OK;
}

static jp_status adopt(void *library, const char *file, jpi_nvrtc *nvrtc) {
    JPI_TRY(find_functions(library, file, nvrtc));
    Dl_info origin;
    nvrtc->path = dladdr(nvrtc->Version, &origin) ? origin.dli_fname : "libnvrtc";

    int major = 0, minor = 0;
    nvrtc->Version(&major, &minor);
    if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR))
        return jpi_fail(JP_ERROR_NO_COMPILER,
                        "%s is NVRTC %d.%d, which can compile wrong code; install %d.%d or later, "
                        "or set JITPRIM_NVRTC to such a file",
                        nvrtc->path, major, minor, OLDEST_MAJOR, OLDEST_MINOR);
    nvrtc->version = major * 1000 + minor * 10;
    snprintf(nvrtc->name, sizeof nvrtc->name, "nvrtc %d.%d", major, minor);

    if (nvrtc->GetNumSupportedArchs(&nvrtc->arch_count) != NVRTC_SUCCESS ||
        nvrtc->arch_count > (int)JPI_LENGTH(nvrtc->archs) ||
        nvrtc->GetSupportedArchs(nvrtc->archs) != NVRTC_SUCCESS)
        return jpi_fail(JP_ERROR_NO_COMPILER, "%s does not list its targets", file);
    return load_builtins(nvrtc, major, minor);
}

jp_status jpi_load_nvrtc(const char *file, jpi_nvrtc *nvrtc) {
    void *library = open_for_ever(file);
    if (!library)
        return jpi_fail(JP_ERROR_NO_COMPILER,
                        "cannot load the NVRTC that options.nvrtc or JITPRIM_NVRTC names: %s",
                        dlerror());
    return adopt(library, file, nvrtc);
}

typedef struct search {
    int newest_major;
    jpi_nvrtc *nvrtc;
    bool explained; /* an NVRTC was there but did not work, and the thread's message says why */
} search;

static bool try_file(search *state, const char *file) {
    void *library = open_for_ever(file);
    if (!library)
        return false;
    if (adopt(library, file, state->nvrtc) == JP_OK)
        return true;
    state->explained = true;
    return false;
}

static bool try_loader(search *state) {
    for (int major = state->newest_major; major >= OLDEST_MAJOR; major--) {
        char name[32];
        snprintf(name, sizeof name, "libnvrtc.so.%d", major);
        if (try_file(state, name))
            return true;
    }
    return false;
}

/* `root` is a plain path, whatever it holds; `below` is a pattern. For globfree. */
static glob_t find_below(const char *root, const char *below) {
    glob_t found = {0};
    if (!root || !*root || strlen(root) >= PATH_MAX)
        return found;
    char pattern[2 * PATH_MAX + 256];
    size_t length = 0;
    for (; *root; root++) {
        if (strchr("\\*?[]{},", *root))
            pattern[length++] = '\\';
        pattern[length++] = *root;
    }
    snprintf(pattern + length, sizeof pattern - length, "/%s", below);
    glob(pattern, GLOB_BRACE, NULL, &found);
    return found;
}

static bool try_below(search *state, const char *root, const char *folders) {
    bool found = false;
    for (int major = state->newest_major; major >= OLDEST_MAJOR && !found; major--) {
        char below[128];
        snprintf(below, sizeof below, "%s/libnvrtc.so.%d", folders, major);
        glob_t files = find_below(root, below);
        for (size_t k = 0; k < files.gl_pathc && !found; k++)
            found = try_file(state, files.gl_pathv[k]);
        globfree(&files);
    }
    return found;
}

typedef struct package_folders {
    size_t count;
    char *paths[8];
} package_folders;

static int note_package_folder(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    package_folders *folders = data;
    const char *mark = strstr(object->dlpi_name, "-packages/");
    if (!mark)
        return 0;
    size_t length = (size_t)(strchr(mark, '/') - object->dlpi_name);
    for (size_t k = 0; k < folders->count; k++)
        if (strncmp(folders->paths[k], object->dlpi_name, length) == 0)
            return 0;
    folders->paths[folders->count++] = strndup(object->dlpi_name, length);
    return !folders->paths[folders->count - 1] || folders->count == JPI_LENGTH(folders->paths);
}

/* A running Python gives its packages away through the extension modules that it has loaded, and
 * through the name that it was started by, which in a virtual environment is PREFIX/bin/NAME. */
static bool try_running_python(search *state) {
    if (!dlsym(RTLD_DEFAULT, "Py_IsInitialized") || getauxval(AT_SECURE))
        return false;
    char prefix[PATH_MAX];
    const char *program = (const char *)getauxval(AT_EXECFN);
    if (!program)
        return false;
    snprintf(prefix, sizeof prefix, "%.*s..", (int)(basename(program) - program), program);
    bool found = try_below(state, prefix, IN_PYTHON) || try_below(state, prefix, IN_TOOLKIT);

    package_folders folders = {0};
    dl_iterate_phdr(note_package_folder, &folders);
    for (size_t k = 0; k < folders.count; k++) {
        found = found || try_below(state, folders.paths[k], IN_PACKAGES);
        free(folders.paths[k]);
    }
    return found;
}

jp_status jpi_find_nvrtc(int driver_version, jpi_nvrtc *nvrtc) {
    search state = {.newest_major = NEWEST_MAJOR, .nvrtc = nvrtc};
    if (driver_version && driver_version / 1000 < NEWEST_MAJOR)
        state.newest_major = driver_version / 1000;
    const char *conda = secure_getenv("CONDA_PREFIX");
    if (try_loader(&state) || try_below(&state, secure_getenv("CUDA_HOME"), IN_TOOLKIT) ||
        try_below(&state, secure_getenv("CUDA_PATH"), IN_TOOLKIT) ||
        try_below(&state, conda, IN_TOOLKIT) ||
        try_below(&state, secure_getenv("VIRTUAL_ENV"), IN_PYTHON) ||
        try_below(&state, conda, IN_PYTHON) || try_running_python(&state) ||
        try_below(&state, "/usr/local/cuda", IN_TOOLKIT) ||
        try_below(&state, JPI_CUDA_ROOT, IN_TOOLKIT))
        return JP_OK;
    if (state.explained)
        return JP_ERROR_NO_COMPILER;
    return jpi_fail(JP_ERROR_NO_COMPILER,
                    "a kernel must be compiled, but there is no %s on the loader's path, in "
                    "CUDA_HOME, in the conda or Python environment, or in /usr/local/cuda; install "
                    "NVRTC, or set JITPRIM_NVRTC to the file",
                    state.newest_major > OLDEST_MAJOR ? "libnvrtc.so.13 or libnvrtc.so.12"
                                                      : "libnvrtc.so.12 (the driver is CUDA 12)");
}

static jp_status add_include_dirs(jpi_toolkit *toolkit, const char *root, const char *below) {
    glob_t dirs = find_below(root, below);
    jp_status status = JP_OK;
    for (size_t k = 0; k < dirs.gl_pathc && toolkit->count < JPI_MAX_TOOLKIT_DIRS && !status; k++)
        if (asprintf(&toolkit->include_options[toolkit->count], "-I%s", dirs.gl_pathv[k]) < 0)
            status = jpi_no_memory();
        else
            toolkit->count++;
    globfree(&dirs);
    return status;
}

jp_status jpi_find_toolkit(const jpi_nvrtc *nvrtc, jpi_toolkit *toolkit) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(nvrtc->path) - nvrtc->path),
             nvrtc->path);
    /* As a toolkit, conda and the wheels of CUDA 12 lay them out. */
    JPI_TRY(add_include_dirs(toolkit, folder,
                             "{..,../targets/*,../../{cuda_runtime,cuda_cccl,cuda_nvcc,curand}}"
                             "/include{,/cccl}"));
    const char *roots[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                           "/usr/local/cuda", JPI_CUDA_ROOT};
    for (size_t k = 0; k < JPI_LENGTH(roots); k++)
        JPI_TRY(add_include_dirs(toolkit, roots[k], "include{,/cccl}"));
    return JP_OK;
}

void jpi_free_toolkit(jpi_toolkit *toolkit) {
    for (int k = 0; k < toolkit->count; k++)
        free(toolkit->include_options[k]);
}
