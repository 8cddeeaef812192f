/* Operators with a twin on the host, the structs that they work on, and serial folds. */
#ifndef TEST_OPERATORS_H
#define TEST_OPERATORS_H

#include <stdalign.h>

#include "fixture.h"

/* The map x -> m x + c, modulo 2^32. */
JP_STRUCT(Affine, { uint32_t m, c; });

JP_STRUCT(Bytes3, { uint8_t w[3]; });
JP_STRUCT(Bytes12, { uint32_t w[3]; });
JP_STRUCT(Bytes32, { uint64_t w[4]; });
JP_STRUCT(Bytes384, { uint32_t w[96]; });
JP_STRUCT(Bytes4096, { uint32_t w[1024]; });
JP_STRUCT(Aligned128, { alignas(128) uint32_t w[32]; });

/* Odd, large and over-aligned: the sizes that kernels must take another path for. */
static const jp_type *const awkward_structs[] __attribute__((unused)) = {
    JP_TYPE(Bytes3), JP_TYPE(Bytes12), JP_TYPE(Bytes384), JP_TYPE(Bytes4096), JP_TYPE(Aligned128)};

typedef struct Operator {
    const char *name;
    const jp_type *type;
    const jp_code *code;
    /* Replaces a with `a op b`. */
    void (*apply)(const struct Operator *op, void *a, const void *b);
} Operator;

/* "sum", "product", "min", "max", "and", "or" and "xor". */
enum { BUILT_IN_OPERATOR_COUNT = 7 };
extern const char *const built_in_operators[BUILT_IN_OPERATOR_COUNT];

bool operator_suits(const char *name, const jp_type *type);
Operator built_in_operator(const char *name, const jp_type *type);

/* For each struct above: exact and associative, and it does not commute. */
Operator struct_operator(const jp_type *type);

/* An operator's text that adds i32 items. Unless both are positive multiples of 32, it also writes
 * 1 to the i32 whose device address is the u64 scalar `alarm`. */
extern const char add_multiples_of_32[];

/* What a fold from and to `type` works in by default. */
const jp_type *accumulator_of(const jp_type *type);

/* Random items whose fold is the same in any grouping, floats too, and slow to settle on a value
 * that would hide a lost item. */
void *random_operands(const Operator *op, int64_t n);

/* The identity of a built-in operator. For any other it is a blank item, which is what an empty
 * fold leaves in a blank output. */
void *empty_fold(const Operator *op);

/* `init` may be NULL. The scan has n + 1 items, of which item i is the fold of all before i: so it
 * is the exclusive scan, from item 1 on it is the inclusive one, and item n is the total. */
void *serial_reduce(const Operator *op, const void *init, const void *items, int64_t n);
void *serial_scan(const Operator *op, const void *init, const void *items, int64_t n);

#endif
