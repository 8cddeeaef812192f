/* The queue: a stream, and the working memory of the calls on it. One thread at a time. */
#ifndef JITPRIM_QUEUE_H
#define JITPRIM_QUEUE_H

#include "context.h"

JP_BEGIN_DECLS

typedef struct jp_queue jp_queue;

/* `stream` is a CUstream or cudaStream_t of the context's device, or NULL for the default stream.
 * It stays yours, and must exist for as long as the queue uses it. On failure *queue is NULL. */
JP_API jp_status jp_queue_create(jp_context *context, void *stream, jp_queue **queue);

/* Work already queued still finishes, and captured graphs stay valid. NULL is ignored. */
JP_API void jp_queue_destroy(jp_queue *queue);

/* Later calls go on `stream`. They wait for the old stream only where they reuse the queue's
 * working memory; ordering the use of your own data is up to you. */
JP_API jp_status jp_queue_set_stream(jp_queue *queue, void *stream);

/* Later calls take their scratch from this device memory, which may hold anything and must be
 * aligned to 256 bytes; jp_prepare reports how much they need. NULL lets the queue allocate again.
 * The small state through which thread blocks meet is always the library's, and a captured call
 * gets memory of its own that lives as long as the graph. */
JP_API jp_status jp_queue_set_scratch(jp_queue *queue, void *scratch, uint64_t bytes);

/* Device memory, aligned to 256 bytes, allocated and freed in the order of the stream. `memory` is
 * the address of your pointer, of any type: jp_alloc(q, bytes, &d_x). Zero bytes give NULL, which
 * jp_free ignores. Neither can be captured. */
JP_API jp_status jp_alloc(jp_queue *queue, uint64_t bytes, void *memory);
JP_API jp_status jp_free(jp_queue *queue, void *memory);

/* Copies to the device in the order of the stream. Ordinary host memory can be reused on return;
 * page-locked memory is read when the stream gets there. Like the two below, it cannot be
 * captured. */
JP_API jp_status jp_upload(jp_queue *queue, void *device, const void *host, uint64_t bytes);

/* Copies from the device after all queued work, and waits for it. */
JP_API jp_status jp_download(jp_queue *queue, void *host, const void *device, uint64_t bytes);

/* Waits for all queued work. A kernel's failure shows here, or in a later call. */
JP_API jp_status jp_wait(jp_queue *queue);

JP_END_DECLS
#endif
