/* The files of kernels_src/, which the build turns into strings. */
#ifndef JPI_EMBEDDED_H
#define JPI_EMBEDDED_H

#include "backend/backend.h"

/* Named as they are included: "jitprim/block/scan.cuh". The list ends with a NULL name. */
extern const jpi_source_file jpi_embedded_files[];

#endif
