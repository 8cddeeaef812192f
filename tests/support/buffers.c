#include "test.h"

#include <sanitizer/asan_interface.h>

enum { GUARD_BYTES = 256, GUARD = 0xA5, MAX_RESOURCES = 1 << 14 };

static struct {
    void (*release)(void *);
    void *resource;
} resources[MAX_RESOURCES];
static int64_t resource_count;

void at_scope_end(void (*release)(void *), void *resource) {
    assert_true(resource_count < MAX_RESOURCES);
    resources[resource_count].release = release;
    resources[resource_count++].resource = resource;
}

int64_t begin_scope(void) {
    return resource_count;
}

void end_scope(int64_t scope) {
    while (resource_count > scope) {
        resource_count--;
        resources[resource_count].release(resources[resource_count].resource);
    }
}

static size_t bytes_of(const jp_type *type, int64_t n) {
    return (size_t)n * type->size;
}

static void *host_bytes(size_t bytes, int fill) {
    void *memory = NULL;
    if (posix_memalign(&memory, 256, bytes ? bytes : 1))
        FAIL("no host memory for %zu bytes", bytes);
    at_scope_end(free, memory);
    return memset(memory, fill, bytes);
}

void *blank_host(const jp_type *type, int64_t n) {
    return host_bytes(bytes_of(type, n), BLANK);
}

void *host_copy(const jp_type *type, const void *items, int64_t n) {
    return memcpy(blank_host(type, n), items, bytes_of(type, n));
}

char *format_text(const char *format, ...) {
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    assert_true(length >= 0);
    at_scope_end(free, text);
    return text;
}

/* The bytes from `start` to `end` of an allocation are the test's, and the others are guards. */
typedef struct Buffer {
    unsigned char *base;
    size_t start, end;
} Buffer;

/* How far from the items the nearest overwritten guard byte is, or 0. `step` leads away from them.
 */
static size_t nearest_damage(const unsigned char *guard, size_t bytes, int step) {
    unsigned char copy[2 * GUARD_BYTES];
    if (!on_gpu())
        ASAN_UNPOISON_MEMORY_REGION(guard, bytes);
    OK(jp_download(test_queue(), copy, guard, bytes));
    for (size_t k = 0; k < bytes; k++)
        if (copy[step > 0 ? k : bytes - 1 - k] != GUARD)
            return k + 1;
    return 0;
}

static void release_buffer(void *resource) {
    const Buffer *buffer = resource;
    size_t before = nearest_damage(buffer->base, buffer->start, -1);
    size_t after = nearest_damage(buffer->base + buffer->end, GUARD_BYTES, 1);
    OK(jp_free(test_queue(), buffer->base));
    if (before || after)
        FAIL("a write %zu bytes %s a buffer of %zu bytes", before ? before : after,
             before ? "before" : "after", buffer->end - buffer->start);
}

/* `items` may be NULL, for bytes of `fill`. */
static void *guarded_buffer(const void *items, int fill, size_t bytes, size_t offset) {
    assert_true(offset < GUARD_BYTES);
    Buffer *buffer = host_bytes(sizeof *buffer, 0);
    buffer->start = GUARD_BYTES + offset;
    buffer->end = buffer->start + bytes;
    size_t total = buffer->end + GUARD_BYTES;

    int64_t scope = begin_scope();
    unsigned char *image = host_bytes(total, GUARD);
    if (items)
        memcpy(image + buffer->start, items, bytes);
    else
        memset(image + buffer->start, fill, bytes);
    OK(jp_alloc(test_queue(), total, &buffer->base));
    OK(jp_upload(test_queue(), buffer->base, image, total));
    end_scope(scope);
    at_scope_end(release_buffer, buffer);

    /* Under AddressSanitizer the guards also catch reads. */
    if (!on_gpu()) {
        ASAN_POISON_MEMORY_REGION(buffer->base, buffer->start);
        ASAN_POISON_MEMORY_REGION(buffer->base + buffer->end, GUARD_BYTES);
    }
    return buffer->base + buffer->start;
}

void *blank_device(const jp_type *type, int64_t n) {
    return blank_device_at(type, n, 0);
}

void *blank_device_at(const jp_type *type, int64_t n, size_t offset) {
    return guarded_buffer(NULL, BLANK, bytes_of(type, n), offset);
}

void *to_device(const jp_type *type, const void *items, int64_t n) {
    return to_device_at(type, items, n, 0);
}

void *to_device_at(const jp_type *type, const void *items, int64_t n, size_t offset) {
    return guarded_buffer(items, BLANK, bytes_of(type, n), offset);
}

void *zeroed_device(const jp_type *type, int64_t n) {
    return guarded_buffer(NULL, 0, bytes_of(type, n), 0);
}

static void release_unguarded(void *memory) {
    OK(jp_free(test_queue(), memory));
}

void *huge_device(const jp_type *type, int64_t n) {
    void *memory;
    jp_status status = jp_alloc(test_queue(), bytes_of(type, n), &memory);
    if (status == JP_ERROR_OUT_OF_MEMORY) {
        print_message("This test needs %zu MiB more device memory.\n", bytes_of(type, n) >> 20);
        skip();
    }
    OK(status);
    at_scope_end(release_unguarded, memory);
    return memory;
}

void upload(const jp_type *type, void *device, const void *items, int64_t n) {
    OK(jp_upload(test_queue(), device, items, bytes_of(type, n)));
}

void *to_host(const jp_type *type, const void *device, int64_t n) {
    void *items = blank_host(type, n);
    OK(jp_download(test_queue(), items, device, bytes_of(type, n)));
    return items;
}
