#include "base/types.h"

#include "base/versioned.h"

#include <inttypes.h>
#include <string.h>

/* Counts a type as often as it is reached, which also ends a walk around a cycle. */
enum { MAX_TYPES_USED = 1024 };

typedef struct builtin {
    jp_type type;
    char name[8];
    const char *spelling;
    jpi_class class;
} builtin;

#define BUILTIN(name, spelling, class, size, alignment)                                            \
    { {name, NULL, size, alignment}, name, spelling, class }

static const builtin builtins[] = {
    BUILTIN("f32", "float", JPI_FLOAT, 4, 4),
    BUILTIN("i32", "int32_t", JPI_SIGNED, 4, 4),
    BUILTIN("u32", "uint32_t", JPI_UNSIGNED, 4, 4),
    BUILTIN("i64", "int64_t", JPI_SIGNED, 8, 8),
    BUILTIN("u64", "uint64_t", JPI_UNSIGNED, 8, 8),
    BUILTIN("f64", "double", JPI_FLOAT, 8, 8),
    BUILTIN("bool", "bool", JPI_BOOL, 1, 1),
    BUILTIN("i8", "int8_t", JPI_SIGNED, 1, 1),
    BUILTIN("u8", "uint8_t", JPI_UNSIGNED, 1, 1),
    BUILTIN("i16", "int16_t", JPI_SIGNED, 2, 2),
    BUILTIN("u16", "uint16_t", JPI_UNSIGNED, 2, 2),
    BUILTIN("f16", "jp_f16", JPI_FLOAT, 2, 2),
    BUILTIN("bf16", "jp_bf16", JPI_FLOAT, 2, 2),
    BUILTIN("i128", "jp_i128", JPI_SIGNED, 16, 16),
    BUILTIN("u128", "jp_u128", JPI_UNSIGNED, 16, 16),
    BUILTIN("c64", "jp_c64", JPI_COMPLEX, 8, 4),
    BUILTIN("c128", "jp_c128", JPI_COMPLEX, 16, 8),
};

/* The macros look up a name at every call, so names are compared as single words. */
int jpi_find_short_name(const char *name, const void *names, size_t stride, size_t count) {
    if (!name)
        return -1;
    while (*name == ' ')
        name++;
    uint64_t word = 0;
    for (int shift = 0; shift < 56 && *name && *name != ' '; shift += 8, name++) {
        unsigned char letter = (unsigned char)*name;
        word |= (uint64_t)(letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter) << shift;
    }
    while (*name == ' ')
        name++;
    for (size_t k = 0; k < count && !*name; k++)
        if (memcmp(&word, (const char *)names + k * stride, sizeof word) == 0)
            return (int)k;
    return -1;
}

const jp_type *jp_builtin_type(const char *name) {
    int k = jpi_find_short_name(name, builtins->name, sizeof *builtins, JPI_LENGTH(builtins));
    return k < 0 ? NULL : &builtins[k].type;
}

static bool is_ours(const jp_type *type) {
    return (uintptr_t)type - (uintptr_t)builtins < sizeof builtins;
}

const jp_type *jpi_as_builtin(const jp_type *type) {
    if (is_ours(type))
        return type;
    return type->source ? NULL : jp_builtin_type(type->name);
}

jpi_class jpi_class_of(const jp_type *type) {
    const builtin *known = (const builtin *)jpi_as_builtin(type);
    return known ? known->class : JPI_STRUCT;
}

const char *jpi_spelling(const jp_type *type) {
    const char *name = type->name;
    const builtin *known = (const builtin *)jpi_as_builtin(type);
    return known ? known->spelling : name;
}

static jp_status check_copy_of_builtin(const char *field, const jp_type *type) {
    const jp_type *known = jp_builtin_type(type->name);
    if (!known)
        return jpi_fail(JP_ERROR_TYPE, "%s: type %s has no source, and is not built in", field,
                        type->name);
    if (type->size != known->size || type->alignment != known->alignment)
        return jpi_fail(JP_ERROR_LAYOUT, "%s: type %s has size %d and alignment %d", field,
                        known->name, (int)known->size, (int)known->alignment);
    return JP_OK;
}

