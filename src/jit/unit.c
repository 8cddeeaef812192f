#include "jit/unit.h"

#include "jit/diagnostics.h"
#include "jit/embedded.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static jp_status append(jpi_list *list, const void *item, size_t size) {
    if (!(list->count & (list->count - 1))) { /* full at each power of two */
        void *grown = realloc(list->items, (list->count ? 2 * list->count : 1) * size);
        if (!grown)
            return jpi_no_memory();
        list->items = grown;
    }
    memcpy((char *)list->items + list->count++ * size, item, size);
    return JP_OK;
}

/* Hands `text`, from malloc or NULL, to the unit. */
static jp_status own(jpi_unit *unit, char *text) {
    jp_status status = text ? append(&unit->owned, &text, sizeof text) : jpi_no_memory();
    if (status)
        free(text);
    return status;
}

static bool has_file(const jpi_unit *unit, const char *name) {
    const jpi_source_file *files = unit->files.items;
    for (size_t k = 0; k < unit->files.count; k++)
        if (strcmp(files[k].name, name) == 0)
            return true;
    return false;
}

/* Our own files spell each #include in one way, so they need no lexer. */
static jp_status add_embedded(jpi_unit *unit, const jpi_source_file *file);

static jp_status add_file(void *user, const char *name) {
    jpi_unit *unit = user;
    if (has_file(unit, name))
        return JP_OK;
    for (const jpi_source_file *file = jpi_embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return add_embedded(unit, file);
    for (size_t k = 0; k < unit->header_count; k++)
        if (strcmp(unit->headers[k].name, name) == 0) /* cleaned later, by read_headers */
            return append(&unit->files, &(jpi_source_file){unit->headers[k].name, NULL},
                          sizeof(jpi_source_file));
    return jpi_fail(JP_ERROR_COMPILE,
                    "the header %s was not given to the context (the integer types and the maths "
                    "of C need no #include)",
                    name);
}

static jp_status add_embedded(jpi_unit *unit, const jpi_source_file *file) {
    JPI_TRY(append(&unit->files, file, sizeof *file));
    static const char directive[] = "\n#include <jitprim/";
    for (const char *at = strstr(file->text, directive); at; at = strstr(at + 1, directive)) {
        const char *start = strchr(at, '<') + 1;
        char name[JP_MAX_NAME_BYTES + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(start, ">"), start);
        JPI_TRY(add_file(unit, name));
    }
    return JP_OK;
}

static jp_status add_macro(void *user, const char *name) {
    jpi_unit *unit = user;
    char *copy = strdup(name);
    JPI_TRY(own(unit, copy));
    return append(&unit->macros, &copy, sizeof copy);
}

jp_status jpi_unit_open(jpi_unit *unit, const jpi_source_file *headers, size_t header_count) {
    *unit = (jpi_unit){.headers = headers, .header_count = header_count};
    unit->out = open_memstream(&unit->source, &unit->source_size);
    if (!unit->out)
        return jpi_no_memory();
    JPI_TRY(jpi_unit_include(unit, "jitprim/arch/base.cuh"));
    return jpi_unit_include(unit, "jitprim/arch/c_dialect.cuh");
}

void jpi_unit_close(jpi_unit *unit) {
    if (unit->out)
        fclose(unit->out);
    for (size_t k = 0; k < unit->owned.count; k++)
        free(((char **)unit->owned.items)[k]);
    free(unit->source);
    free(unit->files.items);
    free(unit->origins.items);
    free(unit->types.items);
    free(unit->macros.items);
    free(unit->owned.items);
}

jp_status jpi_unit_include(jpi_unit *unit, const char *name) {
    fprintf(unit->out, "#include <%s>\n", name);
    return add_file(unit, name);
}

static jp_status read_origin(jpi_unit *unit, jpi_origin origin, char **clean) {
    JPI_TRY(append(&unit->origins, &origin, sizeof origin));
    jp_status status = jpi_clean_text(&origin, &(jpi_directives){add_file, add_macro, unit}, clean);
    if (status)
        free(*clean);
    return status ? status : own(unit, *clean);
}

/* Cleans the user's headers that have been included, and those that they include in turn. */
static jp_status read_headers(jpi_unit *unit) {
    for (size_t k = 0; k < unit->files.count; k++) {
        jpi_source_file file = ((jpi_source_file *)unit->files.items)[k];
        if (file.text)
            continue;
        const jpi_source_file *header = unit->headers;
        while (header->name != file.name)
            header++;
        char *clean;
        JPI_TRY(read_origin(unit, (jpi_origin){header->name, header->text}, &clean));
        ((jpi_source_file *)unit->files.items)[k].text = clean;
    }
    return JP_OK;
}

jp_status jpi_unit_read(jpi_unit *unit, const char *name, const char *suffix, const char *text,
                        char **clean) {
    char *full_name;
    if (asprintf(&full_name, "%s%s", name, suffix) < 0)
        return jpi_no_memory();
    JPI_TRY(own(unit, full_name));
    size_t place = unit->origins.count;
    JPI_TRY(read_origin(unit, (jpi_origin){full_name, text}, clean));
    JPI_TRY(read_headers(unit));
    jpi_origin *origins = unit->origins.items, origin = origins[place];
    origins[place] = origins[unit->origins.count - 1];
    origins[unit->origins.count - 1] = origin;
    return JP_OK;
}

void jpi_unit_paste(jpi_unit *unit, const char *clean, const char *closer) {
    const jpi_origin *origin = (jpi_origin *)unit->origins.items + unit->origins.count - 1;
    bool may_end_in_directive = strchr(clean, '#') != NULL;
    fprintf(unit->out, "#line 1 \"%s\"\n%s%s%s\n#line 1 \"generated\"\n", origin->name, clean,
            may_end_in_directive ? "\n\n" : "", closer);
}

static void assert_layout(FILE *out, const char *field, const jp_type *type) {
    const char *name = type->name;
    fprintf(out,
            "static_assert(sizeof(::%s) == %d, \"" JPI_LAYOUT_MARK
            "%s: type %s has size %d on the host, but its source gives another on the device\");\n",
            name, (int)type->size, field, name, (int)type->size);
    fprintf(out,
            "static_assert(alignof(::%s) == %d, \"" JPI_LAYOUT_MARK "%s: type %s has alignment %d "
            "on the host, but its source gives another on the device\");\n",
            name, (int)type->alignment, field, name, (int)type->alignment);
    fprintf(out,
            "static_assert(::jp::detail::is_plain<::%s>, \"" JPI_TYPE_MARK
            "%s: type %s cannot be declared, copied and assigned as a C struct can\");\n",
            name, field, name);
}

jp_status jpi_unit_declare(jpi_unit *unit, const char *field, const jp_type *type) {
    if (!type || !type->source)
        return JP_OK;
    for (uint64_t k = 0; k < type->use_count; k++)
        JPI_TRY(jpi_unit_declare(unit, field, type->uses[k]));
    JPI_TRY(jpi_check_identifier(field, "type", type->name));
    bool source_is_there = false;
    for (size_t k = 0; k < unit->types.count; k++) {
        const jp_type *known = ((const jp_type **)unit->types.items)[k];
        if (jpi_same_type(known, type))
            return JP_OK;
        if (strcmp(known->name, type->name) == 0)
            return jpi_fail(JP_ERROR_TYPE, "%s: the call has two different types named %s", field,
                            type->name);
        source_is_there |= strcmp(known->source, type->source) == 0;
    }
    JPI_TRY(append(&unit->types, &type, sizeof(const jp_type *)));
    if (!source_is_there) {
        char *clean;
        JPI_TRY(jpi_unit_read(unit, type->name, ".source", type->source, &clean));
        if (!strchr(clean, '#') && !jpi_mentions(clean, type->name))
            return jpi_fail(JP_ERROR_TYPE, "%s: the source of type %s does not declare that name",
                            field, type->name);
        jpi_unit_paste(unit, clean, ";");
    }
    assert_layout(unit->out, field, type);
    return JP_OK;
}

void jpi_unit_forget_macros(jpi_unit *unit) {
    for (size_t k = 0; k < unit->macros.count; k++)
        fprintf(unit->out, "#undef %s\n", ((char **)unit->macros.items)[k]);
    unit->macros.count = 0;
}

/* Hashing the hash so far with that of the text keeps the fields of a key apart. */
static void mix(XXH128_hash_t *key, const char *text) {
    XXH128_hash_t pair[2] = {*key, XXH3_128bits(text, strlen(text))};
    *key = XXH3_128bits(pair, sizeof pair);
}

jp_status jpi_unit_finish(jpi_unit *unit, const jpi_device *device, const char *entry,
                          jpi_program *program, jpi_key *key) {
    bool failed = ferror(unit->out);
    failed |= fclose(unit->out) != 0;
    unit->out = NULL;
    if (failed || !unit->source)
        return jpi_no_memory();
    *program = (jpi_program){unit->source, entry, unit->files.items, unit->files.count};

    XXH128_hash_t hash = {0, 0};
    mix(&hash, device->target);
    mix(&hash, device->options);
    mix(&hash, entry);
    mix(&hash, program->source);
    for (size_t k = 0; k < program->file_count; k++) {
        mix(&hash, program->files[k].name);
        mix(&hash, program->files[k].text);
    }
    *key = (jpi_key){hash.high64, hash.low64};
    return JP_OK;
}
