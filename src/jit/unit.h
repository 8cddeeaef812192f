/* A translation unit under construction: our lines, users' text, and what they include. */
#ifndef JPI_UNIT_H
#define JPI_UNIT_H

#include "base/types.h"
#include "jit/sources.h"

typedef struct jpi_unit {
    FILE *out;           /* write generated lines here, until jpi_unit_finish */
    char *body, *source; /* what went to `out`; that with all that must come before it */
    size_t body_size, source_size;
    jpi_sources sources;
    jpi_list types; /* const jp_type *: the structs declared so far */
} jpi_unit;

/* Close the unit also after a failure. */
jp_status jpi_unit_open(jpi_unit *unit, const jpi_include_path *include_path);
void jpi_unit_close(jpi_unit *unit);

/* Writes an #include of one of our files, such as "jitprim/device/scan/scan.cu". */
jp_status jpi_unit_include(jpi_unit *unit, const char *name);

/* Cleans users' text, and notes it under the name `name` + `suffix`. *clean is the unit's. */
jp_status jpi_unit_read(jpi_unit *unit, const char *name, const char *suffix, const char *text,
                        char **clean);

/* Writes the text that was read last, so that errors in it carry its name and lines. `closer`
 * stays on its last line, where an error that the text leaves open then shows. */
void jpi_unit_paste(jpi_unit *unit, const char *clean, const char *closer);

/* Moves the includes at the start of that text to the source, ahead of the scope that will hold it. */
void jpi_unit_hoist_includes(jpi_unit *unit, char *clean);

/* Declares a struct, after those that it uses, unless that has been done; asserts its layout. */
jp_status jpi_unit_declare(jpi_unit *unit, const char *field, const jp_type *type);

/* Keeps the macros of users' text away from all that follows. Call it once. */
void jpi_unit_forget_macros(jpi_unit *unit);

/* Ends the source, and puts before it what users' code can count on. The program points into the unit. */
jp_status jpi_unit_finish(jpi_unit *unit, const char *entry, jpi_program *program);

#endif
