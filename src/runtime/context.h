/* The context, as the rest of the library sees it. */
#ifndef JPI_CONTEXT_H
#define JPI_CONTEXT_H

#include "jit/jit.h"
#include "recording/recorder.h"
#include "runtime/bad_data.h"
#include "tuning/tuning.h"

#include <pthread.h>

struct jp_context {
    jpi_device *device;
    jpi_cache *cache;
    jpi_include_path include_path;
    jpi_recorder *recorder; /* NULL without JITPRIM_RECORD */
    jpi_jit *jit;
    jpi_tuning *tuning;
    jpi_bad_data *bad_data;
    jpi_logger logger;
    uint32_t backend; /* JP_BACKEND_ */
    void *(*allocate)(void *user, uint64_t bytes, void *stream);
    void (*deallocate)(void *user, void *memory, void *stream);
    void *user;
    unsigned fork_generation;
    pthread_mutex_t stranded_lock;
    struct jpi_stranded *stranded; /* see memory.h */
};

/* jp_context_create. With no device, plans are for a GPU with that much shared memory, unless it is 0. */
jp_status jpi_context_create_for(const jp_context_options *options, uint32_t max_shared_bytes,
                                 jp_context **context);

/* Refuses NULL, and a context from before a fork(). */
jp_status jpi_check_context(const jp_context *context);

/* Checks the context, then makes its device current until jpi_context_leave. */
jp_status jpi_context_enter(jp_context *context, void **previous);
void jpi_context_leave(jp_context *context, void *previous);

#endif
