#include "cache/entry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct footer {
    char magic[8];
    jpi_key key;
    uint64_t image_size;
    uint64_t compile_microseconds;
    uint32_t record_size;
    uint32_t format;
    uint64_t checksum; /* of every byte of the file before it */
} footer;

_Static_assert(sizeof(footer) == 56 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the footer is written as it lies in memory");

static const char MAGIC[8] = {'j', 'i', 't', 'p', 'r', 'i', 'm', '1'};

/* A record is these texts in this order, each closed by a NUL. */
#define TEXTS_OF(r)                                                                                \
    { &(r)->algorithm, &(r)->types, &(r)->op, &(r)->target, &(r)->compiler, &(r)->source }
enum { TEXT_COUNT = 6 };

bool jpi_entry_encode(jpi_key key, const jpi_record *record, const jpi_image *image,
                      jpi_entry *entry) {
    const char *const *texts[TEXT_COUNT] = TEXTS_OF(record);
    size_t lengths[TEXT_COUNT];
    footer foot = {.key = key,
                   .image_size = image->size,
                   .compile_microseconds = (uint64_t)(record->compile_seconds * 1e6 + 0.5),
                   .format = image->format};
    memcpy(foot.magic, MAGIC, sizeof MAGIC);
    for (int k = 0; k < TEXT_COUNT; k++) {
        lengths[k] = strnlen(*texts[k], JPI_MAX_FIELD_BYTES - 1);
        foot.record_size += lengths[k] + 1;
    }

    size_t size = image->size + foot.record_size + sizeof foot;
    char *file = malloc(size);
    if (!file)
        return false;
    char *end = mempcpy(file, image->bytes, image->size);
    for (int k = 0; k < TEXT_COUNT; k++) {
        end = mempcpy(end, *texts[k], lengths[k]);
        *end++ = '\0';
    }
    end = mempcpy(end, &foot, offsetof(footer, checksum));
    foot.checksum = XXH3_64bits(file, (size_t)(end - file));
    memcpy(end, &foot.checksum, sizeof foot.checksum);

    if (jpi_entry_decode(file, size, key, entry))
        return true;
    free(file);
    return false;
}

static bool split_record(const char *text, size_t size, jpi_record *record) {
    const char **texts[TEXT_COUNT] = TEXTS_OF(record);
    for (int k = 0; k < TEXT_COUNT; k++) {
        size_t length = strnlen(text, size);
        if (length == size || length >= JPI_MAX_FIELD_BYTES)
            return false;
        *texts[k] = text;
        text += length + 1;
        size -= length + 1;
    }
    return size == 0;
}

bool jpi_entry_decode(void *file, size_t size, jpi_key key, jpi_entry *entry) {
    const char *bytes = file;
    footer foot;
    if (size <= sizeof foot)
        return false;
    size_t body = size - sizeof foot;
    memcpy(&foot, bytes + body, sizeof foot);
    if (memcmp(foot.magic, MAGIC, sizeof MAGIC) != 0 || jpi_key_compare(foot.key, key) != 0 ||
        foot.record_size >= body || foot.image_size != body - foot.record_size ||
        foot.format > JPI_IMAGE_HOST ||
        foot.checksum != XXH3_64bits(file, size - sizeof foot.checksum))
        return false;
    if (foot.format == JPI_IMAGE_PTX && bytes[foot.image_size - 1] != '\0')
        return false;
    *entry = (jpi_entry){.key = key,
                         .record.compile_seconds = (double)foot.compile_microseconds / 1e6,
                         .image = {file, foot.image_size, (jpi_image_format)foot.format},
                         .checksum = foot.checksum,
                         .file_size = size};
    return split_record(bytes + foot.image_size, foot.record_size, &entry->record);
}

jpi_name jpi_key_name(jpi_key key, const char *suffix) {
    jpi_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low,
             suffix);
    return name;
}

static uint64_t parse_half(const char *digits) {
    char half[JPI_KEY_DIGITS / 2 + 1] = {0};
    memcpy(half, digits, sizeof half - 1);
    return strtoull(half, NULL, 16);
}

bool jpi_key_parse(const char *name, const char *suffix, jpi_key *key) {
    if (strspn(name, "0123456789abcdef") != JPI_KEY_DIGITS ||
        strcmp(name + JPI_KEY_DIGITS, suffix) != 0)
        return false;
    *key = (jpi_key){parse_half(name), parse_half(name + JPI_KEY_DIGITS / 2)};
    return true;
}

int jpi_key_compare(jpi_key a, jpi_key b) {
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}
