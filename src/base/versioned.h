/* Public structs that begin with their own size, so that they can grow. */
#ifndef JPI_VERSIONED_H
#define JPI_VERSIONED_H

#include "base/error.h"

#include <stdbool.h>

/* Copies the caller's struct into ours, with zeros for the fields that it is too old to have. One
 * that sets a field that we are too old to have is refused. `what` names it in messages. */
jp_status jpi_read_versioned(void *ours, size_t our_size, const void *theirs, const char *what);

/* Copies as much of our result as the caller's struct holds, and keeps its size field. */
jp_status jpi_write_versioned(void *theirs, const void *ours, size_t our_size, const char *what);

bool jpi_all_zero(const void *bytes, size_t size);

#endif
