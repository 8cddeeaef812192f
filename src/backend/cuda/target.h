/* GPU architectures, numbered 90 for sm_90. */
#ifndef JPI_CUDA_TARGET_H
#define JPI_CUDA_TARGET_H

#include "base/error.h"

enum { JPI_OLDEST_SM = 75 };

/* Reads a name such as "sm_90", in any letter case. */
jp_status jpi_parse_target(const char *name, int *sm);

/* The most shared memory that one block can opt in to. */
uint32_t jpi_max_shared_bytes(int sm);

#endif
