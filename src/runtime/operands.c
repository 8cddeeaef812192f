#include "runtime/operands.h"

#include "runtime/plan.h"

#include <inttypes.h>
#include <jitprim/device/common/divisor.h>
#include <string.h>

enum { VECTOR_BYTES = 16, MAX_PACK_BYTES = 64 };

/* Leaves room to round any count up to whole tiles. */
#define MAX_COUNT (INT64_C(1) << 62)

jp_status jpi_check_count(const char *name, int64_t n) {
    if (n < 0 || n > MAX_COUNT)
        return jpi_fail(JP_ERROR_COUNT, "%s is %" PRId64 "; a count must not be %s", name, n,
                        n < 0 ? "negative" : "past 2^62");
    return JP_OK;
}

void jpi_cover_smaller(jpi_plan *plan, int64_t *n) {
    jpi_cover_up_to(plan, n, INT64_MAX);
}

void jpi_cover_up_to(jpi_plan *plan, int64_t *n, int64_t most) {
    if (plan->sweep && !plan->call.is_nested)
        *n = jpi_sweep_count(plan->sweep, *n, most);
}

void jpi_cover_shapes(jpi_plan *plan, int64_t n, int64_t *count, int64_t *length, int64_t *inner) {
    if (!jpi_covers_larger(plan)) {
        jpi_cover_smaller(plan, count);
        return;
    }
    *length = jpi_sweep_length(plan->sweep, *length, n);
    if (*inner > 1 && *length)
        *inner = jpi_sweep_length(plan->sweep, *inner, n / *length);
    if (plan->sweep->is_lowered && *length)
        *count = jpi_divide_up(jpi_divide_up(n, *length), *inner) * *inner;
}

int jpi_cover_options(jpi_plan *plan, int options) {
    return plan->sweep ? jpi_sweep_option(plan->sweep, options) : 0;
}

jp_status jpi_count(jpi_plan *plan, const char *name, int64_t *n) {
    JPI_TRY(jpi_check_count(name, *n));
    jpi_cover_smaller(plan, n);
    return JP_OK;
}

jp_status jpi_item_count(jpi_plan *plan, jpi_ref *added, int64_t *n, const jp_view *n_device) {
    JPI_TRY(jpi_count(plan, "n", n));
    return jpi_input(plan, added, "n_device", n_device, 1, JPI_OPTIONAL | JPI_INDEX);
}

static jp_status add_operand(jpi_plan *plan, jpi_ref *added, jpi_field field, unsigned flags) {
    if (plan->operand_count == JPI_MAX_OPERANDS)
        return jpi_fail(JP_ERROR_LIMIT, "the plan has more than %d operands", JPI_MAX_OPERANDS);
    field.wide = flags & JPI_WIDE;
    field.segmented = flags & JPI_SEGMENTED;
    *added = &plan->operands[plan->operand_count++];
    **added = (jpi_operand){field, .bytes = plan->values + plan->value_bytes};
    return JP_OK;
}

/* Appends to the last operand, in whole 8-byte words. NULL `bytes` stand for zeros. */
static jp_status put(jpi_plan *plan, jpi_ref operand, const void *bytes, size_t size) {
    uint32_t padded = (uint32_t)(size + 7) & ~7U;
    if (plan->value_bytes + padded > sizeof plan->values)
        return jpi_fail(JP_ERROR_LIMIT, "%s: the call's host values take more than %d bytes",
                        operand->field.name, JP_MAX_VALUE_BYTES);
    unsigned char *to = plan->values + plan->value_bytes;
    memset(bytes ? to + padded - 8 : to, 0, bytes ? 8 : padded);
    if (bytes)
        memcpy(to, bytes, size);
    plan->value_bytes += padded;
    operand->size += padded;
    return JP_OK;
}

static jp_status put_value(jpi_plan *plan, jpi_ref operand, const jpi_span *value) {
    if (plan->sweep)
        return put(plan, operand, NULL, value->type->size);
    if (!value->data)
        return jpi_fail(JP_ERROR_NULL, JPI_SPAN_FORMAT ": the pointer to the host value is NULL",
                        JPI_SPAN_NAME(value));
    if (jpi_class_of(value->type) == JPI_BOOL)
        return put(plan, operand, &(bool){*(const uint8_t *)value->data != 0}, sizeof(bool));
    return put(plan, operand, value->data, value->type->size);
}

