#include "jit/glue.h"

#include "jit/form.h"

#include <string.h>

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static bool is_column(const jp_binding *binding) {
    return binding->kind == JP_BINDING_COLUMN || binding->kind == JP_BINDING_OUT_COLUMN;
}

/* Prints `format` for each binding of that kind, whose number is the argument "%1$u". */
static void write_each(FILE *out, const jp_code *code, uint32_t kind, const char *format) {
    for (uint32_t k = 0; k < code->binding_count; k++)
        if (code->bindings[k].kind == kind)
            fprintf(out, format, k);
}

/* The type of items in device memory: an Array, unless the form has a rank. */
static void write_memory(FILE *out, const jp_type *type, jpi_tensor_form form, bool aligned) {
    fputs(form.rank ? "Tensor<" : "Array<", out);
    jpi_put_item(out, type);
    if (form.rank)
        fprintf(out, ", %d, %d, %s", form.rank, form.run, truth(form.is_dense));
    fprintf(out, ", %s> ", truth(aligned));
}

static void write_binding_arguments(FILE *out, const jpi_field *field) {
    for (uint32_t k = 0; k < field->code->binding_count; k++) {
        uint32_t kind = field->code->bindings[k].kind;
        if (kind == JP_BINDING_COLUMN)
            fprintf(out, ", columns.c%u[k]", k);
        else if (kind == JP_BINDING_OUT_COLUMN)
            fprintf(out, ", item%u", k);
        else
            fprintf(out, ", b%u.%s", k, kind == JP_BINDING_TABLE ? "data" : "at(0)");
    }
}

static void write_big_operator(FILE *out, const jpi_field *field, int number) {
    fprintf(out,
            "    using Item = Big<::%s>;\n"
            "    JP_OUTLINED void consume(Item &to, Item &a, Item &b) const {\n"
            "        to = ::jp_code_%d(a.item, b.item",
            field->result->name, number);
    write_binding_arguments(out, field);
    fputs(");\n    }\n"
          "    JP_OUTLINED Item run(int, int, const Item &a, const Item &b) const {\n"
          "        Item left = a, right = b;\n"
          "        consume(left, left, right);\n"
          "        return left;\n    }\n",
          out);
}

/* Code that takes or gives a big item is compiled once, not at each place where it is used.
 * Its arguments go through opaque_ref, or the compiler would pass them by value. */
static void write_call(FILE *out, const jpi_field *field, int number) {
    const jp_type *result = jpi_form_of(field).result;
    bool outlined = jpi_is_big(field->type) || jpi_is_big(result);
    fprintf(out, "    template <class C, class... A>\n    %s ",
            outlined ? "JP_OUTLINED" : "JP_DEVICE");
    if (result)
        jpi_put_item(out, result);
    fprintf(out, "%s run(%s &columns, int k, const A &...given) const {\n        ",
            result ? "" : "void", field->role == JPI_ROLE_OUTPUT ? "C" : "const C");
    for (uint32_t k = 0; k < field->code->binding_count; k++)
        if (field->code->bindings[k].kind == JP_BINDING_OUT_COLUMN) {
            jpi_put_type(out, field->code->bindings[k].type);
            fprintf(out, " item%u = {}; ", k);
        }
    fprintf(out, "%s::jp_code_%d(%s...", result ? "return " : "", number,
            outlined ? "opaque_ref(given)" : "given");
    write_binding_arguments(out, field);
    fputs(");", out);
    write_each(out, field->code, JP_BINDING_OUT_COLUMN, " columns.c%1$u.set(k, item%1$u);");
    fputs("\n    }\n", out);
}

/* What loads the columns of N items, and stores those that the code assigns. */
static void write_columns(FILE *out, const jp_code *code) {
    const char *member = " Pack<typename decltype(b%1$u)::Item, N> c%1$u;";
    fputs("    template <int N> struct Columns { static constexpr int size = N;", out);
    write_each(out, code, JP_BINDING_COLUMN, member);
    write_each(out, code, JP_BINDING_OUT_COLUMN, member);
    fputs(" };\n    template <int N> JP_DEVICE Columns<N> fetch(int64_t i) const { return {", out);
    write_each(out, code, JP_BINDING_COLUMN, "b%1$u.load<N>(i), ");
    fputs("}; }\n    template <class C> JP_DEVICE void flush(const C &columns, int64_t i) const {",
          out);
    write_each(out, code, JP_BINDING_OUT_COLUMN, " b%1$u.store(i, columns.c%1$u);");
    fputs(" }\n    JP_DEVICE bool has_column_at(const void *start) const { return ", out);
    write_each(out, code, JP_BINDING_COLUMN, "b%1$u.data == start || ");
    fputs("false; }\n    static constexpr bool has_out_columns = ", out);
    write_each(out, code, JP_BINDING_OUT_COLUMN, "true || ");
    fputs("false;\n", out);
}

