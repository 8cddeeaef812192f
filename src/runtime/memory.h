/* Device memory, from the application's allocator or else the back end's. The device is current. */
#ifndef JPI_MEMORY_H
#define JPI_MEMORY_H

#include "runtime/context.h"

enum { JPI_MEMORY_ALIGNMENT = 256 };

jp_status jpi_allocate(jp_context *context, void *stream, uint64_t bytes, void **memory);

/* NULL is ignored. */
jp_status jpi_deallocate(jp_context *context, void *stream, void *memory);

/* Takes over memory that earlier work on a stream may still use. While that stream is captured,
 * nothing can be ordered after such work: an event or a free would become part of the graph. */
void jpi_strand(jp_context *context, uint64_t stream_id, void *memory);

/* Frees what was stranded on this stream, which is no longer captured. */
void jpi_free_stranded(jp_context *context, void *stream, uint64_t stream_id);

/* Waits for the device if anything is stranded, and frees it. */
void jpi_free_all_stranded(jp_context *context, bool device_works);

#endif
