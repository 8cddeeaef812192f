/* Lays arrays out in scratch: once with a NULL base to learn the size, and again in the memory. */
#ifndef JPI_LAYOUT_H
#define JPI_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

typedef struct jpi_layout {
    char *base;
    uint64_t bytes;
} jpi_layout;

static inline void *jpi_lay_out(jpi_layout *layout, int64_t count, uint64_t item_bytes) {
    uint64_t start = layout->bytes;
    layout->bytes += ((uint64_t)count * item_bytes + 255) / 256 * 256;
    return layout->base && count ? layout->base + start : NULL;
}

#endif