static jp_status put_pointer(jpi_plan *plan, jpi_access access) {
    const void *data = access.span.data;
    if (!plan->sweep)
        JPI_TRY(jpi_check_span(&access.span));
    if (access.flags & JPI_WIDE)
        plan->call.aligned &= jpi_is_known(plan, data)
                                  ? (uintptr_t)data % VECTOR_BYTES == 0
                                  : !jpi_sweep_assumes(plan->sweep, JPI_MISALIGNED);
    if (access.flags & JPI_AT_MOST)
        access.span.count = jpi_min(access.span.count, 1);
    /* Bindings past the room here go unchecked for overlap; views always find a place. */
    if (plan->access_count < JPI_MAX_ACCESSES - (access.span.binding ? JPI_MAX_OPERANDS : 0))
        plan->accesses[plan->access_count++] = access;
    return put(plan, access.of, &data, sizeof data);
}

/* The members of a Tensor; see kernels_src/device/common/tensor.cuh. */
static jp_status put_tensor(jpi_plan *plan, jpi_access access, const jp_layout *layout) {
    struct {
        jpi_divisor items;
        uint64_t jump;
    } wraps[JP_MAX_RANK - 1] = {0};
    jpi_dimensions dimensions = jpi_collapse(layout, access.span.type);
    int64_t items = 1;
    for (int k = 1; k < dimensions.rank; k++) {
        jpi_dimension faster = dimensions.of[k - 1];
        wraps[k - 1].items = jpi_divisor_of(items *= faster.extent);
        wraps[k - 1].jump = (uint64_t)(dimensions.of[k].stride - faster.extent * faster.stride);
    }
    if (!jpi_tensor_form_of(layout, access.span.type).is_dense)
        access.flags &= ~(unsigned)JPI_WIDE;
    JPI_TRY(put_pointer(plan, access));
    JPI_TRY(put(plan, access.of, &access.span.stride, sizeof access.span.stride));
    return put(plan, access.of, wraps, (size_t)jpi_max(dimensions.rank - 1, 1) * sizeof *wraps);
}

/* A layout stays as it was given where `jitprim cache build` raises the count. */
static jp_status lay_out(const jpi_plan *plan, jpi_access *access, const jp_layout *layout) {
    bool may_be_short = (access->flags & JPI_AT_MOST) || jpi_covers_larger(plan);
    return jpi_lay_out(&access->span, layout, may_be_short ? 0 : access->span.count);
}

static jp_status put_column(jpi_plan *plan, jpi_access access, const jp_layout *layout) {
    if (layout)
        JPI_TRY(lay_out(plan, &access, layout));
    if (access.is_out_column)
        JPI_TRY(jpi_check_writable(&access.span));
    return jpi_tensor_form_of(layout, access.span.type).rank ? put_tensor(plan, access, layout)
                                                             : put_pointer(plan, access);
}

static jp_status put_binding(jpi_plan *plan, jpi_ref operand, const jp_binding *binding,
                             int64_t count, unsigned flags) {
    const char *name = operand->field.name;
    jpi_span span = {
        name, binding->name, binding->type, binding->data, (int64_t)binding->type->size, count};
    if (binding->kind == JP_BINDING_SCALAR)
        return put_value(plan, operand, &span);
    if (binding->kind == JP_BINDING_TABLE) {
        span.count = count > 0;
        return put_pointer(plan, (jpi_access){span, operand, .is_table = true});
    }
    if (operand->field.role == JPI_ROLE_OPERATOR)
        return jpi_fail(JP_ERROR_INVALID,
                        "%s: binding %s is a column, but this code has no position i to read it at",
                        name, binding->name);
    bool is_out = binding->kind == JP_BINDING_OUT_COLUMN;
    if (is_out && operand->field.role != JPI_ROLE_OUTPUT)
        return jpi_fail(JP_ERROR_INVALID,
                        "%s: binding %s is an out column, which only a computed output can have",
                        name, binding->name);
    return put_column(plan, (jpi_access){span, operand, flags, .is_out_column = is_out},
                      binding->layout);
}

static jp_status put_code(jpi_plan *plan, jpi_ref operand, const jp_code *code, int64_t count,
                          unsigned flags) {
    jpi_field *field = &operand->field;
    JPI_TRY(jpi_check_code(field->name, code));
    if (jpi_as_operator(code) && field->role != JPI_ROLE_OPERATOR)
        return jpi_fail(JP_ERROR_INVALID, "%s: a built-in operator has no meaning here",
                        field->name);
    field->code = code;
    for (uint32_t k = 0; k < code->binding_count; k++)
        JPI_TRY(put_binding(plan, operand, &code->bindings[k], count, flags));
    return code->binding_count ? JP_OK : put(plan, operand, NULL, 1);
}

