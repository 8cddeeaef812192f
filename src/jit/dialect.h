/* The files of kernels_src/dialect/, which code gets only if it uses what they provide. */
#ifndef JPI_DIALECT_H
#define JPI_DIALECT_H

#include "backend/backend.h"

/* The next one after `file`, or the first if that is NULL. NULL after the last. */
const jpi_source_file *jpi_next_dialect_file(const jpi_source_file *file);

/* Whether clean text has one of the names that the file provides. */
bool jpi_provides_name_in(const jpi_source_file *file, const char *clean);

/* Whether the file stands in for a header such as "math.h". */
bool jpi_provides_header(const jpi_source_file *file, const char *name);

#endif
