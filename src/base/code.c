#include "base/code.h"

#include "base/versioned.h"

#include <string.h>

#define OPERATOR(name, functor, classes, source, picks)                                            \
    { {.text = (source), .flags = JP_COMMUTATIVE}, name, functor, classes, picks }

static const jpi_operator operators[] = {
    OPERATOR("sum", "Sum", JPI_NUMBER, "a + b", JPI_PICKS_NEITHER),
    OPERATOR("product", "Product", JPI_NUMBER, "a * b", JPI_PICKS_NEITHER),
    OPERATOR("min", "Min", JPI_ORDERED, "a == a && !(a <= b) ? b : a", JPI_PICKS_LESSER),
    OPERATOR("max", "Max", JPI_ORDERED, "a == a && !(a >= b) ? b : a", JPI_PICKS_GREATER),
    OPERATOR("and", "And", JPI_INTEGER | JPI_BOOL, "a & b", JPI_PICKS_NEITHER),
    OPERATOR("or", "Or", JPI_INTEGER | JPI_BOOL, "a | b", JPI_PICKS_NEITHER),
    OPERATOR("xor", "Xor", JPI_INTEGER | JPI_BOOL, "a ^ b", JPI_PICKS_NEITHER),
};

const jp_code *jp_builtin_operator(const char *name) {
    int k = jpi_find_short_name(name, operators->name, sizeof *operators, JPI_LENGTH(operators));
    return k < 0 ? NULL : &operators[k].code;
}

const jpi_operator *jpi_as_operator(const jp_code *code) {
    bool is_ours = (uintptr_t)code - (uintptr_t)operators < sizeof operators;
    return is_ours ? (const jpi_operator *)code : NULL;
}

static jp_status check_binding(const char *field, uint32_t k, const jp_binding *binding) {
    if (!binding->name)
        return jpi_fail(JP_ERROR_NULL, "%s: the name of binding %u is NULL", field, k);
    if (strnlen(binding->name, JP_MAX_NAME_BYTES + 1) > JP_MAX_NAME_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "%s: the name of binding %u is longer than %d bytes", field,
                        k, JP_MAX_NAME_BYTES);
    if (binding->kind < JP_BINDING_SCALAR || binding->kind > JP_BINDING_OUT_COLUMN)
        return jpi_fail(binding->kind ? JP_ERROR_TOO_NEW : JP_ERROR_INVALID,
                        "%s: binding %s has the unknown kind %u", field, binding->name,
                        binding->kind);
    if (binding->reserved)
        return jpi_fail(JP_ERROR_TOO_NEW, "%s: binding %s sets a reserved word", field,
                        binding->name);
    if (binding->layout && binding->kind < JP_BINDING_COLUMN)
        return jpi_fail(JP_ERROR_INVALID, "%s: binding %s has a layout, but is no column", field,
                        binding->name);
    jp_status status = jpi_check_type(binding->name, binding->type);
    return status ? jpi_fail(status, "%s: binding %s", field, jp_last_error()) : JP_OK;
}

jp_status jpi_check_code(const char *field, const jp_code *code) {
    if (!code)
        return jpi_fail(JP_ERROR_MISSING, "%s is missing", field);
    if (jpi_as_operator(code))
        return JP_OK;
    if (!code->text)
        return jpi_fail(JP_ERROR_NULL, "%s: the code's text is NULL", field);
    if (strnlen(code->text, JP_MAX_SOURCE_BYTES + 1) > JP_MAX_SOURCE_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "%s: the code's text is longer than 1 MiB", field);
    if (code->preamble && strnlen(code->preamble, JP_MAX_SOURCE_BYTES + 1) > JP_MAX_SOURCE_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "%s: the code's preamble is longer than 1 MiB", field);
    if ((code->flags & ~(uint32_t)(JP_COMMUTATIVE | JP_GENERIC)) ||
        !jpi_all_zero(code->reserved, sizeof code->reserved))
        return jpi_fail(JP_ERROR_TOO_NEW, "%s: the code sets an unknown flag or a reserved word",
                        field);
    if (code->binding_count > JP_MAX_BINDINGS)
        return jpi_fail(JP_ERROR_LIMIT, "%s has %u bindings; the limit is %d", field,
                        code->binding_count, JP_MAX_BINDINGS);
    if (code->binding_count && !code->bindings)
        return jpi_fail(JP_ERROR_NULL, "%s has a binding_count, but bindings is NULL", field);
    for (uint32_t k = 0; k < code->binding_count; k++)
        JPI_TRY(check_binding(field, k, &code->bindings[k]));
    return JP_OK;
}
