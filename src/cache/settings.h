/* Where the cache lives and how large it may grow, as options and the environment say. */
#ifndef JPI_SETTINGS_H
#define JPI_SETTINGS_H

#include "base/error.h"

/* An absolute path from malloc, so that a later chdir() moves nothing. A leading ~/ is the home
 * folder: service files and IDEs set variables with no shell to expand it. */
jp_status jpi_settings_path(const char *given, char **path);

/* The writable folder: `given`, or else the environment's, or else "". From malloc. `home` is HOME,
 * from malloc, if the folder was chosen for lying in it, and otherwise NULL. */
jp_status jpi_settings_dir(const char *given, char **dir, char **home);

enum { JPI_MAX_DIRS = 256 };

/* Appends the folders that the variable `name` lists, each from malloc, also if it fails. */
jp_status jpi_settings_dirs(const char *name, char *dirs[JPI_MAX_DIRS], size_t *count);

/* Reads a size such as "1048576", "500 MB" or "1.5GiB". `what` names it in messages. */
jp_status jpi_settings_parse_bytes(const char *text, const char *what, uint64_t *bytes);

/* The cap: `given`, or else the environment's, which may be 0, or else 1 GiB. */
jp_status jpi_settings_max_bytes(uint64_t given, uint64_t *max_bytes);

#endif
