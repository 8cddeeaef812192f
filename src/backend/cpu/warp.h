/* The arithmetic of warp operations, once all their lanes have come. */
#ifndef JPI_CPU_WARP_H
#define JPI_CPU_WARP_H

#include <stdbool.h>
#include <stdint.h>

#include "../../../kernels_src/arch/host_link.cuh"

enum { JPI_LANES = 32 };

/* Runs the statement that follows with `bit` at each set bit of `mask`, which is read once. */
#define JPI_EACH_BIT(bit, mask)                                                                    \
    for (uint32_t bit##s_left = (mask), bit;                                                       \
         bit##s_left && ((bit) = (uint32_t)__builtin_ctz(bit##s_left), true);                      \
         bit##s_left &= bit##s_left - 1)

/* What each lane brought to its latest operation, and what it takes away. */
typedef struct jpi_exchange {
    long values[JPI_LANES];
    long results[JPI_LANES];
    uint8_t sources[JPI_LANES];
} jpi_exchange;

/* Sets the results of `lanes`, and leaves the others alone. */
void jpi_warp_combine(jpi_exchange *exchange, enum jpi_warp_operation operation, uint32_t lanes);

#endif
