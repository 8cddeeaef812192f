/* An entry that is accepted lies inside its file, and its row is one that the index can read. */
#include "fuzz.h"

#include "../../../tools/cli/cli.h"
#include "cache/index.h"

#include <xxhash.h>

enum { KEY_FROM_END = 48, CHECKSUM_BYTES = 8 };

static void check_entry(const jpi_entry *entry, size_t size) {
    const char *file = entry->image.bytes, *source = entry->record.source;
    REQUIRE(entry->image.size > 0 && entry->record.algorithm == file + entry->image.size);
    REQUIRE(source + strlen(source) < file + size - KEY_FROM_END);
    Resources resources;
    read_resources(&entry->image, &resources);

    jpi_row row = jpi_index_row(entry);
    size_t printed;
    char *text = jpi_index_print(&(jpi_index){&row, 1}, &printed);
    jpi_index index = jpi_index_parse(text, printed);
    REQUIRE(index.count == 1 && index.rows[0].file_size == size);
    jpi_index_free(&index);
    jpi_index_free_row(&row);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *file = malloc(size);
    memcpy(file, data, size);
    jpi_key key = {0};
    if (size >= KEY_FROM_END) { /* no fuzzer would guess its way past these two */
        memcpy(&key, file + size - KEY_FROM_END, sizeof key);
        uint64_t checksum = XXH3_64bits(file, size - CHECKSUM_BYTES);
        memcpy(file + size - CHECKSUM_BYTES, &checksum, CHECKSUM_BYTES);
    }
    jpi_entry entry;
    if (jpi_entry_decode(file, size, key, &entry))
        check_entry(&entry, size);
    free(file);
    return 0;
}
