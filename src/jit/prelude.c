#include "jit/prelude.h"

#include "jit/embedded.h"
#include "jit/form.h"
#include "jit/glue.h"
#include "jit/syntax.h"

#include <stdlib.h>
#include <string.h>

#define SPACE " \t\f\v\n"

enum { MAX_CALL_BYTES = 64 }; /* such as "{}(i, i0, i1, i2, i3)" */

static jp_status declare_types(jpi_unit *unit, const jpi_field *field) {
    JPI_TRY(jpi_unit_declare(unit, field->name, field->type));
    JPI_TRY(jpi_unit_declare(unit, field->name, field->second));
    JPI_TRY(jpi_unit_declare(unit, field->name, field->result));
    for (uint32_t k = 0; field->code && k < field->code->binding_count; k++)
        JPI_TRY(jpi_unit_declare(unit, field->name, field->code->bindings[k].type));
    return JP_OK;
}

static bool has_t(const jpi_field *field) {
    return field->code && (field->code->flags & JP_GENERIC) && field->type;
}

static void write_t(FILE *out, const jpi_field *field) {
    fputs(" using T = ", out);
    jpi_put_type(out, field->type);
    fputs(";\n", out);
}

static bool preamble_names_t(const jpi_field *field) {
    return has_t(field) && field->code->preamble && jpi_mentions(field->code->preamble, "T");
}

/* The global T is that of the first preamble to name it. */
static bool needs_own_scope(const jpi_spec *spec, const jpi_field *field) {
    if (!preamble_names_t(field))
        return false;
    const jpi_field *first = spec->fields;
    while (!preamble_names_t(first))
        first++;
    return !jpi_same_type(first->type, field->type);
}

static jp_status write_preamble(jpi_unit *unit, const jpi_field *field) {
    char *clean;
    JPI_TRY(jpi_unit_read(unit, field->name, ".preamble", field->code->preamble, &clean));
    if (preamble_names_t(field))
        write_t(unit->out, field);
    jpi_unit_paste(unit, clean, ";");
    return JP_OK;
}

static bool has_global_preamble(const jpi_spec *spec, const jpi_field *field) {
    return field->code && field->code->preamble && !needs_own_scope(spec, field);
}

/* Several pieces of code may share one preamble, which must not be defined twice. */
static jp_status write_global_preamble(jpi_unit *unit, const jpi_spec *spec,
                                       const jpi_field *field) {
    if (!has_global_preamble(spec, field))
        return JP_OK;
    for (const jpi_field *other = spec->fields; other < field; other++)
        if (has_global_preamble(spec, other) &&
            strcmp(other->code->preamble, field->code->preamble) == 0)
            return JP_OK;
    return write_preamble(unit, field);
}

static jp_status check_binding_names(const jpi_field *field, const jpi_form *shape) {
    const jp_binding *bindings = field->code->bindings;
    for (uint32_t k = 0; k < field->code->binding_count; k++) {
        const char *name = bindings[k].name;
        JPI_TRY(jpi_check_identifier(field->name, "binding", name));
        if (has_t(field) && strcmp(name, "T") == 0)
            return jpi_fail(JP_ERROR_INVALID, "%s: with JP_GENERIC a binding cannot be named T",
                            field->name);
        for (const jpi_parameter *given = shape->parameters; given->name; given++)
            if (strcmp(given->name, name) == 0)
                return jpi_fail(
                    JP_ERROR_INVALID,
                    "%s: a binding cannot be named %s, which this code is given already",
                    field->name, name);
        for (uint32_t other = 0; other < k; other++)
            if (strcmp(bindings[other].name, name) == 0)
                return jpi_fail(JP_ERROR_INVALID, "%s: two bindings are named %s", field->name,
                                name);
    }
    return JP_OK;
}

/* Such an operator takes references to items that it may change, which saves two copies. Only code
 * that asks for their type could tell. */
static bool takes_references(const jpi_unit *unit, const jpi_field *field, const char *clean) {
    return jpi_combines_big(field) && !jpi_mentions(clean, "decltype") &&
           !unit->sources.macros.count;
}

