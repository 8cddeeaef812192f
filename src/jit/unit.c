#include "jit/unit.h"

#include "jit/diagnostics.h"

#include <stdlib.h>
#include <string.h>

#define CORE_FILE "jitprim/dialect/core.cuh"

jp_status jpi_unit_open(jpi_unit *unit, const jpi_include_path *include_path) {
    *unit = (jpi_unit){.sources.include_path = include_path};
    unit->out = open_memstream(&unit->body, &unit->body_size);
    return unit->out ? jpi_sources_add_ours(&unit->sources, CORE_FILE) : jpi_no_memory();
}

void jpi_unit_close(jpi_unit *unit) {
    if (unit->out)
        fclose(unit->out);
    free(unit->body);
    free(unit->source);
    free(unit->types.items);
    jpi_sources_free(&unit->sources);
}

jp_status jpi_unit_include(jpi_unit *unit, const char *name) {
    fprintf(unit->out, "#include <%s>\n", name);
    return jpi_sources_add_ours(&unit->sources, name);
}

jp_status jpi_unit_read(jpi_unit *unit, const char *name, const char *suffix, const char *text,
                        char **clean) {
    char *full_name;
    if (asprintf(&full_name, "%s%s", name, suffix) < 0)
        return jpi_no_memory();
    return jpi_sources_read(&unit->sources, full_name, text, clean);
}

static void paste(jpi_unit *unit, const char *clean, size_t length, const char *closer) {
    const jpi_list *origins = &unit->sources.origins;
    bool may_end_in_directive = memchr(clean, '#', length) != NULL;
    fprintf(unit->out, "#line 1 \"%s\"\n%.*s%s%s\n#line 1 \"generated\"\n",
            ((jpi_origin *)origins->items)[origins->count - 1].name, (int)length, clean,
            may_end_in_directive ? "\n\n" : "", closer);
}

void jpi_unit_paste(jpi_unit *unit, const char *clean, const char *closer) {
    paste(unit, clean, strlen(clean), closer);
}

void jpi_unit_hoist_includes(jpi_unit *unit, char *clean) {
    size_t length = jpi_leading_includes(clean);
    if (length)
        paste(unit, clean, length, "");
    for (size_t k = 0; k < length; k++)
        clean[k] = clean[k] == '\n' ? '\n' : ' ';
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
    JPI_TRY(jpi_append(&unit->types, &type, sizeof(const jp_type *)));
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

/* Users' text may define one of CUDA's own macros in a dead branch, so those that exist before it are
 * noted, and stay. NVRTC has no #pragma push_macro. */
static void note_existing_macros(const jpi_unit *unit) {
    char *const *names = unit->sources.macros.items;
    for (size_t k = 0; k < unit->sources.macros.count; k++)
        fprintf(unit->out, "#ifdef %s\n#define JP_EXISTED_%zu\n#endif\n", names[k], k);
}

void jpi_unit_forget_macros(jpi_unit *unit) {
    char *const *names = unit->sources.macros.items;
    for (size_t k = 0; k < unit->sources.macros.count; k++)
        fprintf(unit->out, "#ifndef JP_EXISTED_%zu\n#undef %s\n#endif\n", k, names[k]);
}

static jp_status close_out(jpi_unit *unit, char *const *text) {
    bool failed = ferror(unit->out);
    failed |= fclose(unit->out) != 0;
    unit->out = NULL;
    return failed || !*text ? jpi_no_memory() : JP_OK;
}

jp_status jpi_unit_finish(jpi_unit *unit, const char *entry, jpi_program *program) {
    const jpi_sources *sources = &unit->sources;
    JPI_TRY(close_out(unit, &unit->body));
    unit->out = open_memstream(&unit->source, &unit->source_size);
    if (!unit->out)
        return jpi_no_memory();
    fputs("#include <" CORE_FILE ">\n", unit->out);
    for (size_t k = 0; k < sources->dialect.count; k++)
        fprintf(unit->out, "#include <%s>\n", ((const char **)sources->dialect.items)[k]);
    note_existing_macros(unit);
    fputs(unit->body, unit->out);
    JPI_TRY(close_out(unit, &unit->source));
    *program = (jpi_program){unit->source, entry, sources->files.items, sources->files.count,
                             sources->uses_toolkit};
    return JP_OK;
}