/* The struct that holds the bindings at launch, loads the columns and calls the function. */
static void write_bindings(FILE *out, const jpi_field *field, int number, bool aligned,
                           bool uses_segment) {
    const jp_binding *bindings = field->code->bindings;
    uint32_t count = field->code->binding_count;
    fprintf(out, "struct alignas(8) Code%d {\n", number);
    fprintf(out, "    static constexpr bool commutative = %s, uses_segment = %s;\n",
            truth(field->code->flags & JP_COMMUTATIVE), truth(uses_segment));
    for (uint32_t k = 0; k < count; k++) {
        const jp_binding *binding = &bindings[k];
        bool is_table = binding->kind == JP_BINDING_TABLE;
        fputs("    ", out);
        if (is_column(binding)) {
            write_memory(out, binding->type, jpi_tensor_form_of(binding->layout, binding->type),
                         aligned);
        } else {
            fputs(is_table ? "Array<" : "Value<", out);
            (is_table ? jpi_put_type : jpi_put_item)(out, binding->type);
            fputs("> ", out);
        }
        fprintf(out, "b%u;\n", k);
    }
    write_columns(out, field->code);
    (jpi_combines_big(field) ? write_big_operator : write_call)(out, field, number);
    fputs("};\n", out);
}

static void write_member(FILE *out, const jpi_field *field, int number, bool aligned) {
    fputs(field->value ? "    KeepsIdentity<" : "    ", out);
    if (jpi_has_own_code(field)) {
        fprintf(out, "%s<Code%d", jpi_form_of(field).wrapper, number);
        if (field->view_kind) {
            fputs(", ", out);
            jpi_put_item(out, field->type);
        }
        fputs("> ", out);
    } else if (field->code) {
        fprintf(out, "Builtin<%s, %s> ", jpi_as_operator(field->code)->functor,
                jpi_spelling(field->type));
    } else if (field->view_kind == JP_VIEW_ARRAY || field->view_kind == JP_VIEW_TENSOR) {
        write_memory(out, field->type, field->tensor, aligned);
    } else if (field->view_kind) {
        fputs(field->view_kind == JP_VIEW_STRIDED ? "Strided<" : "Value<", out);
        jpi_put_item(out, field->type);
        fputs("> ", out);
    } else {
        fputs("None ", out);
    }
    if (field->value)
        fprintf(out, ", %s> ", field->value == JPI_PICKS_LESSER ? "Min" : "Max");
    fprintf(out, "%.*s;\n", (int)strcspn(field->member, ","), field->member);
}

void jpi_write_glue(FILE *out, const jpi_spec *spec, const bool *uses_segment) {
    const jpi_field *fields = spec->fields;
    int count = (int)spec->field_count;
    fputs("namespace jp::detail {\n", out);
    for (int k = 0; k < count; k++)
        if (fields[k].role == JPI_ROLE_CONSTANT) {
            fprintf(out, "constexpr int %s = %d;\n", fields[k].name, fields[k].value);
        } else if (fields[k].role == JPI_ROLE_TYPE) {
            fprintf(out, "using %s = ", fields[k].name);
            jpi_put_item(out, fields[k].type);
            fputs(";\n", out);
        } else if (jpi_has_own_code(&fields[k])) {
            write_bindings(out, &fields[k], k, spec->aligned && fields[k].wide, uses_segment[k]);
        }
    fputs("struct alignas(8) Args {\n", out);
    for (int k = 0; k < count; k++)
        if (fields[k].role != JPI_ROLE_CONSTANT && fields[k].role != JPI_ROLE_TYPE)
            write_member(out, &fields[k], k, spec->aligned && fields[k].wide);
    fprintf(out, "};\nstatic_assert(sizeof(Args) == %u);\n}\n", spec->args_bytes);
}
