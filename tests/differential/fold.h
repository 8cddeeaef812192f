/* Associative operators whose results do not depend on the grouping, and their serial folds. */
#ifndef DIFFERENTIAL_FOLD_H
#define DIFFERENTIAL_FOLD_H

#include "segments.h"
#include "support/operators.h"

#define FOLD_TYPES NUMBER_TYPES " Affine*3 " STRUCT_TYPES

typedef enum Operation { SUM, PRODUCT, MIN, MAX, AND, OR, XOR, DIHEDRAL, OF_STRUCTS } Operation;

typedef struct Fold {
    Operation operation;
    const jp_code *op;
    const Type *in, *acc, *out;
    Operator of_structs;
    jp_view init; /* left zero if there is none */
    Item init_value;
} Fold;

Fold fold_of(Operation operation, const Type *type);
Fold choose_operator(const Type *type);

/* Also chooses the type, perhaps a wider output, and an initial value. */
Fold choose_fold(bool is_exclusive);

void fill_operands(const Fold *fold, const Array *array);

/* Where there are segments and an initial value, perhaps one for each in its place. */
Array draw_inits(const Fold *fold, const Segments *segments);

/* Makes that of segment `s` the fold's initial value, if there are `inits`. */
void take_init(Fold *fold, const Array *inits, int64_t s);

/* Replaces a with `a op b`. Both have the type `acc`. */
void apply(const Fold *fold, void *a, const void *b);

/* The fold of the items so far. */
typedef struct Partial {
    bool has_value;
    Item value;
} Partial;

void restart(const Fold *fold, Partial *partial);
void fold_in(const Fold *fold, Partial *partial, const Type *type, const void *item);

/* With no value it writes a built-in operator's identity, or nothing. */
void put_partial(const Fold *fold, const Partial *partial, const Array *out, int64_t i);

#endif
