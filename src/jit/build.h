/* What follows a miss in memory: write the source, then take the image from disk or compile it. */
#ifndef JPI_BUILD_H
#define JPI_BUILD_H

#include "backend/backend.h"
#include "jit/includes.h"
#include "jit/spec.h"

typedef struct jpi_builder {
    jpi_device *device;
    jpi_cache *cache;
    const jpi_logger *logger;
    const jpi_include_path *include_path;
} jpi_builder;

/* Told when a kernel is not on disk, before the compiler starts. `call` may be NULL. */
typedef struct jpi_notice {
    void (*call)(void *user);
    void *user;
} jpi_notice;

typedef struct jpi_built {
    jpi_function *function;
    bool compiled; /* not found on disk */
    double compile_seconds;
} jpi_built;

jp_status jpi_build(const jpi_builder *builder, const jpi_spec *spec, jpi_notice notice,
                    jpi_built *built);

#endif
