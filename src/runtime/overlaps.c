/* Which of a call's views and bindings may share memory. */
#include "runtime/operands.h"

#include <ctype.h>
#include <string.h>

#define SPACE " \t\r\n"

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Passes over the subscripts and members that follow a name. */
static const char *skip_postfixes(const char *at) {
    for (;;) {
        at += strspn(at, SPACE);
        if (*at == '.') {
            at += 1 + strspn(at + 1, SPACE);
            while (is_in_name(*at))
                at++;
        } else if (*at == '[') {
            int depth = 0;
            do
                depth += (*at == '[') - (*at == ']');
            while (*++at && depth);
        } else {
            return at;
        }
    }
}

static bool starts_assignment(const char *at) {
    static const char *const operators[] = {
        "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="};
    for (size_t k = 0; k < JPI_LENGTH(operators); k++)
        if (strncmp(at, operators[k], strlen(operators[k])) == 0)
            return true;
    return at[0] == '=' && at[1] != '=';
}

static const char *skip_space_back(const char *text, const char *at) {
    while (at > text && strchr(SPACE, at[-1]))
        at--;
    return at;
}

/* Whether ++, -- or a unary & comes just before `at`. */
static bool follows_writing_prefix(const char *text, const char *at) {
    at = skip_space_back(text, at);
    if (at - text >= 2 && at[-1] == at[-2])
        return at[-1] == '+' || at[-1] == '-';
    if (at == text || at[-1] != '&')
        return false;
    at = skip_space_back(text, at - 1);
    return at == text || strchr("(,={;", at[-1]);
}

/* Whether the text assigns to an item of the table, or lets a pointer into it escape. */
static bool may_write(const char *text, const char *table) {
    size_t length = strlen(table);
    for (const char *at = text; length && (at = strstr(at, table)); at += length) {
        const char *after = at + length;
        if (is_in_name(*after) || (at > text && (is_in_name(at[-1]) || at[-1] == '.')))
            continue;
        if (after[strspn(after, SPACE)] != '[' || follows_writing_prefix(text, at) ||
            starts_assignment(skip_postfixes(after)))
            return true;
    }
    return false;
}

/* With a count on the device, an array need not be as long as the count on the host. */
static bool has_count_on_device(const jpi_plan *plan) {
    for (uint32_t k = plan->call.first_operand; k < plan->operand_count; k++)
        if (plan->operands[k].field.view_kind && strstr(plan->operands[k].field.name, "_device"))
            return true;
    return false;
}

/* The other columns of an output's code are only read. */
static bool writes(const jpi_access *access) {
    return access->of->field.role == JPI_ROLE_OUTPUT &&
           (access->is_table || access->is_out_column || !access->span.binding);
}

/* A table's length is unknown, so only its first item is certain, and only against an array on the
 * other side of the call. An output's code may well read a table that is also an input. */
static bool conflict(const jpi_plan *plan, const jpi_access *out, const jpi_access *other) {
    if (writes(other) && (other >= out || out->is_table || other->is_table))
        return false;
    /* The outer call has been checked, and may tell a nested one of more room than an output has. */
    if (plan->call.is_nested && out->span.data != other->span.data)
        return false;
    if ((out->is_table && other->is_table) || !jpi_spans_overlap(&out->span, &other->span))
        return false;
    if ((out->is_table || other->is_table) && out->span.data != other->span.data &&
        has_count_on_device(plan))
        return false;
    return !out->is_table || may_write(out->of->field.code->text, out->span.binding);
}

static bool may_coincide(const jpi_access *out, const jpi_access *other) {
    return !writes(other) &&
           (out->flags & other->flags & (JPI_IN_PLACE | JPI_IN_PLACE_2 | JPI_IN_PLACE_3));
}

static jp_status refuse(const jpi_access *out, const jpi_access *other) {
    const char *advice = "";
    if (may_coincide(out, other))
        advice = "; in place needs the same address, item size and stride";
    else if (out->is_table || other->is_table)
        advice = "; a table is reached in any order, so use a copy, or a column for item i";
    return jpi_fail(JP_ERROR_OVERLAP, JPI_SPAN_FORMAT " overlaps " JPI_SPAN_FORMAT "%s",
                    JPI_SPAN_NAME(&out->span), JPI_SPAN_NAME(&other->span), advice);
}

static jp_status check_pair(jpi_plan *plan, const jpi_access *out, const jpi_access *other) {
    if (!jpi_is_known(plan, out->span.data) || !jpi_is_known(plan, other->span.data)) {
        if (!may_coincide(out, other) || !jpi_sweep_assumes(plan->sweep, JPI_IS_IN_PLACE))
            return JP_OK;
    } else if (!conflict(plan, out, other)) {
        return JP_OK;
    } else if (!may_coincide(out, other) || !jpi_spans_coincide(&out->span, &other->span)) {
        return refuse(out, other);
    }
    plan->call.in_place = other->of->is_overwritten = true;
    return JP_OK;
}

jp_status jpi_check_overlaps(jpi_plan *plan) {
    const jpi_access *first = plan->accesses + plan->call.first_access;
    const jpi_access *end = plan->accesses + plan->access_count;
    for (const jpi_access *out = first; out < end; out++)
        for (const jpi_access *other = first; writes(out) && other < end; other++)
            JPI_TRY(check_pair(plan, out, other));
    return JP_OK;
}
