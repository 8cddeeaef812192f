/* Numbered entries with made-up images, put straight into the store: no compiler is needed. */
#ifndef CACHE_MADE_UP_H
#define CACHE_MADE_UP_H

#include "cache/cache.h"

#include <stdlib.h>
#include <string.h>

enum { IMAGE_BYTES = 8000 }; /* about as long as a cubin */

static inline jpi_key made_up_key(uint64_t number) {
    return (jpi_key){number * 0x9E3779B97F4A7C15U, number};
}

static inline jpi_record made_up_record(const char *op) {
    return (jpi_record){"reduce", "in: i32, out: i32", op, "sm_90", "nvrtc 13.0", "source", 0.125};
}

static inline void store_record(jpi_cache *cache, uint64_t number, jpi_record record) {
    char bytes[IMAGE_BYTES];
    memset(bytes, (int)number, sizeof bytes);
    jpi_cache_store(cache, made_up_key(number), &record, &(jpi_image){bytes, sizeof bytes});
}

static inline void store_entry(jpi_cache *cache, uint64_t number) {
    store_record(cache, number, made_up_record("a + b"));
}

/* Whether the cache gives an image for that number. Giving the wrong one aborts. */
static inline bool holds_entry(jpi_cache *cache, uint64_t number) {
    jpi_image image;
    if (!jpi_cache_load(cache, made_up_key(number), NULL, &image))
        return false;
    const char *bytes = image.bytes;
    if (image.size != IMAGE_BYTES || bytes[0] != (char)number ||
        memcmp(bytes, bytes + 1, IMAGE_BYTES - 1) != 0)
        abort();
    free(image.bytes);
    return true;
}

#endif
