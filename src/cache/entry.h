/* One entry as the bytes of a file: the image, its record, and a footer that vouches for both. The
 * image comes first so that tools for cubins and shared objects open the file as it is. */
#ifndef JPI_ENTRY_H
#define JPI_ENTRY_H

#include "cache/cache.h"

enum {
    JPI_MAX_FIELD_BYTES = 1 << 22, /* each text of a record, with its NUL; a longer one is cut */
    JPI_MAX_ENTRY_BYTES = 1 << 28, /* a longer file is neither written nor read */
    JPI_KEY_DIGITS = 32
};

/* The image starts at the file's first byte, and the record's texts lie in the same allocation. */
typedef struct jpi_entry {
    jpi_key key;
    jpi_record record;
    jpi_image image;
    uint64_t checksum;
    size_t file_size;
} jpi_entry;

/* Lays out a new file, which the caller frees as `entry->image.bytes`. False without memory. */
bool jpi_entry_encode(jpi_key key, const jpi_record *record, const jpi_image *image,
                      jpi_entry *entry);

/* Points `entry` into `file`. False unless that is a whole, unchanged entry for `key`. */
bool jpi_entry_decode(void *file, size_t size, jpi_key key, jpi_entry *entry);

typedef struct jpi_name {
    char text[JPI_KEY_DIGITS + 16];
} jpi_name;

/* The key in lower-case hexadecimal, then `suffix`. */
jpi_name jpi_key_name(jpi_key key, const char *suffix);

/* The reverse. False for any other text. */
bool jpi_key_parse(const char *name, const char *suffix, jpi_key *key);

int jpi_key_compare(jpi_key a, jpi_key b);

#endif
