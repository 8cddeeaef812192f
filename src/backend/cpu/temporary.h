/* A private temporary folder, for the files that the compiler and the loader need. */
#ifndef JPI_CPU_TEMPORARY_H
#define JPI_CPU_TEMPORARY_H

#include "base/error.h"

#include <limits.h>

typedef struct jpi_temporary {
    char path[PATH_MAX]; /* it ends in a slash */
} jpi_temporary;

/* Under $TMPDIR, else /tmp. */
jp_status jpi_temporary_create(jpi_temporary *folder);

/* Removes all that is in it too. */
void jpi_temporary_remove(const jpi_temporary *folder);

/* A `name` that would lead out of the folder is refused. */
jp_status jpi_temporary_path(const jpi_temporary *folder, const char *name, char path[PATH_MAX]);

/* Makes the folders that `name` passes through. */
jp_status jpi_temporary_write(const jpi_temporary *folder, const char *name, const void *bytes,
                              size_t size);

/* The caller frees *bytes, which is followed by a NUL that *size does not count. */
jp_status jpi_temporary_read(const jpi_temporary *folder, const char *name, char **bytes,
                             size_t *size);

#endif
