/* The kernels in memory: a bounded table, whose lock is never held while one is built. */
#include "jit/jit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Past MAX_KERNELS, the one unused for longest is unloaded; the disk still has it. */
enum { BUCKETS = 1024, MAX_KERNELS = 400 };

struct jpi_kernel {
    jpi_kernel *next;
    jpi_key identity;
    jpi_function *function;
    uint64_t last_use;
    atomic_int users; /* it rises under the lock alone */
    atomic_bool for_ever;
    bool ready; /* else a thread is building it */
};

struct jpi_jit {
    jpi_builder builder;
    pthread_mutex_t lock;
    pthread_cond_t build_ended;
    jpi_jit_counts counts;
    uint64_t clock;
    size_t kernel_count;
    atomic_bool has_grown; /* since it was last trimmed */
    jpi_kernel *buckets[BUCKETS];
};

jp_status jpi_jit_create(const jpi_builder *builder, jpi_jit **jit) {
    *jit = calloc(1, sizeof **jit);
    if (!*jit)
        return jpi_no_memory();
    (*jit)->builder = *builder;
    pthread_mutex_init(&(*jit)->lock, NULL);
    pthread_cond_init(&(*jit)->build_ended, NULL);
    return JP_OK;
}

static void discard(jpi_jit *jit, jpi_kernel *kernel) {
    jpi_device *device = jit->builder.device;
    if (kernel && kernel->function)
        device->backend->unload(device, kernel->function);
    free(kernel);
}

void jpi_jit_destroy(jpi_jit *jit) {
    if (!jit)
        return;
    for (size_t k = 0; k < BUCKETS; k++)
        for (jpi_kernel *kernel = jit->buckets[k], *next; kernel; kernel = next) {
            next = kernel->next;
            discard(jit, kernel);
        }
    pthread_cond_destroy(&jit->build_ended);
    pthread_mutex_destroy(&jit->lock);
    free(jit);
}

jpi_jit_counts jpi_jit_get_counts(jpi_jit *jit) {
    pthread_mutex_lock(&jit->lock);
    jpi_jit_counts counts = jit->counts;
    pthread_mutex_unlock(&jit->lock);
    return counts;
}

/* The link that points to the kernel, or the NULL at the end of its chain. */
static jpi_kernel **find(jpi_jit *jit, jpi_key identity) {
    jpi_kernel **link = &jit->buckets[identity.low % BUCKETS];
    while (*link &&
           ((*link)->identity.low != identity.low || (*link)->identity.high != identity.high))
        link = &(*link)->next;
    return link;
}

static jpi_kernel *take_out(jpi_jit *jit, jpi_kernel *kernel) {
    *find(jit, kernel->identity) = kernel->next;
    jit->kernel_count--;
    return kernel;
}

static jpi_kernel *take_out_surplus(jpi_jit *jit) {
    jpi_kernel *oldest = NULL;
    for (size_t k = 0; k < BUCKETS && jit->kernel_count > MAX_KERNELS; k++)
        for (jpi_kernel *kernel = jit->buckets[k]; kernel; kernel = kernel->next)
            if (!kernel->users && !kernel->for_ever &&
                (!oldest || kernel->last_use < oldest->last_use))
                oldest = kernel;
    return oldest ? take_out(jit, oldest) : NULL;
}

jpi_claim jpi_jit_claim(jpi_jit *jit, jpi_key identity, unsigned how, jpi_kernel **kernel) {
    pthread_mutex_lock(&jit->lock);
    jpi_kernel **link;
    while (*(link = find(jit, identity)) && !(*link)->ready && (how & JPI_CLAIM_WAITS))
        pthread_cond_wait(&jit->build_ended, &jit->lock);
    jpi_claim claim = !*link ? JPI_YOURS_TO_BUILD : (*link)->ready ? JPI_LOADED : JPI_BEING_BUILT;
    if (!*link && (*link = calloc(1, sizeof **link))) {
        (*link)->identity = identity;
        jit->kernel_count++;
    }
    *kernel = claim == JPI_BEING_BUILT ? NULL : *link;
    if (*kernel) {
        (*kernel)->users++;
        (*kernel)->last_use = ++jit->clock;
    }
    jit->counts.memory_hits += claim == JPI_LOADED && (how & JPI_CLAIM_COUNTS);
    pthread_mutex_unlock(&jit->lock);
    return claim;
}

jp_status jpi_jit_build(jpi_jit *jit, const jpi_spec *spec, jpi_kernel *kernel, jpi_notice notice,
                        uint32_t *compiles) {
    if (!kernel)
        return jpi_no_memory();
    jpi_built built;
    jp_status status = jpi_build(&jit->builder, spec, notice, &built);
    *compiles += built.compiled;

    pthread_mutex_lock(&jit->lock);
    jit->counts.compiles += built.compiled;
    jit->counts.disk_hits += !status && !built.compiled;
    jit->counts.compile_seconds += built.compile_seconds;
    kernel->function = status ? NULL : built.function;
    kernel->ready = true;
    /* After a failure each waiting thread builds for itself, and so gets its own message. */
    jpi_kernel *unwanted = status ? take_out(jit, kernel) : NULL;
    jit->has_grown = true;
    pthread_cond_broadcast(&jit->build_ended);
    pthread_mutex_unlock(&jit->lock);
    discard(jit, unwanted);
    return status;
}

void jpi_jit_trim(jpi_jit *jit) {
    while (jit->has_grown) {
        pthread_mutex_lock(&jit->lock);
        jpi_kernel *surplus = take_out_surplus(jit);
        jit->has_grown = surplus != NULL;
        pthread_mutex_unlock(&jit->lock);
        discard(jit, surplus);
    }
}

jpi_function *jpi_kernel_function(const jpi_kernel *kernel) {
    return kernel->function;
}

void jpi_jit_release(jpi_kernel *kernel, bool for_ever) {
    if (for_ever)
        kernel->for_ever = true;
    kernel->users--;
}
