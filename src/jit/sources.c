/* No condition is evaluated here, so every #include is followed. Each is rewritten to name a file that
 * we hand to the compiler, or else becomes an #error, which a dead branch never reaches. */
#include "jit/sources.h"

#include "jit/diagnostics.h"
#include "jit/dialect.h"
#include "jit/embedded.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HEADERS = 4096 };

typedef struct user_header {
    jpi_header found;
    size_t file; /* its place among the files */
} user_header;

typedef struct refusal {
    jp_status status;
    const char *message;
} refusal;

/* The text in hand. */
typedef struct scan {
    jpi_sources *sources;
    const jpi_header *header; /* NULL if it is none */
} scan;

void jpi_sources_free(jpi_sources *sources) {
    jpi_list *lists[] = {&sources->files,  &sources->dialect, &sources->origins,
                         &sources->macros, &sources->headers, &sources->refusals};
    for (size_t k = 0; k < JPI_LENGTH(lists); k++)
        free(lists[k]->items);
    jpi_free_owned(&sources->owned);
}

/* Sets `*text` to formatted text that the sources own. */
#define PRINT_OWNED(sources, text, ...)                                                            \
    (asprintf(text, __VA_ARGS__) < 0 ? jpi_no_memory() : jpi_own(&(sources)->owned, *(text)))

static jpi_source_file *file_at(const jpi_sources *sources, size_t place) {
    return (jpi_source_file *)sources->files.items + place;
}

static const jpi_source_file *find_ours(const char *name) {
    const jpi_source_file *file = jpi_embedded_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    return file->name ? file : NULL;
}

static jp_status add_with_includes(jpi_sources *sources, const jpi_source_file *file) {
    for (size_t k = 0; k < sources->files.count; k++)
        if (file_at(sources, k)->name == file->name)
            return JP_OK;
    JPI_TRY(jpi_append(&sources->files, file, sizeof *file));
    for (const int *place = file->includes; *place >= 0; place++)
        JPI_TRY(add_with_includes(sources, &jpi_embedded_files[*place]));
    return JP_OK;
}

jp_status jpi_sources_add_ours(jpi_sources *sources, const char *name) {
    const jpi_source_file *file = find_ours(name);
    return file ? add_with_includes(sources, file)
                : jpi_fail(JP_ERROR_COMPILE, "jitprim has no file %s", name);
}

static jp_status add_dialect_file(jpi_sources *sources, const char *name) {
    for (size_t k = 0; k < sources->dialect.count; k++)
        if (strcmp(((const char **)sources->dialect.items)[k], name) == 0)
            return JP_OK;
    JPI_TRY(jpi_append(&sources->dialect, &name, sizeof name));
    return jpi_sources_add_ours(sources, name);
}

/* Adds a file under a name that says nothing of where its text was found. */
static jp_status add_numbered_file(jpi_sources *sources, const char *text) {
    char *name;
    JPI_TRY(PRINT_OWNED(sources, &name, "jitprim/included/%zu", sources->files.count));
    return jpi_append(&sources->files, &(jpi_source_file){name, text}, sizeof(jpi_source_file));
}

/* Gives the directive that stands for a failure. */
static jp_status defer(jpi_sources *sources, jp_status status, const char *message,
                       char **directive) {
    char *copy = strdup(message);
    JPI_TRY(jpi_own(&sources->owned, copy));
    JPI_TRY(
        PRINT_OWNED(sources, directive, "#error " JPI_REFUSAL_MARK "%zu", sources->refusals.count));
    return jpi_append(&sources->refusals, &(refusal){status, copy}, sizeof(refusal));
}

/* `why` goes after the header's name, if that is known. */
static jp_status refuse(jpi_sources *sources, const jpi_include *include, const char *why,
                        char **directive) {
    char message[1024], report[2048] = "";
    snprintf(message, sizeof message, "%.255s%s", include->name ? include->name : "", why);
    jpi_point_at(report, sizeof report, include->origin, include->line, include->column, message);
    return defer(sources, JP_ERROR_COMPILE, report, directive);
}