static jp_status put_strided(jpi_plan *plan, jpi_ref operand, const jpi_span *span,
                             unsigned flags) {
    if (operand->field.role == JPI_ROLE_OUTPUT)
        JPI_TRY(jpi_check_writable(span));
    JPI_TRY(put_pointer(plan, (jpi_access){*span, operand, flags & ~(unsigned)JPI_WIDE}));
    return put(plan, operand, &span->stride, sizeof span->stride);
}

/* A layout that collapses to one dimension gives one of the simpler kinds of view. */
static jp_status put_laid_out(jpi_plan *plan, jpi_access access, const jp_layout *layout) {
    jpi_field *field = &access.of->field;
    JPI_TRY(lay_out(plan, &access, layout));
    jpi_tensor_form form = jpi_tensor_form_of(layout, field->type);
    if (form.rank <= 1) {
        field->view_kind = form.rank ? JP_VIEW_STRIDED : JP_VIEW_ARRAY;
        return form.rank ? put_strided(plan, access.of, &access.span, access.flags)
                         : put_pointer(plan, access);
    }
    field->tensor = form;
    if (field->role == JPI_ROLE_OUTPUT)
        JPI_TRY(jpi_check_writable(&access.span));
    return put_tensor(plan, access, layout);
}

static jp_status add_view(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                          int64_t count, unsigned flags, jpi_role role) {
    *added = NULL;
    if (!view->kind && memcmp(view, &(jp_view){.kind = JP_VIEW_NONE}, sizeof *view) == 0)
        return flags & JPI_OPTIONAL ? JP_OK : jpi_fail(JP_ERROR_MISSING, "%s is missing", name);
    JPI_TRY(jpi_check_view(name, view));
    const jp_type *type = view->type;
    if ((flags & JPI_INDEX) &&
        (!(jpi_class_of(type) & JPI_INTEGER) || (type->size != 4 && type->size != 8)))
        return jpi_fail(JP_ERROR_TYPE, "%s has type %s; it must be a 32- or 64-bit integer", name,
                        type->name);
    jpi_field field = {.name = name, .type = type, .role = role, .view_kind = (uint8_t)view->kind};
    JPI_TRY(add_operand(plan, added, field, flags));
    (*added)->data = view->data;

    jpi_span span = {name, NULL, type, view->data, (int64_t)type->size, count};
    switch (view->kind) {
    case JP_VIEW_ARRAY:
        return put_pointer(plan, (jpi_access){span, *added, flags});
    case JP_VIEW_STRIDED:
        span.stride = view->stride;
        return put_strided(plan, *added, &span, flags);
    case JP_VIEW_TENSOR:
        return put_laid_out(plan, (jpi_access){span, *added, flags}, view->layout);
    case JP_VIEW_VALUE:
        return role == JPI_ROLE_OUTPUT
                   ? jpi_fail(JP_ERROR_INVALID, "%s is an output, so it cannot be a JP_VALUE", name)
                   : put_value(plan, *added, &span);
    default:
        if (!view->code)
            return jpi_fail(JP_ERROR_MISSING, "%s is a computed view, but its code is missing",
                            name);
        return put_code(plan, *added, view->code, count, flags);
    }
}

jp_status jpi_input(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                    int64_t count, unsigned flags) {
    return add_view(plan, added, name, view, count, flags, JPI_ROLE_INPUT);
}

jp_status jpi_output(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                     int64_t count, unsigned flags) {
    return add_view(plan, added, name, view, count, flags, JPI_ROLE_OUTPUT);
}

jp_status jpi_index_output(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                           int64_t count, int64_t greatest, unsigned flags) {
    JPI_TRY(jpi_output(plan, added, name, view, count, flags | JPI_OPTIONAL | JPI_INDEX));
    if (*added && view->type->size == 4 &&
        greatest > (jpi_class_of(view->type) == JPI_SIGNED ? INT32_MAX : (int64_t)UINT32_MAX))
        return jpi_fail(JP_ERROR_TYPE, "%s has type %s, which cannot hold %" PRId64, name,
                        view->type->name, greatest);
    return JP_OK;
}

jp_status jpi_number(jpi_plan *plan, jpi_ref *added, int64_t value) {
    static const jp_type *_Atomic i64; /* which every call needs, so it is looked up once */
    if (!i64)
        i64 = JP_I64;
    JPI_TRY(add_operand(
        plan, added, (jpi_field){.name = "a count", .type = i64, .view_kind = JP_VIEW_VALUE}, 0));
    return put(plan, *added, &value, sizeof value);
}