static void write_function_head(FILE *out, const jpi_field *field, const jpi_form *shape,
                                int number, bool is_body, bool by_reference) {
    fputs("JP_DEVICE ", out);
    if (is_body && shape->result && jpi_class_of(shape->result) == JPI_BOOL)
        fputs("::jp::detail::NoPointerBool", out);
    else if (shape->result)
        jpi_put_type(out, shape->result);
    fprintf(out, "%s jp_code_%d(", shape->result ? "" : "void", number);
    for (const jpi_parameter *given = shape->parameters; given->name; given++) {
        fputs(given == shape->parameters ? "" : ", ", out);
        jpi_put_type(out, given->type);
        fprintf(out, " %s%s", by_reference ? "&" : "", given->name);
    }
    for (uint32_t k = 0; k < field->code->binding_count; k++) {
        const jp_binding *binding = &field->code->bindings[k];
        bool is_table = binding->kind == JP_BINDING_TABLE;
        if (is_table && shape->result && jpi_class_of(binding->type) == JPI_BOOL) {
            fprintf(out, ", ::jp::detail::BoolTable %s", binding->name);
            continue;
        }
        bool is_written = is_table ? !shape->result : binding->kind == JP_BINDING_OUT_COLUMN;
        fputs(is_written ? ", " : ", const ", out);
        jpi_put_type(out, binding->type);
        fprintf(out, " %c%s", is_table ? '*' : '&', binding->name);
    }
    fputs(") {", out);
    if (has_t(field))
        write_t(out, field);
}

static bool names_argument(const jpi_field *field, const jpi_form *shape, const char *clean) {
    clean += strspn(clean, SPACE);
    for (const jpi_parameter *given = shape->parameters; given->name; given++)
        if (strcmp(clean, given->name) == 0)
            return true;
    for (uint32_t k = 0; k < field->code->binding_count; k++)
        if (strcmp(clean, field->code->bindings[k].name) == 0)
            return true;
    return false;
}

/* A name is looked up in the code's own preamble and in the headers, unless a parameter or a binding
 * hides it. */
static jpi_syntax read_syntax(const jpi_unit *unit, const jpi_field *field, const jpi_form *shape,
                              const char *clean) {
    const jpi_origin *origins = unit->sources.origins.items;
    const char *preamble = field->code->preamble;
    size_t count = names_argument(field, shape, clean) ? 0 : unit->sources.origins.count;
    for (const jpi_origin *each = origins; each < origins + count; each++)
        if (each->is_header || (preamble && strcmp(each->text, preamble) == 0)) {
            jpi_syntax named = jpi_read_name(clean, each->clean);
            if (named.kind)
                return named;
        }
    return jpi_read_syntax(clean, shape->result);
}

/* What follows a callable to call it: as many of the parameters as it takes. */
static jp_status put_arguments(char *call, const jpi_field *field, const jpi_form *shape,
                               const jpi_syntax *syntax) {
    int least = field->role == JPI_ROLE_OPERATOR ? 2 : 0, most = 0;
    while (shape->parameters[most].name && !strstr(shape->parameters[most].name, "unnamed"))
        most++;
    if (syntax->arity < least || syntax->arity > most)
        return jpi_fail(JP_ERROR_COMPILE,
                        "%s: the function has %d parameter%s, but this code is given %d",
                        field->name, syntax->arity, syntax->arity == 1 ? "" : "s", most);
    call = stpcpy(call, syntax->is_type ? "{}(" : "(");
    for (int k = 0; k < syntax->arity; k++)
        call = stpcpy(stpcpy(call, k ? ", " : ""), shape->parameters[k].name);
    stpcpy(call, ")");
    return JP_OK;
}

/* They get a namespace, since two pieces of code may define one name. Gives the name to call, from
 * malloc, or NULL. */
static char *write_definitions(jpi_unit *unit, const jpi_field *field, int number,
                               const char *clean, const jpi_syntax *syntax) {
    fprintf(unit->out, "namespace jp_defined_%d {\n", number);
    if (has_t(field))
        write_t(unit->out, field);
    jpi_unit_paste(unit, clean, "; }");
    char *name;
    int length = asprintf(&name, "jp_defined_%d::%.*s", number, syntax->name_length, syntax->name);
    return length < 0 ? NULL : name;
}

/* Ends the function with `text`, which `call` follows. */
static void write_function_body(jpi_unit *unit, const jpi_form *shape, bool is_body,
                                const char *text, const char *call) {
    const char *end = "; }";
    if (is_body) {
        fputs("\n", unit->out);
    } else if (shape->result->source) {
        fputs(" return (\n", unit->out);
        end = "); }";
    } else { /* a cast, so that complex converts to real */
        fprintf(unit->out, " return (%s)((\n", jpi_spelling(shape->result));
        end = ")->*::jp::detail::NoPointer{}); }";
    }
    char closer[2 * MAX_CALL_BYTES];
    snprintf(closer, sizeof closer, "%s%s", call, end);
    jpi_unit_paste(unit, text, closer);
}

