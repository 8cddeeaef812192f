/* Whatever is read from an index prints as one that reads back the same, and rows go into any
 * text without a step outside it. */
#include "fuzz.h"

#include "cache/index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jpi_index first = jpi_index_parse((const char *)data, size);
    size_t printed;
    char *text = jpi_index_print(&first, &printed);
    jpi_index second = jpi_index_parse(text, printed);
    REQUIRE(second.rows && second.count == first.count && second.updated == first.updated);
    for (size_t k = 0; k < first.count; k++) {
        REQUIRE(jpi_key_compare(first.rows[k].key, second.rows[k].key) == 0);
        REQUIRE(jpi_index_find(&second, first.rows[k].key));
    }
    free(jpi_index_insert((const char *)data, &size, &first));
    free(text);
    jpi_index_free(&first);
    jpi_index_free(&second);
    return 0;
}
