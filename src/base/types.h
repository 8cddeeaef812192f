/* What the library knows about item types. All but jpi_check_type need a type that passed it. */
#ifndef JPI_TYPES_H
#define JPI_TYPES_H

#include "base/error.h"

#include <jitprim/types.h>
#include <stdbool.h>

/* Bits, so that a set of classes is their union. */
typedef enum jpi_class {
    JPI_BOOL = 1,
    JPI_SIGNED = 2,
    JPI_UNSIGNED = 4,
    JPI_FLOAT = 8,
    JPI_COMPLEX = 16,
    JPI_STRUCT = 32,
    JPI_INTEGER = JPI_SIGNED | JPI_UNSIGNED,
    JPI_ORDERED = JPI_BOOL | JPI_INTEGER | JPI_FLOAT,
    JPI_NUMBER = JPI_ORDERED | JPI_COMPLEX
} jpi_class;

/* Checks a type and all that it uses. `field` names its place in messages. */
jp_status jpi_check_type(const char *field, const jp_type *type);

jpi_class jpi_class_of(const jp_type *type);
bool jpi_same_type(const jp_type *a, const jp_type *b);

/* The name in kernel source: "float" for f32. */
const char *jpi_spelling(const jp_type *type);

/* Refuses a conversion that C does not have. */
jp_status jpi_check_conversion(const char *from_field, const jp_type *from, const char *to_field,
                               const jp_type *to);

/* The default accumulator between an input and an output. */
const jp_type *jpi_common_type(const jp_type *in, const jp_type *out);

/* The library's own struct for the built-in type `type`, which may be a copy; NULL for a struct. */
const jp_type *jpi_as_builtin(const jp_type *type);

/* The place of `name`, in any letter case and with any spaces around it, among `count` lower-case
 * names that lie `stride` bytes apart, each padded with NULs to 8 bytes; else -1. */
int jpi_find_short_name(const char *name, const void *names, size_t stride, size_t count);

/* Kernels hold a bigger item as a Big; see kernels_src/thread/big.cuh. */
enum { JPI_MAX_SMALL_ITEM_BYTES = 128 };

#endif
