#include "runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct jpi_stranded {
    struct jpi_stranded *next;
    uint64_t stream_id;
    void *memory;
} stranded;

jp_status jpi_allocate(jp_context *context, void *stream, uint64_t bytes, void **memory) {
    *memory = NULL;
    /* Allocators round sizes up, which would wrap around near the top of the range. */
    if (bytes >> 56)
        return jpi_fail(JP_ERROR_OUT_OF_MEMORY, "no device can hold %" PRIu64 " bytes", bytes);
    if (!context->allocate)
        return context->device->backend->allocate(context->device, stream, bytes, memory);

    void *given = context->allocate(context->user, bytes, stream);
    if (!given)
        return jpi_fail(JP_ERROR_OUT_OF_MEMORY, "options.allocate refused %" PRIu64 " bytes",
                        bytes);
    if ((uintptr_t)given % JPI_MEMORY_ALIGNMENT) {
        jpi_set_error("options.allocate gave %p, which is not aligned to %d bytes", given,
                      JPI_MEMORY_ALIGNMENT);
        context->deallocate(context->user, given, stream);
        return JP_ERROR_MISALIGNED;
    }
    *memory = given;
    return JP_OK;
}

jp_status jpi_deallocate(jp_context *context, void *stream, void *memory) {
    if (!memory)
        return JP_OK;
    if (!context->deallocate)
        return context->device->backend->deallocate(context->device, stream, memory);
    context->deallocate(context->user, memory, stream);
    return JP_OK;
}

void jpi_strand(jp_context *context, uint64_t stream_id, void *memory) {
    /* With no room for the note the memory is never freed, which is the safe way to be wrong. */
    stranded *note = memory ? malloc(sizeof *note) : NULL;
    if (!note)
        return;
    pthread_mutex_lock(&context->stranded_lock);
    *note = (stranded){context->stranded, stream_id, memory};
    context->stranded = note;
    pthread_mutex_unlock(&context->stranded_lock);
}

static stranded *take_stranded(jp_context *context, uint64_t stream_id) {
    pthread_mutex_lock(&context->stranded_lock);
    stranded **link = &context->stranded;
    while (*link && (*link)->stream_id != stream_id)
        link = &(*link)->next;
    stranded *note = *link;
    if (note)
        *link = note->next;
    pthread_mutex_unlock(&context->stranded_lock);
    return note;
}

void jpi_free_stranded(jp_context *context, void *stream, uint64_t stream_id) {
    for (stranded *note; (note = take_stranded(context, stream_id)); free(note))
        jpi_deallocate(context, stream, note->memory);
}

void jpi_free_all_stranded(jp_context *context, bool device_works) {
    bool idle = context->stranded && device_works &&
                context->device->backend->wait_for_all(context->device) == JP_OK;
    while (context->stranded) {
        stranded *note = context->stranded;
        context->stranded = note->next;
        if (idle)
            jpi_deallocate(context, NULL, note->memory);
        free(note);
    }
}
