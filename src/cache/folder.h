/* The files of one cache folder. A `folder` is a descriptor of the version subfolder, so no name
 * can lead out of it. Functions that return int give 0 or an errno value. */
#ifndef JPI_FOLDER_H
#define JPI_FOLDER_H

#include "cache/entry.h"

#include <errno.h>
#include <sys/stat.h>

#define JPI_VERSION_FOLDER "v1"
#define JPI_ENTRY_SUFFIX ".kernel"
#define JPI_TEMPORARY_SUFFIX ".partial"

enum {
    JPI_DAMAGED = EBADMSG, /* the file was read, and is not what its name says */
    JPI_UNSAFE = EPERM     /* another user could have written it */
};

typedef enum jpi_folder_use {
    JPI_FOLDER_READ,
    JPI_FOLDER_WRITE, /* refused unless the folder is this user's own */
    JPI_FOLDER_CREATE /* the same, made with its parents if it is missing */
} jpi_folder_use;

int jpi_folder_open(const char *dir, jpi_folder_use use, int *folder);

/* As strerror, in the cache's terms. */
const char *jpi_folder_strerror(int error);

/* Reads a whole regular file of at most `limit` bytes into memory from malloc. */
int jpi_folder_read(int folder, const char *name, size_t limit, char **bytes, struct stat *status);

/* Makes the whole file appear under `name` at once, or changes nothing. */
int jpi_folder_write(int folder, const char *name, const void *bytes, size_t size);

/* Reads and checks an entry, which the caller frees as `entry->image.bytes`. */
int jpi_folder_read_entry(int folder, jpi_key key, jpi_entry *entry, struct stat *status);

int jpi_folder_remove(int folder, jpi_key key, const char *suffix);

typedef struct jpi_file {
    jpi_key key;
    uint64_t size;
    struct timespec used; /* its time of modification, which a hit renews */
    time_t changed;
} jpi_file;

typedef struct jpi_listing {
    jpi_file *files; /* from malloc, in order of key */
    size_t count;
} jpi_listing;

/* The regular files whose name is a key and `suffix`. All others are not ours. */
int jpi_folder_list(int folder, const char *suffix, jpi_listing *listing);

#endif
