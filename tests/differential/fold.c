#include "fold.h"

/* Rotations and reflections, with the lowest bit for which: a group that does not commute. */
static const jp_code dihedral = {.text = "a & 1 ? a - b : a + b"};

Fold fold_of(Operation operation, const Type *type) {
    Fold fold = {operation, .in = type, .acc = type, .out = type};
    if (type->kind == REAL && type->size == 2)
        fold.acc = type_named("f32");
    if (operation == OF_STRUCTS)
        fold.of_structs = struct_operator(type->jp);
    fold.op = operation == OF_STRUCTS ? fold.of_structs.code
              : operation == DIHEDRAL ? &dihedral
                                      : jp_builtin_operator(built_in_operators[operation]);
    return fold;
}

Fold choose_operator(const Type *type) {
    if (type->kind == STRUCT)
        return fold_of(OF_STRUCTS, type);
    return fold_of(choose("op", type->kind == REAL ? "sum*4 product min*2 max*2"
                                : type->kind == SIGNED
                                    ? "sum*8 product min*2 max*2 and or xor"
                                    : "sum*3 product min max and or xor dihedral*12"),
                   type);
}

Fold choose_fold(bool is_exclusive) {
    Fold fold = choose_operator(choose_type("type", FOLD_TYPES));
    unsigned kind = fold.in->kind;
    if (kind != STRUCT && fold.in->size < 8 && choose_one_in("widened", 4))
        fold.acc = fold.out = type_named(kind == REAL ? "f64" : kind == SIGNED ? "i64" : "u64");
    if ((is_exclusive && fold.operation >= DIHEDRAL) || choose_one_in("init", 2)) {
        Item init;
        fill_operands(&fold, &(Array){fold.out, 1, .host = init.bytes});
        fold.init = value_view("init", fold.out, &init);
        convert_item(fold.acc, &fold.init_value, fold.out, &init);
    }
    return fold;
}

static void make_odd(const Array *array) {
    for (int64_t i = 0; i < array->n; i++)
        *(unsigned char *)at(array, i) |= 1;
}

static void fill_with_signs(const Array *array) {
    for (int64_t i = 0; i < array->n; i++)
        store_real(array->type, at(array, i), draw_one_in(2) ? 1 : -1);
}

static void fill_with_rare_bits(const Array *array, bool are_clear) {
    int64_t odds = draw_magnitude(1, array->n + 1), bits = 8 * (int64_t)array->type->size;
    for (int64_t i = 0; i < array->n; i++) {
        u128 rare = draw_one_in(odds) ? (u128)1 << draw_between(0, bits - 1) : 0;
        store_bits(array->type, at(array, i), are_clear ? ~rare : rare);
    }
}

/* Floats are whole and small, so that no sum rounds. No fold soon settles on one value, which would
 * hide a lost item: a product of odd numbers never wraps to zero. */
void fill_operands(const Fold *fold, const Array *array) {
    bool is_real = array->type->kind == REAL;
    if (fold->operation == MIN || fold->operation == MAX) {
        fill(array);
        if (!draw_one_in(4))
            remove_nans(array);
    } else if (fold->operation == AND || fold->operation == OR) {
        fill_with_rare_bits(array, fold->operation == AND);
    } else if (is_real && fold->operation == SUM) {
        fill_evenly_between(array, -3, 3);
    } else if (is_real) {
        fill_with_signs(array);
    } else {
        fill_with_noise(array);
        if (fold->operation == PRODUCT || is(array->type->name, "Affine"))
            make_odd(array);
    }
}

Array draw_inits(const Fold *fold, const Segments *segments) {
    if (!segments->given || !fold->init.kind || !choose_one_in("inits", 2))
        return (Array){0};
    Array inits = input("inits", fold->out, segments->bound);
    fill_operands(fold, &inits);
    return inits;
}

void take_init(Fold *fold, const Array *inits, int64_t s) {
    if (inits->type)
        convert_item(fold->acc, &fold->init_value, inits->type, at(inits, s));
}

static u128 combine_bits(Operation operation, u128 a, u128 b) {
    switch (operation) {
    case SUM:
        return a + b;
    case PRODUCT:
        return a * b;
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    default:
        return a & 1 ? a - b : a + b;
    }
}

static void keep_extreme(const Type *type, bool is_max, void *a, const void *b) {
    u128 x = ordinal_of(type, a), y = ordinal_of(type, b);
    if (!is_nan(type, a) && (is_nan(type, b) || (is_max ? y > x : y < x)))
        copy_item(type, a, b);
}

void apply(const Fold *fold, void *a, const void *b) {
    const Type *type = fold->acc;
    if (fold->operation == OF_STRUCTS) {
        fold->of_structs.apply(&fold->of_structs, a, b);
    } else if (fold->operation == MIN || fold->operation == MAX) {
        keep_extreme(type, fold->operation == MAX, a, b);
    } else if (type->kind == REAL) {
        double x = load_real(type, a), y = load_real(type, b);
        store_real(type, a, fold->operation == SUM ? x + y : x * y);
    } else {
        store_bits(type, a, combine_bits(fold->operation, load_bits(type, a), load_bits(type, b)));
    }
}

void restart(const Fold *fold, Partial *partial) {
    partial->has_value = fold->init.kind;
    copy_item(fold->acc, &partial->value, &fold->init_value);
}

void fold_in(const Fold *fold, Partial *partial, const Type *type, const void *item) {
    Item operand;
    convert_item(fold->acc, partial->has_value ? &operand : &partial->value, type, item);
    if (partial->has_value)
        apply(fold, &partial->value, &operand);
    partial->has_value = true;
}

static void store_identity(Operation operation, const Type *type, void *item) {
    u128 least = type->kind == SIGNED ? type->sign : 0;
    if (operation != MIN && operation != MAX)
        store_whole(type, item, operation == AND ? -1 : operation == PRODUCT);
    else if (type->kind == REAL)
        store_real(type, item, operation == MIN ? INFINITY : -INFINITY);
    else
        store_bits(type, item, operation == MIN ? ~least : least);
}

void put_partial(const Fold *fold, const Partial *partial, const Array *out, int64_t i) {
    if (out->type && partial->has_value)
        convert_item(out->type, at(out, i), fold->acc, &partial->value);
    else if (out->type && fold->operation < DIHEDRAL)
        store_identity(fold->operation, out->type, at(out, i));
}
