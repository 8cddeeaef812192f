/* The text that one compile can see: users' own, their headers, and the files of kernels_src/. */
#ifndef JPI_SOURCES_H
#define JPI_SOURCES_H

#include "base/list.h"
#include "jit/includes.h"
#include "jit/text.h"

typedef struct jpi_sources {
    const jpi_include_path *include_path;
    jpi_list files;    /* jpi_source_file: all that is included, directly or not */
    jpi_list dialect;  /* const char *: those among them that must come before users' text */
    jpi_list origins;  /* jpi_origin: each piece of the user's text */
    jpi_list macros;   /* char *: the names that users' text defines */
    jpi_list headers;  /* the user's; see sources.c */
    jpi_list refusals; /* what is wrong with includes, which matters only if a compile meets them */
    jpi_list owned;
    size_t headers_read;
    bool uses_toolkit;
} jpi_sources;

void jpi_sources_free(jpi_sources *sources);

/* Adds one of our files, such as "jitprim/device/scan/scan.cu", and those that it includes. */
jp_status jpi_sources_add_ours(jpi_sources *sources, const char *name);

/* Cleans users' text, and adds all that it may include. It becomes the last origin, and *clean lasts
 * as long as the sources. `name` is from malloc, and is handed over. */
jp_status jpi_sources_read(jpi_sources *sources, char *name, const char *text, char **clean);

/* Sets the message for the failed compile that wrote `log`, and gives its status. */
jp_status jpi_sources_explain(const jpi_sources *sources, const char *log);

#endif