/* The user's text becomes a global function of its parameters and bindings. */
static jp_status write_function(jpi_unit *unit, const jpi_field *field, int number,
                                bool *uses_segment) {
    jpi_form shape = jpi_form_of(field);
    JPI_TRY(check_binding_names(field, &shape));
    char *clean;
    JPI_TRY(jpi_unit_read(unit, field->name, "", field->code->text, &clean));
    jpi_unit_hoist_includes(unit, clean);
    for (char *end = clean + strlen(clean); end > clean && strchr(SPACE ";", end[-1]);)
        *--end = '\0';
    if (!*clean)
        return jpi_fail(JP_ERROR_MISSING, "%s: the code's text is empty", field->name);
    jpi_syntax syntax = read_syntax(unit, field, &shape, clean);
    *uses_segment = field->segmented && (syntax.arity > 1 || jpi_mentions(clean, "segment") ||
                                         unit->sources.macros.count);

    char call[MAX_CALL_BYTES] = "", *defined = NULL;
    if (syntax.kind == JPI_CALLABLE || syntax.kind == JPI_DEFINITIONS)
        JPI_TRY(put_arguments(call, field, &shape, &syntax));
    if (syntax.kind == JPI_CALLABLE) { /* NVRTC refuses these on a lambda, and needs neither */
        jpi_blank_word(clean, "__host__");
        jpi_blank_word(clean, "__device__");
    }
    if (syntax.kind == JPI_DEFINITIONS) {
        defined = write_definitions(unit, field, number, clean, &syntax);
        if (!defined)
            return jpi_no_memory();
    }
    bool is_body = !shape.result || syntax.kind == JPI_STATEMENTS;
    write_function_head(unit->out, field, &shape, number, is_body,
                        takes_references(unit, field, clean));
    write_function_body(unit, &shape, is_body, defined ? defined : clean, call);
    free(defined);
    return JP_OK;
}

static jp_status write_code(jpi_unit *unit, const jpi_spec *spec, int number, bool *uses_segment) {
    const jpi_field *field = &spec->fields[number];
    if (!needs_own_scope(spec, field))
        return write_function(unit, field, number, uses_segment);
    fprintf(unit->out, "namespace jp_scope_%d {\n", number);
    JPI_TRY(write_preamble(unit, field));
    JPI_TRY(write_function(unit, field, number, uses_segment));
    fprintf(unit->out, "}\nusing jp_scope_%d::jp_code_%d;\n", number, number);
    return JP_OK;
}

/* A family may keep its kernels in several folders. */
static const char *file_of(const char *kernel) {
    size_t length = strlen(kernel);
    for (const jpi_source_file *file = jpi_embedded_files; file->name; file++) {
        const char *base = strrchr(file->name, '/') + 1;
        if (strncmp(base, kernel, length) == 0 && strcmp(base + length, ".cu") == 0)
            return file->name;
    }
    return kernel;
}

jp_status jpi_write_prelude(jpi_unit *unit, const jpi_spec *spec) {
    const jpi_field *end = spec->fields + spec->field_count;
    JPI_TRY(jpi_unit_include(unit, "jitprim/device/common/tensor.cuh"));
    for (const jpi_field *field = spec->fields; field < end; field++)
        JPI_TRY(declare_types(unit, field));
    for (const jpi_field *field = spec->fields; field < end; field++)
        JPI_TRY(write_global_preamble(unit, spec, field));
    bool uses_segment[JPI_MAX_FIELDS] = {false};
    for (int k = 0; k < (int)spec->field_count; k++)
        if (jpi_has_own_code(&spec->fields[k]))
            JPI_TRY(write_code(unit, spec, k, &uses_segment[k]));
    jpi_unit_forget_macros(unit);
    jpi_write_glue(unit->out, spec, uses_segment);

    fputs("#define JP_HAS_PRELUDE\n", unit->out);
    JPI_TRY(jpi_unit_include(unit, file_of(spec->kernel)));
    fprintf(unit->out, "using jp::detail::%s::jitprim_%s;\n", spec->family, spec->kernel);
    return JP_OK;
}