static jp_status check_layout(const char *field, const jp_type *type) {
    if (type->size > JP_MAX_ITEM_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "%s: type %s has %" PRIu64 " bytes; the limit is %d", field,
                        type->name, type->size, JP_MAX_ITEM_BYTES);
    if (!type->size || !type->alignment || (type->alignment & (type->alignment - 1)) ||
        type->size % type->alignment)
        return jpi_fail(JP_ERROR_TYPE,
                        "%s: type %s has size %" PRIu64 " and alignment %" PRIu64
                        "; the size must be a positive multiple of the alignment, a power of two",
                        field, type->name, type->size, type->alignment);
    return JP_OK;
}

static jp_status check_type(const char *field, const jp_type *type, int *reached) {
    if (!type)
        return jpi_fail(JP_ERROR_NULL, "%s: a type is NULL", field);
    if (++*reached > MAX_TYPES_USED)
        return jpi_fail(JP_ERROR_LIMIT, "%s: its type uses itself, or more than %d others", field,
                        MAX_TYPES_USED);
    if (is_ours(type))
        return JP_OK;
    if (!type->name)
        return jpi_fail(JP_ERROR_NULL, "%s: a type's name is NULL", field);
    if (strnlen(type->name, JP_MAX_NAME_BYTES + 1) > JP_MAX_NAME_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "%s: a type's name is longer than %d bytes", field,
                        JP_MAX_NAME_BYTES);
    if (!jpi_all_zero(type->reserved, sizeof type->reserved))
        return jpi_fail(JP_ERROR_TOO_NEW, "%s: type %s sets a reserved word", field, type->name);
    if (!type->source)
        return check_copy_of_builtin(field, type);
    JPI_TRY(check_layout(field, type));
    if (strnlen(type->source, JP_MAX_SOURCE_BYTES + 1) > JP_MAX_SOURCE_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "%s: the source of type %s is longer than 1 MiB", field,
                        type->name);
    if (type->use_count && !type->uses)
        return jpi_fail(JP_ERROR_NULL, "%s: type %s has a use_count, but uses is NULL", field,
                        type->name);
    for (uint64_t k = 0; k < type->use_count; k++)
        JPI_TRY(check_type(field, type->uses[k], reached));
    return JP_OK;
}

jp_status jpi_check_type(const char *field, const jp_type *type) {
    int reached = 0;
    return check_type(field, type, &reached);
}

bool jpi_same_type(const jp_type *a, const jp_type *b) {
    if (a == b)
        return true;
    if (!a->source || !b->source)
        return jpi_as_builtin(a) == jpi_as_builtin(b);
    return a->size == b->size && a->alignment == b->alignment && strcmp(a->name, b->name) == 0 &&
           strcmp(a->source, b->source) == 0;
}

jp_status jpi_check_conversion(const char *from_field, const jp_type *from, const char *to_field,
                               const jp_type *to) {
    if ((!from->source && !to->source) || jpi_same_type(from, to))
        return JP_OK;
    return jpi_fail(JP_ERROR_TYPE,
                    "%s has type %s, which does not convert to the %s%s of %s; a computed view can "
                    "make one from the other",
                    from_field, from->name, strcmp(from->name, to->name) ? "" : "different ",
                    to->name, to_field);
}

const jp_type *jpi_common_type(const jp_type *in, const jp_type *out) {
    jpi_class in_class = jpi_class_of(in), out_class = jpi_class_of(out);
    unsigned classes = in_class | out_class;
    if (classes & JPI_STRUCT)
        return out;
    if (classes & (JPI_FLOAT | JPI_COMPLEX)) {
        bool is_double = ((in_class & (JPI_FLOAT | JPI_COMPLEX)) && in->alignment == 8) ||
                         ((out_class & (JPI_FLOAT | JPI_COMPLEX)) && out->alignment == 8);
        if (classes & JPI_COMPLEX)
            return is_double ? JP_C128 : JP_C64;
        return is_double ? JP_F64 : JP_F32;
    }
    if (jpi_same_type(in, out))
        return in;
    if (in->size < sizeof(int32_t) && out->size < sizeof(int32_t))
        return JP_I32;
    if (in->size != out->size)
        return in->size > out->size ? in : out;
    return in_class == JPI_UNSIGNED ? in : out;
}
