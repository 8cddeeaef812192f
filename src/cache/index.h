/* index.json as text: a row for each entry, for people and their tools. No hit depends on it. */
#ifndef JPI_INDEX_H
#define JPI_INDEX_H

#include "cache/entry.h"

#include <time.h>

#define JPI_INDEX_NAME "index.json"

enum {
    JPI_MAX_INDEX_BYTES = 1 << 26, /* a longer index is rebuilt from the entries, not parsed */
    JPI_MAX_ROW_TEXT_BYTES = 1024  /* each text of a row; the entry keeps the rest */
};

typedef struct jpi_row {
    jpi_key key;
    uint64_t file_size;
    char *json; /* one object on one line, from cJSON's allocator */
} jpi_row;

typedef struct jpi_index {
    jpi_row *rows; /* from malloc, in order of key */
    size_t count;
    time_t updated; /* when the folder was listed */
} jpi_index;

/* The row's `json` is NULL without memory. It is valid JSON whatever bytes the record holds. */
jpi_row jpi_index_row(const jpi_entry *entry);
void jpi_index_free_row(jpi_row *row);

/* The well-formed rows of `text`: none if it is not an index. */
jpi_index jpi_index_parse(const char *text, size_t size);

jpi_row *jpi_index_find(const jpi_index *index, jpi_key key);

/* The file's text, from malloc, or NULL. Rows that were freed are left out. */
char *jpi_index_print(const jpi_index *index, size_t *size);

void jpi_index_free(jpi_index *index);

#endif
