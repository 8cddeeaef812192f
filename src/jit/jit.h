/* From a specialisation to a loaded kernel: the memory cache, then the disk, then the compiler. */
#ifndef JPI_JIT_H
#define JPI_JIT_H

#include "jit/build.h"

typedef struct jpi_jit jpi_jit;
typedef struct jpi_kernel jpi_kernel;

typedef struct jpi_jit_counts {
    uint64_t memory_hits, disk_hits, compiles;
    double compile_seconds;
} jpi_jit_counts;

/* All that the builder points to outlives the result. */
jp_status jpi_jit_create(const jpi_builder *builder, jpi_jit **jit);

/* Unloads every kernel, so the device must be current. NULL is ignored. */
void jpi_jit_destroy(jpi_jit *jit);

jpi_jit_counts jpi_jit_get_counts(jpi_jit *jit);

typedef enum jpi_claim { JPI_LOADED, JPI_YOURS_TO_BUILD, JPI_BEING_BUILT } jpi_claim;

enum {
    JPI_CLAIM_WAITS = 1, /* for another thread's build, rather than give JPI_BEING_BUILT */
    JPI_CLAIM_COUNTS = 2 /* as a memory hit, if the kernel is loaded */
};

/* Gives the kernel, which stays until it is released. Threads that ask for the same one share one
 * build. */
jpi_claim jpi_jit_claim(jpi_jit *jit, jpi_key identity, unsigned how, jpi_kernel **kernel);

/* What must follow JPI_YOURS_TO_BUILD. A failure releases the kernel. It adds 1 to `compiles` if
 * the kernel was not on disk. */
jp_status jpi_jit_build(jpi_jit *jit, const jpi_spec *spec, jpi_kernel *kernel, jpi_notice notice,
                        uint32_t *compiles);

/* Unloads the kernels past the table's bound that have been unused for longest. Unloading spoils a
 * capture, even a relaxed one, so none may be in progress. */
void jpi_jit_trim(jpi_jit *jit);

jpi_function *jpi_kernel_function(const jpi_kernel *kernel);

/* `for_ever` keeps the kernel as long as the cache, for a graph that refers to it. */
void jpi_jit_release(jpi_kernel *kernel, bool for_ever);

#endif
