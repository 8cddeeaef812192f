/* Where an #include in users' text leads. The compiler is never left to look for a user's header: it
 * gets the text that we have read and hashed, so the key covers all that it can see. */
#ifndef JPI_INCLUDES_H
#define JPI_INCLUDES_H

#include "backend/backend.h"
#include "cache/settings.h"

#include <sys/types.h>

/* All that a context lets code include. */
typedef struct jpi_include_path {
    jp_header *headers;
    size_t header_count;
    char *dirs[JPI_MAX_DIRS]; /* absolute */
    size_t dir_count;
} jpi_include_path;

/* Checks and copies the options' headers and folders. Close it also after a failure. */
jp_status jpi_include_path_open(jpi_include_path *path, const jp_context_options *options);
void jpi_include_path_close(jpi_include_path *path);

/* A header of the user's: one of the context's, or a file. The strings are from malloc. */
typedef struct jpi_header {
    char *name; /* in messages; it leaves out the folder that was searched, as the key must */
    const jp_header *given;
    char *file;
    dev_t device;
    ino_t inode;
} jpi_header;

/* Looks beside `parent`, unless that is NULL, and then among the context's headers. This and the next
 * leave `found` zero if there is none. */
jp_status jpi_find_near_header(const jpi_include_path *path, const jpi_header *parent,
                               const char *name, jpi_header *found);

/* Looks in the context's folders, or at the absolute path `name`. */
jp_status jpi_find_header_file(const jpi_include_path *path, const char *name, jpi_header *found);

bool jpi_same_header(const jpi_header *a, const jpi_header *b);

/* The text, from malloc. A file that cannot be a header gives JP_ERROR_COMPILE or JP_ERROR_LIMIT. */
jp_status jpi_read_header(const jpi_header *header, char **text);

/* By the name alone, so that the answer is the same where there is no toolkit. */
bool jpi_is_toolkit_header(const char *name);

#endif
