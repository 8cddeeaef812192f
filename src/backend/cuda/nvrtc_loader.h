/* Finding and loading NVRTC, which often lives in a pip or conda environment that the dynamic
 * loader knows nothing of. */
#ifndef JPI_NVRTC_LOADER_H
#define JPI_NVRTC_LOADER_H

#include "base/error.h"

#include <nvrtc.h>

#define JPI_NVRTC_FUNCTIONS(X)                                                                     \
    X(Version)                                                                                     \
    X(GetErrorString)                                                                              \
    X(GetNumSupportedArchs)                                                                        \
    X(GetSupportedArchs)                                                                           \
    X(CreateProgram)                                                                               \
    X(DestroyProgram)                                                                              \
    X(CompileProgram)                                                                              \
    X(GetProgramLogSize)                                                                           \
    X(GetProgramLog)                                                                               \
    X(GetCUBINSize)                                                                                \
    X(GetCUBIN)                                                                                    \
    X(GetPTXSize)                                                                                  \
    X(GetPTX)

/* A loaded NVRTC. It is never unloaded, so there is nothing to free. */
typedef struct jpi_nvrtc {
#define JPI_FIELD(name) __typeof__(nvrtc##name) *name;
    JPI_NVRTC_FUNCTIONS(JPI_FIELD)
#undef JPI_FIELD
    const char *path;
    int version;   /* 12040 for 12.4 */
    char name[32]; /* "nvrtc 12.4" */
    int arch_count;
    int archs[64]; /* 90 for sm_90 */
} jpi_nvrtc;

/* Loads this file, and the builtins that it needs. */
jp_status jpi_load_nvrtc(const char *file, jpi_nvrtc *nvrtc);

/* Loads the first NVRTC that works, of those whose code a driver of this version can run. With no
 * driver, give 0. */
jp_status jpi_find_nvrtc(int driver_version, jpi_nvrtc *nvrtc);

enum { JPI_MAX_TOOLKIT_DIRS = 16 };

/* The folders of the toolkit's headers, each as an option -I from malloc. */
typedef struct jpi_toolkit {
    int count;
    char *include_options[JPI_MAX_TOOLKIT_DIRS];
} jpi_toolkit;

/* Adds those that came with this NVRTC, and then those of the usual places. There may be none. Free
 * them also after a failure. */
jp_status jpi_find_toolkit(const jpi_nvrtc *nvrtc, jpi_toolkit *toolkit);
void jpi_free_toolkit(jpi_toolkit *toolkit);

#endif
