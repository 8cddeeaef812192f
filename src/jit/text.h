/* Users' source text, read just far enough to paste it safely among ours. */
#ifndef JPI_TEXT_H
#define JPI_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

/* A piece of the user's text, under the name that messages give it. */
typedef struct jpi_origin {
    const char *name;
    const char *text;
    const char *clean; /* once it has been cleaned */
    bool is_header;
} jpi_origin;

/* An #include, or a __has_include. */
typedef struct jpi_include {
    const char *name; /* NULL if it is not spelt out, as with a macro */
    bool is_quoted, only_asks;
    const jpi_origin *origin;
    long line, column;
} jpi_include;

/* Told of each #include and #define, in dead branches too. The names last for the callback alone.
 * `include` writes what takes the place of the directive or the test, with no line break. */
typedef struct jpi_directives {
    jp_status (*include)(void *user, const jpi_include *include, FILE *out);
    jp_status (*define)(void *user, const char *name);
    void *user;
} jpi_directives;

/* Copies the text with no byte-order mark, with \n for line ends, with blanks for comments, with C's
 * `(Name){...}` as C++'s `Name{...}`, and with its includes replaced. All else keeps its line and
 * byte column. An open comment and unbalanced braces are compile errors, and text that nests too
 * deep is past a limit. The caller frees *clean, also after a failure. */
jp_status jpi_clean_text(const jpi_origin *origin, const jpi_directives *directives, char **clean);

/* The bytes of clean text up to its last #include that only directives precede, with the rest of any
 * #if that is open there. */
size_t jpi_leading_includes(const char *clean);

/* Whether clean text has `word` as a whole identifier. A * at either end of it stands for any text. */
bool jpi_mentions(const char *clean, const char *word);

/* Puts blanks in place of that identifier. */
void jpi_blank_word(char *clean, const char *word);

/* The end of the literal, word or number at `at`, or else of that one byte, which is not NUL. */
const char *jpi_skip_token(const char *at);

bool jpi_is_keyword(const char *word, size_t length);

/* Refuses a name that is not an ASCII identifier, or is a keyword. */
jp_status jpi_check_identifier(const char *field, const char *what, const char *name);

/* Appends "name:line:column: error: message", that line of the text, and a caret under the byte
 * `column`, as far as they fit. Lines and columns count from 1. */
void jpi_point_at(char *report, size_t size, const jpi_origin *origin, long line, long column,
                  const char *message);

#endif
