/* index.json: a row for each entry, for people and their tools. No hit depends on it. */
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

/* `text`, which jpi_index_print made, with the rows of `added` put in by key. It compares lines and
 * parses none. From malloc, or NULL. `size` is that of the text, and then that of the result. */
char *jpi_index_insert(const char *text, size_t *size, const jpi_index *added);

/* The folder's index. Its `rows` are NULL if the file is missing, too long or no index. */
jpi_index jpi_index_read(int folder);

/* Gives 0 or an errno value. */
int jpi_index_write(int folder, const jpi_index *index);

void jpi_index_free(jpi_index *index);

#endif
