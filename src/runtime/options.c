#include "runtime/options.h"

#include "base/versioned.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct choice {
    const char *word;
    uint32_t value;
} choice;

/* Copies `text`, or without it the variable, less the white space around it. */
static jp_status read_text(const char *text, const char *variable, char *to, size_t capacity) {
    if (!text || !*text)
        text = secure_getenv(variable);
    if (!text)
        text = "";
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= capacity)
        return jpi_fail(JP_ERROR_INVALID,
                        "the setting for %s is longer than %zu bytes: \"%.40s...\"", variable,
                        capacity - 1, text);
    memcpy(to, text, length);
    to[length] = '\0';
    return JP_OK;
}

/* `choices` ends with a NULL word. */
static jp_status read_choice(const char *variable, const choice *choices, const char *advice,
                             uint32_t *value) {
    char word[64];
    JPI_TRY(read_text(NULL, variable, word, sizeof word));
    for (; choices->word; choices++)
        if (strcasecmp(word, choices->word) == 0) {
            *value = choices->value;
            return JP_OK;
        }
    return jpi_fail(JP_ERROR_INVALID, "%s is \"%s\"; use %s", variable, word, advice);
}

static jp_status read_backend(uint32_t *backend) {
    static const choice backends[] = {{"", JP_BACKEND_CUDA},
                                      {"cuda", JP_BACKEND_CUDA},
                                      {"cpu", JP_BACKEND_CPU},
                                      {"compile-only", JP_BACKEND_COMPILE_ONLY},
                                      {"compile_only", JP_BACKEND_COMPILE_ONLY},
                                      {NULL}};
    if (*backend > JP_BACKEND_COMPILE_ONLY)
        return jpi_fail(JP_ERROR_TOO_NEW, "options.backend is %u, which jitprim %s does not have",
                        *backend, jp_version());
    if (*backend != JP_BACKEND_DEFAULT)
        return JP_OK;
    return read_choice("JITPRIM_BACKEND", backends, "cuda, cpu or compile-only", backend);
}

static jp_status read_log(bool *to_stderr) {
    static const choice switches[] = {{"", 0},  {"0", 0},  {"off", 0}, {"no", 0},   {"false", 0},
                                      {"1", 1}, {"on", 1}, {"yes", 1}, {"true", 1}, {NULL}};
    uint32_t on;
    JPI_TRY(read_choice("JITPRIM_LOG", switches, "1 or 0", &on));
    *to_stderr = on;
    return JP_OK;
}

static jp_status check_list(const void *items, uint64_t count, const char *name) {
    if (count && !items)
        return jpi_fail(JP_ERROR_NULL, "options.%s is NULL, but its count is not zero", name);
    return JP_OK;
}

static jp_status check_dirs(const char *const *dirs, uint64_t count, const char *name) {
    JPI_TRY(check_list(dirs, count, name));
    for (size_t k = 0; k < count; k++)
        if (!dirs[k])
            return jpi_fail(JP_ERROR_NULL, "options.%s[%zu] is NULL", name, k);
    return JP_OK;
}

static jp_status check_options(const jp_context_options *options) {
    if (!options->allocate != !options->deallocate)
        return jpi_fail(JP_ERROR_INVALID,
                        "give both options.allocate and options.deallocate, or neither");
    JPI_TRY(check_list(options->headers, options->header_count, "headers"));
    JPI_TRY(check_dirs(options->include_dirs, options->include_dir_count, "include_dirs"));
    return check_dirs(options->read_only_cache_dirs, options->read_only_cache_dir_count,
                      "read_only_cache_dirs");
}

jp_status jpi_read_options(const jp_context_options *options, jpi_options *settings) {
    jp_context_options *ours = &settings->options;
    *ours = (jp_context_options){0};
    if (options)
        JPI_TRY(jpi_read_versioned(ours, sizeof *ours, options, "options"));
    JPI_TRY(check_options(ours));
    JPI_TRY(read_backend(&ours->backend));
    JPI_TRY(read_log(&settings->log_to_stderr));
    JPI_TRY(read_text(ours->target, "JITPRIM_TARGET", settings->target, sizeof settings->target));
    JPI_TRY(read_text(ours->nvrtc, "JITPRIM_NVRTC", settings->nvrtc, sizeof settings->nvrtc));
    JPI_TRY(read_text(NULL, "JITPRIM_TRACE", settings->trace, sizeof settings->trace));
    JPI_TRY(read_text(NULL, "JITPRIM_RECORD", settings->record, sizeof settings->record));
    /* A program that names a GPU target and a compiler can still be tried on the cpu back end. */
    bool for_gpu = ours->backend != JP_BACKEND_CPU;
    ours->target = for_gpu && *settings->target ? settings->target : NULL;
    ours->nvrtc = for_gpu && *settings->nvrtc ? settings->nvrtc : NULL;
    if (ours->cache_dir && !*ours->cache_dir)
        ours->cache_dir = NULL;
    return JP_OK;
}
