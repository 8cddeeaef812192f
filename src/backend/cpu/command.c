#include "backend/cpu/command.h"

#include <argz.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void jpi_command_add(jpi_command *command, const char *word) {
    command->out_of_memory |= argz_add(&command->words, &command->bytes, word) != 0;
}

void jpi_command_append(jpi_command *command, const jpi_command *more) {
    command->out_of_memory |= more->out_of_memory;
    if (more->bytes && argz_append(&command->words, &command->bytes, more->words, more->bytes))
        command->out_of_memory = true;
}

bool jpi_command_split(jpi_command *command, const char *text) {
    char *word = malloc(strlen(text) + 1);
    command->out_of_memory |= !word;
    char quote = '\0';
    while (word && *text) {
        size_t length = 0;
        for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == quote)
                quote = '\0';
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                word[length++] = *text;
        }
        word[length] = '\0';
        if (length > 0)
            jpi_command_add(command, word);
        if (*text)
            text++;
    }
    free(word);
    return !quote;
}

/* The caller frees the array, whose strings stay the command's. */
static char **to_array(const jpi_command *command) {
    if (command->out_of_memory)
        return NULL;
    char **array = calloc(argz_count(command->words, command->bytes) + 1, sizeof *array);
    if (array)
        argz_extract(command->words, command->bytes, array);
    return array;
}

/* Gives an errno value. */
static int spawn(char **arguments, char **environment, const char *log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log,
                                             O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static jp_status run(char **arguments, char **environment, const char *log, bool *succeeded) {
    pid_t child;
    int error = spawn(arguments, environment, log, &child);
    if (error == ENOMEM)
        return jpi_no_memory();
    if (error)
        return jpi_fail(JP_ERROR_NO_COMPILER,
                        "cannot run \"%s\": %s; the cpu back end needs g++ or clang++, which "
                        "JITPRIM_CXX can name",
                        arguments[0], strerror(error));
    /* An application that reaps or ignores its children leaves no status. That reads as success,
     * and the caller finds out from what the command left behind. */
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(ending))
        return jpi_fail(JP_ERROR_NO_COMPILER, "\"%s\" was killed by signal %d", arguments[0],
                        WTERMSIG(ending));
    *succeeded = WEXITSTATUS(ending) == 0;
    return JP_OK;
}

jp_status jpi_command_run(const jpi_command *command, const char *log, bool *succeeded) {
    jpi_command variables = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "LC_ALL=", strlen("LC_ALL=")) != 0)
            jpi_command_add(&variables, *variable);
    jpi_command_add(&variables, "LC_ALL=C");

    char **arguments = to_array(command);
    char **environment = to_array(&variables);
    jp_status status =
        arguments && environment ? run(arguments, environment, log, succeeded) : jpi_no_memory();
    free(arguments);
    free(environment);
    free(variables.words);
    return status;
}
