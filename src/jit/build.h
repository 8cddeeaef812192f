/* What follows a miss in memory: write the source, then take the image from disk or compile it. */
#ifndef JPI_BUILD_H
#define JPI_BUILD_H

#include "backend/backend.h"
#include "jit/spec.h"

typedef struct jpi_builder {
    jpi_device *device;
    jpi_cache *cache;
    const jpi_logger *logger;
    jpi_source_file *headers;
    size_t header_count;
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

/* Checks and copies the user's headers. Drop them also after a failure. */
jp_status jpi_builder_keep_headers(jpi_builder *builder, const jp_header *headers, size_t count);
void jpi_builder_drop_headers(jpi_builder *builder);

jp_status jpi_build(const jpi_builder *builder, const jpi_spec *spec, jpi_notice notice,
                    jpi_built *built);

#endif
