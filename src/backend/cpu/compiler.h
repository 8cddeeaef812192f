/* The host's C++ compiler, g++ or clang++, as JITPRIM_CXX and JITPRIM_CXXFLAGS set it up. */
#ifndef JPI_CPU_COMPILER_H
#define JPI_CPU_COMPILER_H

#include "backend/backend.h"
#include "backend/cpu/command.h"

#include <pthread.h>

typedef struct jpi_host_compiler {
    jpi_command program, flags;
    char *options; /* both as one text, for cache keys */
    bool debug_info;

    /* Asked of the compiler at the first compile, so that cache hits work without one. */
    pthread_mutex_t lock;
    char version[64];
    bool is_clang;
} jpi_host_compiler;

/* `compiler` starts as zeros, and must be closed even if this fails. */
jp_status jpi_host_compiler_open(jpi_host_compiler *compiler, const jpi_device_options *options);
void jpi_host_compiler_close(jpi_host_compiler *compiler);

jp_status jpi_host_compile(jpi_host_compiler *compiler, const jpi_program *program,
                           jpi_compilation *result);

#endif
