#include "primitives/common/accumulator.h"

static bool is_whole(const jp_type *type) {
    return jpi_class_of(type) & (JPI_INTEGER | JPI_BOOL);
}

static bool is_signed(const jp_type *type) {
    return jpi_class_of(type) == JPI_SIGNED;
}

/* How many bits the greatest value of a whole type has. */
static int value_bits(const jp_type *type) {
    return jpi_class_of(type) == JPI_BOOL ? 1 : 8 * (int)type->size - is_signed(type);
}

static bool holds_lowest(const jp_type *holder, const jp_type *type) {
    return !is_signed(type) || (is_signed(holder) && holder->size >= type->size);
}

static bool holds_highest(const jp_type *holder, const jp_type *type) {
    return value_bits(holder) >= value_bits(type);
}

static const jp_type *signed_type(uint64_t bytes) {
    return bytes <= 4 ? JP_I32 : bytes <= 8 ? JP_I64 : JP_I128;
}

static bool compares(const jp_code *op) {
    const jpi_operator *builtin = jpi_as_operator(op);
    return builtin && builtin->picks != JPI_PICKS_NEITHER;
}

/* On integers these give the same low bits in a type of any width and sign. */
static bool is_modular(const jp_code *op) {
    return jpi_as_operator(op) && !compares(op);
}

const jp_type *jpi_keep_items(const jp_type *acc, const jp_type *item, const jp_code *op) {
    if (is_modular(op) || !is_whole(acc) || !is_whole(item) || holds_lowest(acc, item))
        return acc;
    return signed_type(acc->size);
}

/* A whole type with all values of both, if there is one. */
static const jp_type *holding_both(const jp_type *a, const jp_type *b) {
    const jp_type *common = jpi_common_type(a, b);
    bool holds_signs = holds_lowest(common, a) && holds_lowest(common, b);
    return holds_signs || common->size == JP_U128->size ? common : signed_type(2 * common->size);
}

jp_status jpi_keep_term(const jp_type **acc, jpi_ref term, const jp_code *op) {
    const jp_type *type = jpi_type_of(term);
    if (!term || ((jpi_class_of(*acc) | jpi_class_of(type)) & JPI_STRUCT))
        return JP_OK;
    bool loses_part = is_whole(*acc)
                          ? !is_whole(type)
                          : jpi_class_of(type) == JPI_COMPLEX && jpi_class_of(*acc) != JPI_COMPLEX;
    if (loses_part)
        return jpi_fail(JP_ERROR_TYPE,
                        "%s has type %s, but the accumulator is %s and would drop a part of it; "
                        "set acc, or give %s that type",
                        term->field.name, type->name, (*acc)->name, term->field.name);
    if (!is_whole(*acc) || is_modular(op) ||
        (holds_lowest(*acc, type) && holds_highest(*acc, type)))
        return JP_OK;
    if (compares(op) || type->size > (*acc)->size)
        *acc = holding_both(*acc, type);
    return JP_OK;
}

void jpi_keep_identity(jpi_ref out, const jp_type *acc, const jp_code *op) {
    if (!out || !compares(op) || !is_whole(out->field.type))
        return;
    jpi_pick picks = jpi_as_operator(op)->picks;
    bool holds = is_whole(acc) &&
                 (picks == JPI_PICKS_GREATER ? holds_lowest : holds_highest)(out->field.type, acc);
    if (!holds)
        out->field.value = (int32_t)picks;
}

/* Where a built-in operator folds integers for an integer and a float, the fold stays exact. */
static const jp_type *for_both_outputs(const jp_type *a, const jp_type *b, const jp_code *op) {
    if (is_whole(a) == is_whole(b) || !jpi_as_operator(op))
        return jpi_common_type(a, b);
    return jpi_common_type(is_whole(a) ? a : b, JP_I64);
}

static jp_status choose(jpi_fold_views views, jpi_ref first, const jp_code *op,
                        const jp_type **acc) {
    const jp_type *in = jpi_type_of(views.in), *total = jpi_type_of(views.total);
    *acc = jpi_common_type(in, jpi_type_of(first));
    if (total && jpi_class_of(*acc) != JPI_STRUCT && jpi_class_of(total) != JPI_STRUCT)
        *acc = for_both_outputs(*acc, jpi_common_type(in, total), op);
    *acc = jpi_keep_items(*acc, in, op);
    return jpi_keep_term(acc, views.init, op);
}

jp_status jpi_accumulator(jpi_plan *plan, jpi_fold_views views, const jp_type *given,
                          const jp_code *op, const jp_type **acc, jpi_ref *added_op) {
    jpi_ref first = views.out ? views.out : views.total;
    jpi_ref inputs[] = {views.in, views.init}, outputs[] = {views.out, views.total};
    *acc = given;
    JPI_TRY(given ? jpi_check_type("acc", given) : choose(views, first, op, acc));
    for (size_t k = 0; k < JPI_LENGTH(inputs); k++) {
        if (inputs[k])
            JPI_TRY(jpi_check_conversion(inputs[k]->field.name, inputs[k]->field.type,
                                         given ? "acc" : first->field.name, *acc));
        if (outputs[k])
            JPI_TRY(
                jpi_check_conversion("acc", *acc, outputs[k]->field.name, outputs[k]->field.type));
        jpi_keep_identity(outputs[k], *acc, op);
    }
    return jpi_fold_operator(plan, added_op, op, *acc);
}

jp_status jpi_add_inits(jpi_plan *plan, const jp_view *inits, const jp_segments *segments,
                        int64_t count, jpi_ref init, jpi_ref *added) {
    JPI_TRY(jpi_input(plan, added, "inits", inits, count, JPI_OPTIONAL | JPI_IN_PLACE_2));
    if (*added && init)
        return jpi_fail(JP_ERROR_INVALID, "init and inits are both set; give one of them");
    if (*added && !segments)
        return jpi_fail(JP_ERROR_MISSING, "segments is missing, which inits is for");
    return JP_OK;
}
