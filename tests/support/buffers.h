/* Host and device memory that tests never free.
 *
 * All that a test acquires is released when its scope ends: the round of the innermost FOR_ loop
 * of this support, else the test. A device buffer lies between guard bytes, checked at that point.
 */
#ifndef TEST_BUFFERS_H
#define TEST_BUFFERS_H

#include "fixture.h"

enum { BLANK = 0xFF }; /* what fresh buffers are filled with */

void *blank_host(const jp_type *type, int64_t n);
void *host_copy(const jp_type *type, const void *items, int64_t n);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These start at a multiple of 256 bytes, plus `offset` bytes where there is one. */
void *blank_device(const jp_type *type, int64_t n);
void *blank_device_at(const jp_type *type, int64_t n, size_t offset);
void *to_device(const jp_type *type, const void *items, int64_t n);
void *to_device_at(const jp_type *type, const void *items, int64_t n, size_t offset);
void *zeroed_device(const jp_type *type, int64_t n);

/* Neither filled nor guarded, for gigabytes. Skips the test if the device has too little. */
void *huge_device(const jp_type *type, int64_t n);

void upload(const jp_type *type, void *device, const void *items, int64_t n);
void *to_host(const jp_type *type, const void *device, int64_t n);

/* A view of one value in device memory: .n_device = DEVICE_VALUE(JP_I32, int32_t, 7). */
#define DEVICE_VALUE(type, c_type, ...) JP_ARRAY(type, to_device(type, &(c_type){__VA_ARGS__}, 1))

static inline void *item_at(const jp_type *type, const void *items, int64_t i) {
    return (char *)items + i * (int64_t)type->size;
}

/* Counts `k` from 0 to below `count`, with a scope for each round. */
#define FOR_EACH_ROUND(k, count)                                                                   \
    for (int64_t k = 0, k##_scope = begin_scope(); k < (count); end_scope(k##_scope), k++)

void at_scope_end(void (*release)(void *), void *resource);
int64_t begin_scope(void);
void end_scope(int64_t scope);

#endif