jp_status jpi_scratch_array(jpi_plan *plan, jpi_ref *added, const jp_type *type, int64_t count,
                            unsigned flags) {
    void *data = jpi_scratch(plan, count, type->size);
    JPI_TRY(add_operand(plan, added,
                        (jpi_field){.name = "scratch", .type = type, .view_kind = JP_VIEW_ARRAY},
                        flags));
    (*added)->data = data;
    return put(plan, *added, &data, sizeof data);
}

static jp_status add_operator(jpi_plan *plan, jpi_ref *added, jpi_field field, const jp_code *code,
                              const char *refusal) {
    JPI_TRY(jpi_check_code(field.name, code));
    const jpi_operator *builtin = jpi_as_operator(code);
    const jp_type *types[] = {field.type, field.second, field.result};
    for (size_t k = 0; builtin && k < JPI_LENGTH(types); k++)
        if (!(jpi_class_of(types[k]) & (k < 2 ? builtin->classes : JPI_NUMBER)))
            return jpi_fail(JP_ERROR_TYPE, "%s: the built-in %s does not work on type %s%s",
                            field.name, builtin->name, types[k]->name, refusal);
    field.role = JPI_ROLE_OPERATOR;
    JPI_TRY(add_operand(plan, added, field, 0));
    return put_code(plan, *added, code, 0, 0);
}

jp_status jpi_binary(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                     const jp_type *left, const jp_type *right, const jp_type *result) {
    return add_operator(plan, added, (jpi_field){name, left, right, result}, code, "");
}

jp_status jpi_fold_operator(jpi_plan *plan, jpi_ref *added, const jp_code *op, const jp_type *acc) {
    return add_operator(plan, added, (jpi_field){"op", acc, acc, acc}, op,
                        ", the accumulator's type (see acc)");
}

jp_status jpi_comparator(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                         const jp_type *type, unsigned built_in) {
    *added = NULL;
    if (code && jpi_as_operator(code))
        return jpi_fail(JP_ERROR_INVALID, "%s: the built-in %s is not a comparison", name,
                        jpi_as_operator(code)->name);
    if (code)
        return jpi_binary(plan, added, name, code, type, type, JP_BOOL);
    if (!(jpi_class_of(type) & built_in))
        return jpi_fail(JP_ERROR_MISSING, "%s is missing, and type %s has none built in", name,
                        type->name);
    return JP_OK;
}

static jp_status add_code(jpi_plan *plan, jpi_ref *added, jpi_field field, const jp_code *code,
                          int64_t count, unsigned flags) {
    *added = NULL;
    if (!code)
        return JP_OK;
    JPI_TRY(add_operand(plan, added, field, flags));
    return put_code(plan, *added, code, count, flags);
}

jp_status jpi_predicate(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                        const jp_type *type, int64_t count, unsigned flags) {
    return add_code(plan, added, (jpi_field){name, type, .role = JPI_ROLE_PREDICATE}, code, count,
                    flags);
}

jp_status jpi_map(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                  const jp_type *type, const jp_type *result, int64_t count, unsigned flags) {
    return add_code(plan, added, (jpi_field){name, type, .result = result, .role = JPI_ROLE_MAP},
                    code, count, flags);
}

jp_status jpi_body(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                   int64_t count, unsigned flags) {
    if (!code)
        return jpi_fail(JP_ERROR_MISSING, "%s is missing", name);
    return add_code(plan, added, (jpi_field){name, .role = JPI_ROLE_BODY}, code, count, flags);
}

jp_status jpi_check_copy(jpi_ref from, jpi_ref to) {
    if (!from || !to)
        return JP_OK;
    return jpi_check_conversion(from->field.name, from->field.type, to->field.name, to->field.type);
}

int jpi_pack_items(const jpi_plan *plan, const jp_type *also, int *widest_bytes) {
    int64_t widest = also ? (int64_t)also->size : 0, widest_item = 1;
    for (uint32_t k = plan->call.first_access; k < plan->access_count; k++)
        if (plan->accesses[k].flags & JPI_WIDE)
            widest = jpi_max(widest, (int64_t)plan->accesses[k].span.type->size);
    for (uint32_t k = plan->call.first_operand; k < plan->operand_count; k++) {
        const jpi_field *field = &plan->operands[k].field;
        if (field->wide && field->type)
            widest_item = jpi_max(widest_item, (int64_t)field->type->size);
    }
    /* Computed items take registers though no memory, so only very wide ones set the pace. */
    if (!widest || widest_item > 4 * widest)
        widest = widest_item;
    *widest_bytes = (int)widest;
    int64_t items = jpi_max(1, VECTOR_BYTES / (widest & -widest));
    return items * widest <= MAX_PACK_BYTES ? (int)items : 1;
}
