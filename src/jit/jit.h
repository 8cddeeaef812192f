/* From a specialisation to a loaded kernel: the memory cache, then the disk, then the compiler. */
#ifndef JPI_JIT_H
#define JPI_JIT_H

#include "backend/backend.h"
#include "cache/cache.h"

typedef struct jpi_jit jpi_jit;
typedef struct jpi_kernel jpi_kernel;
typedef struct jpi_spec jpi_spec;

typedef struct jpi_jit_counts {
    uint64_t memory_hits, disk_hits, compiles;
    double compile_seconds;
} jpi_jit_counts;

/* Checks and copies the user's headers. The device, the cache and the logger outlive the result. */
jp_status jpi_jit_create(jpi_device *device, jpi_cache *cache, const jpi_logger *logger,
                         const jp_header *headers, size_t header_count, jpi_jit **jit);

/* Unloads every kernel, so the device must be current. NULL is ignored. */
void jpi_jit_destroy(jpi_jit *jit);

jpi_jit_counts jpi_jit_get_counts(jpi_jit *jit);

/* Finds or builds the kernel, which stays loaded until it is released. `compiled` says whether this
 * very call ran the compiler. Threads that ask for the same kernel share one compile. */
jp_status jpi_jit_fetch(jpi_jit *jit, const jpi_spec *spec, jpi_kernel **kernel, bool *compiled);

jpi_function *jpi_kernel_function(const jpi_kernel *kernel);

/* `for_ever` keeps the kernel as long as the cache, for a graph that refers to it. */
void jpi_jit_release(jpi_kernel *kernel, bool for_ever);

#endif
