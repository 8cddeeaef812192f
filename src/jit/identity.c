#include "jit/identity.h"

#include <string.h>
#include <xxhash.h>

jpi_key jpi_digest_key(const jpi_digest *sum) {
    XXH128_hash_t hash = XXH3_128bits(sum->words, sum->used * sizeof *sum->words);
    return (jpi_key){hash.high64, hash.low64};
}

void jpi_digest_fold(jpi_digest *sum) {
    jpi_key so_far = jpi_digest_key(sum);
    sum->words[0] = so_far.high;
    sum->words[1] = so_far.low;
    sum->used = 2;
}

static void add_text(jpi_digest *sum, const char *text) {
    size_t length = text ? strlen(text) : 0;
    jpi_digest_word(sum, length + 1);
    if (!length)
        return;
    XXH128_hash_t hash = XXH3_128bits(text, length);
    jpi_digest_word(sum, hash.high64);
    jpi_digest_word(sum, hash.low64);
}

/* Built-in types and operators are known by address, which no size or count can equal. */
void jpi_digest_type(jpi_digest *sum, const jp_type *type) {
    if (!type->source) {
        jpi_digest_word(sum, (uintptr_t)jpi_as_builtin(type));
        return;
    }
    jpi_digest_word(sum, type->size);
    jpi_digest_word(sum, type->alignment | type->use_count << 32);
    add_text(sum, type->name);
    add_text(sum, type->source);
    for (uint64_t k = 0; k < type->use_count; k++)
        jpi_digest_type(sum, type->uses[k]);
}

static uint64_t word_of_form(jpi_tensor_form form) {
    return form.rank | form.run << 4 | form.is_dense << 9;
}

static void add_code(jpi_digest *sum, const jp_code *code) {
    if (jpi_as_operator(code)) {
        jpi_digest_word(sum, (uintptr_t)code);
        return;
    }
    jpi_digest_word(sum, code->binding_count | code->flags << 8);
    add_text(sum, code->text);
    add_text(sum, code->preamble);
    for (uint32_t k = 0; k < code->binding_count; k++) {
        jpi_tensor_form form = jpi_tensor_form_of(code->bindings[k].layout, code->bindings[k].type);
        jpi_digest_word(sum, code->bindings[k].kind | word_of_form(form) << 8);
        add_text(sum, code->bindings[k].name);
        jpi_digest_type(sum, code->bindings[k].type);
    }
}

void jpi_digest_operand(jpi_digest *sum, const jpi_field *field) {
    unsigned has = (field->type != NULL) | (field->result != NULL) << 1 |
                   (field->code != NULL) << 2 | field->wide << 3 | field->segmented << 4 |
                   (unsigned)word_of_form(field->tensor) << 5;
    jpi_digest_word(sum,
                    (uint64_t)field->value << 32 | has << 16 | field->view_kind << 8 | field->role);
    if (field->type)
        jpi_digest_type(sum, field->type);
    if (field->second)
        jpi_digest_type(sum, field->second);
    if (field->result)
        jpi_digest_type(sum, field->result);
    if (field->code)
        add_code(sum, field->code);
}

void jpi_digest_own_kernel(jpi_digest *sum, const jp_launch_args *args) {
    add_text(sum, args->entry);
    add_text(sum, args->source);
    add_text(sum, args->source_name);
    jpi_digest_word(sum, args->definition_count);
    for (uint64_t k = 0; k < args->definition_count; k++) {
        const jp_definition *definition = &args->definitions[k];
        add_text(sum, definition->name);
        jpi_digest_word(sum, definition->type != NULL);
        if (definition->type)
            jpi_digest_type(sum, definition->type);
        else
            jpi_digest_word(sum, (uint64_t)definition->value);
    }
    for (uint64_t k = 0; k < args->argument_count; k++) {
        jpi_digest_word(sum, args->arguments[k].kind);
        jpi_digest_type(sum, args->arguments[k].type);
    }
}
