/* GPU architectures, numbered 90 for sm_90. */
#ifndef JPI_CUDA_TARGET_H
#define JPI_CUDA_TARGET_H

#include "backend/backend.h"
#include "base/error.h"

enum { JPI_OLDEST_SM = 75 };

typedef struct jpi_target {
    int sm;
    bool is_ptx; /* which the driver compiles for that GPU or any later one */
} jpi_target;

/* Reads a name such as "sm_90", or "compute_90" for PTX, in any letter case. */
jp_status jpi_parse_target(const char *name, jpi_target *target);

void jpi_name_target(jpi_target target, char *name, size_t size);

/* Whether the GPU `sm` can load what was built for the target. */
bool jpi_runs_on(jpi_target target, int sm);

/* Lists the other targets that the GPU `sm` runs. */
void jpi_find_stand_ins(int sm, jpi_device *device);

/* The next smaller shared memory, below `bytes`, among the GPUs that run the target; else 0. */
uint32_t jpi_next_shared_bytes(jpi_target target, uint32_t bytes);

/* The most shared memory that one block can opt in to. */
uint32_t jpi_max_shared_bytes(int sm);

#endif
