/* What `jitprim cache build` needs beyond the public interface. */
#ifndef JPI_PREPARE_H
#define JPI_PREPARE_H

#include "runtime/context.h"

/* jp_prepare, for every count, k, number of bins and segment length up to `max_items`, whatever the
 * call's own are. With 0 it is jp_prepare. */
jp_status jpi_prepare_up_to(jp_context *context, const void *args, int64_t max_items,
                            jp_prepare_info *info);

#endif