/* The header's text is read later, since a chain of headers may be too long for the stack. */
static jp_status include_users(jpi_sources *sources, const jpi_header *found, char **directive) {
    size_t k = 0;
    while (k < sources->headers.count &&
           !jpi_same_header(&((user_header *)sources->headers.items)[k].found, found))
        k++;
    if (k == MAX_HEADERS)
        return jpi_fail(JP_ERROR_LIMIT, "%s: the code includes more than %d headers", found->name,
                        MAX_HEADERS);
    if (k == sources->headers.count) {
        user_header added = {*found, sources->files.count};
        JPI_TRY(jpi_append(&sources->headers, &added, sizeof added));
        JPI_TRY(add_numbered_file(sources, NULL));
    }
    size_t file = ((user_header *)sources->headers.items)[k].file;
    return PRINT_OWNED(sources, directive, "#include <%s>", file_at(sources, file)->name);
}

/* The text is the same for every back end, and whether or not a toolkit is there. */
static jp_status include_toolkits(jpi_sources *sources, const jpi_include *include, bool has_twin,
                                  char **directive) {
    char *on_host = "", *missing, *text;
    if (!has_twin)
        JPI_TRY(refuse(sources, include,
                       " is a header of the CUDA toolkit, which the cpu back end cannot use; put "
                       "it under #ifndef JP_HOST",
                       &on_host));
    JPI_TRY(refuse(sources, include,
                   " is not among the CUDA toolkit's headers, beside NVRTC or in CUDA_HOME; if it "
                   "is yours, name its folder in include_dirs or JITPRIM_INCLUDE_PATH",
                   &missing));
    JPI_TRY(PRINT_OWNED(sources, &text,
                        "#ifdef JP_HOST\n%s\n#elif !__has_include(<%s>)\n%s\n#else\n"
                        "#include <jitprim/dialect/toolkit.cuh>\n#include <%s>\n"
                        "#include <jitprim/dialect/toolkit.cuh>\n#endif\n",
                        on_host, include->name, missing, include->name));
    sources->uses_toolkit = true;
    JPI_TRY(jpi_sources_add_ours(sources, "jitprim/dialect/toolkit.cuh"));
    JPI_TRY(add_dialect_file(sources, "jitprim/dialect/headers.cuh"));
    JPI_TRY(add_numbered_file(sources, text));
    return PRINT_OWNED(sources, directive, "#include <%s>",
                       file_at(sources, sources->files.count - 1)->name);
}

/* Where a name leads: to at most one of these, but that a toolkit's header may have a twin. */
typedef struct target {
    jpi_header users;
    const jpi_source_file *piece, *dialect;
    bool is_toolkits;
} target;

static jp_status search(const scan *in, const jpi_include *include, target *found) {
    const jpi_include_path *path = in->sources->include_path;
    const char *name = include->name;
    if ((found->piece = find_ours(name)))
        return JP_OK;
    JPI_TRY(
        jpi_find_near_header(path, include->is_quoted ? in->header : NULL, name, &found->users));
    if (found->users.name)
        return JP_OK;
    while ((found->dialect = jpi_next_dialect_file(found->dialect)) &&
           !jpi_provides_header(found->dialect, name))
        ;
    if (!found->dialect)
        JPI_TRY(jpi_find_header_file(path, name, &found->users));
    found->is_toolkits = !found->users.name && jpi_is_toolkit_header(name);
    return JP_OK;
}

static jp_status find(const scan *in, const jpi_include *include, target *found) {
    *found = (target){.piece = NULL};
    jp_status status = search(in, include, found);
    char *strings[] = {found->users.name, found->users.file};
    for (size_t k = 0; k < JPI_LENGTH(strings); k++)
        if (strings[k] && jpi_own(&in->sources->owned, strings[k]) != JP_OK)
            status = JP_ERROR_OUT_OF_MEMORY;
    return status;
}

