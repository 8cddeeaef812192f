#include "base/versioned.h"

#include <string.h>

enum { MIN_SIZE = 8, MAX_SIZE = 1 << 16 };

bool jpi_all_zero(const void *bytes, size_t size) {
    const unsigned char *byte = bytes;
    unsigned char any = 0;
    for (size_t k = 0; k < size; k++)
        any |= byte[k];
    return !any;
}

static jp_status read_size(const void *theirs, const char *what, uint32_t *size) {
    if (!theirs)
        return jpi_fail(JP_ERROR_NULL, "%s is NULL", what);
    memcpy(size, theirs, sizeof *size);
    if (*size < MIN_SIZE || *size > MAX_SIZE || *size % MIN_SIZE)
        return jpi_fail(JP_ERROR_INVALID, "%s.size is %u; set it to the size of the struct", what,
                        *size);
    return JP_OK;
}

jp_status jpi_read_versioned(void *ours, size_t our_size, const void *theirs, const char *what) {
    uint32_t size;
    JPI_TRY(read_size(theirs, what, &size));
    if (size > our_size && !jpi_all_zero((const char *)theirs + our_size, size - our_size))
        return jpi_fail(JP_ERROR_TOO_NEW, "%s sets a field that jitprim %s does not have", what,
                        jp_version());
    size_t shared = size < our_size ? size : our_size;
    memcpy(ours, theirs, shared);
    memset((char *)ours + shared, 0, our_size - shared);
    return JP_OK;
}

jp_status jpi_write_versioned(void *theirs, const void *ours, size_t our_size, const char *what) {
    uint32_t size;
    JPI_TRY(read_size(theirs, what, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    memcpy(theirs, &size, sizeof size);
    return JP_OK;
}
