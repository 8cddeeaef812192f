/* Which of the ways to write a function a piece of users' code has taken. */
#ifndef JPI_SYNTAX_H
#define JPI_SYNTAX_H

#include <stdbool.h>
#include <stddef.h>

typedef enum jpi_syntax_kind {
    JPI_EXPRESSION,
    JPI_STATEMENTS,
    JPI_CALLABLE,   /* a lambda, or a function or functor of the preamble */
    JPI_DEFINITIONS /* whole declarations; the last is the function or functor to call */
} jpi_syntax_kind;

typedef struct jpi_syntax {
    jpi_syntax_kind kind;
    /* Of what is called. */
    const char *name; /* with JPI_DEFINITIONS, in the text */
    int name_length;
    int arity;
    bool is_type; /* an object of it must be made first */
} jpi_syntax;

/* The text is clean, and ends in no blank or semicolon. Without a result, what is not called is
 * statements. */
jpi_syntax jpi_read_syntax(const char *text, bool has_result);

/* JPI_CALLABLE if the text is `function`, `Functor`, or `Functor` with the brackets that make one,
 * and the clean `declarations` define that name. Else all zero. */
jpi_syntax jpi_read_name(const char *text, const char *declarations);

#endif
