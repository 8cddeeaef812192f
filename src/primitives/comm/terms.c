#include "primitives/comm/terms.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

static uint64_t with_number(uint64_t hash, uint64_t number) {
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

static uint64_t with_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, hash);
}

static uint64_t with_type(uint64_t hash, const jp_type *type) {
    if (!type)
        return with_number(hash, 0);
    const jp_type *known = type->source ? type : jpi_as_builtin(type);
    hash = with_number(with_text(with_text(hash, known->name), known->source), known->size);
    for (uint64_t k = 0; k < known->use_count; k++)
        hash = with_type(hash, known->uses[k]);
    return hash;
}

static jpi_term term_of(const char *name, uint64_t hash, const char *here) {
    jpi_term term = {name, hash};
    if (strlen(here) < sizeof term.here)
        memcpy(term.here, here, strlen(here));
    return term;
}

jpi_term jpi_primitive_term(const jpi_team *team) {
    return term_of("the primitive", with_number(0, team->kind),
                   jpi_find_primitive(team->kind)->name);
}

jpi_term jpi_number_term(const char *name, int64_t number) {
    jpi_term term = {name, with_number(0, (uint64_t)number)};
    snprintf(term.here, sizeof term.here, "%" PRId64, number);
    return term;
}

jpi_term jpi_type_term(const char *name, const jp_type *type) {
    return term_of(name, with_type(0, type), type ? type->name : "left out");
}

jpi_term jpi_code_term(const char *name, const jp_code *code) {
    if (!code)
        return term_of(name, with_number(0, 0), "left out");
    const jpi_operator *builtin = jpi_as_operator(code);
    return term_of(name, with_text(with_text(0, code->text), code->preamble),
                   builtin ? builtin->name : code->text);
}

jpi_term jpi_order_term(const jp_key_fields *fields, const jp_bit_range *bits) {
    uint64_t hash = with_number(0, bits ? (uint64_t)bits->end << 32 | (uint32_t)bits->begin : 1);
    for (uint64_t k = 0; fields && k < fields->count; k++) {
        const jp_key_field *field = &fields->fields[k];
        hash = with_number(with_type(hash, field->type), 2 * field->offset + !field->descending);
    }
    return term_of("fields or bits", hash, "");
}

/* A struct's padding may differ, and jp_prepare is given no values. */
jpi_term jpi_value_term(const jpi_team *team, const char *name, const jp_view *view) {
    uint64_t hash = with_type(0, view->type);
    if (view->kind == JP_VIEW_VALUE && !view->type->source && team->queue)
        hash = XXH3_64bits_withSeed(view->data, view->type->size, hash);
    return term_of(name, hash, "");
}
