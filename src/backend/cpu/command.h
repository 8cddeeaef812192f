/* Command lines, run with no shell. */
#ifndef JPI_CPU_COMMAND_H
#define JPI_CPU_COMMAND_H

#include "base/error.h"

#include <stdbool.h>

/* Words one after another, each with its NUL: a vector of <argz.h>. It starts as zeros, and its
 * owner frees `words`. */
typedef struct jpi_command {
    char *words;
    size_t bytes;
    bool out_of_memory; /* a word was lost, and jpi_command_run will say so */
} jpi_command;

void jpi_command_add(jpi_command *command, const char *word);
void jpi_command_append(jpi_command *command, const jpi_command *more);

/* Adds the words of `text`, which white space parts except between quotes. Nothing is expanded.
 * False if a quote is left open. */
bool jpi_command_split(jpi_command *command, const char *text);

/* Runs it in the C locale, with all its output in the file `log`. JP_ERROR_NO_COMPILER if it cannot
 * start or is killed; otherwise *succeeded tells how it ended. */
jp_status jpi_command_run(const jpi_command *command, const char *log, bool *succeeded);

#endif