static jp_status rewrite(const scan *in, const jpi_include *include, char **text) {
    jpi_sources *sources = in->sources;
    if (!include->name)
        return refuse(sources, include,
                      "the kernel cache can follow only an #include that names its header in "
                      "quotes or angle brackets",
                      text);
    target found;
    JPI_TRY(find(in, include, &found));
    if (include->only_asks) {
        *text = found.users.name || found.piece || found.dialect ? "1"
                : found.is_toolkits                              ? "(JP_ARCH > 0)"
                                                                 : "0";
        return JP_OK;
    }
    if (found.users.name)
        return include_users(sources, &found.users, text);
    if (found.piece) {
        JPI_TRY(jpi_sources_add_ours(sources, include->name));
        return PRINT_OWNED(sources, text, "#include <%s>", include->name);
    }
    if (found.dialect)
        JPI_TRY(add_dialect_file(sources, found.dialect->name));
    if (found.is_toolkits)
        return include_toolkits(sources, include, found.dialect, text);
    if (found.dialect)
        return JP_OK;
    return refuse(sources, include,
                  " is not a header of C or of the CUDA toolkit that a kernel can use, and is not "
                  "in the context's headers, include_dirs or JITPRIM_INCLUDE_PATH",
                  text);
}

static jp_status write_include(void *in, const jpi_include *include, FILE *out) {
    char *text = "";
    JPI_TRY(rewrite(in, include, &text));
    fputs(text, out);
    return JP_OK;
}

static jp_status add_macro(void *in, const char *name) {
    jpi_sources *sources = ((scan *)in)->sources;
    char *copy = strdup(name);
    JPI_TRY(jpi_own(&sources->owned, copy));
    return jpi_append(&sources->macros, &copy, sizeof copy);
}

static jp_status read_origin(scan *in, jpi_origin origin, char **clean) {
    jpi_sources *sources = in->sources;
    jp_status status =
        jpi_clean_text(&origin, &(jpi_directives){write_include, add_macro, in}, clean);
    if (status) {
        free(*clean);
        return status;
    }
    JPI_TRY(jpi_own(&sources->owned, *clean));
    for (const jpi_source_file *file = NULL; (file = jpi_next_dialect_file(file));)
        if (jpi_provides_name_in(file, *clean))
            JPI_TRY(add_dialect_file(sources, file->name));
    origin.clean = *clean;
    return jpi_append(&sources->origins, &origin, sizeof origin);
}

static jp_status clean_header(jpi_sources *sources, const jpi_header *header, char **text) {
    char *as_saved, *clean;
    JPI_TRY(jpi_read_header(header, &as_saved));
    JPI_TRY(jpi_own(&sources->owned, as_saved));
    JPI_TRY(read_origin(&(scan){sources, header},
                        (jpi_origin){header->name, as_saved, .is_header = true}, &clean));
    return PRINT_OWNED(sources, text, "#line 1 \"%s\"\n%s\n", header->name, clean);
}

static jp_status read_headers(jpi_sources *sources) {
    while (sources->headers_read < sources->headers.count) {
        user_header header = ((user_header *)sources->headers.items)[sources->headers_read++];
        char *text;
        jp_status status = clean_header(sources, &header.found, &text);
        if (status == JP_ERROR_COMPILE || status == JP_ERROR_LIMIT)
            status = defer(sources, status, jp_last_error(), &text);
        JPI_TRY(status);
        file_at(sources, header.file)->text = text;
    }
    return JP_OK;
}

jp_status jpi_sources_read(jpi_sources *sources, char *name, const char *text, char **clean) {
    JPI_TRY(jpi_own(&sources->owned, name));
    size_t place = sources->origins.count;
    JPI_TRY(read_origin(&(scan){sources}, (jpi_origin){name, text}, clean));
    JPI_TRY(read_headers(sources));
    jpi_origin *origins = sources->origins.items, origin = origins[place];
    origins[place] = origins[sources->origins.count - 1];
    origins[sources->origins.count - 1] = origin;
    return JP_OK;
}

jp_status jpi_sources_explain(const jpi_sources *sources, const char *log) {
    long number = jpi_first_refusal(log);
    if (number < 0 || (size_t)number >= sources->refusals.count)
        return jpi_explain(log, sources->origins.items, sources->origins.count);
    const refusal *met = (const refusal *)sources->refusals.items + number;
    return jpi_fail(met->status, "%s", met->message);
}
