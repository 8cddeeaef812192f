#include "test.h"

enum { SUM, PRODUCT, MIN, MAX, AND, OR, XOR, NOT_BUILT_IN };

const char *const built_in_operators[] = {"sum", "product", "min", "max", "and", "or", "xor"};

static int index_of(const char *name) {
    int k = 0;
    while (k < NOT_BUILT_IN && name != built_in_operators[k])
        k++;
    return k;
}

/* The table's own copy of a name, which index_of finds by address. */
static const char *interned(const char *name) {
    for (int k = 0; k < NOT_BUILT_IN; k++)
        if (strcmp(name, built_in_operators[k]) == 0)
            return built_in_operators[k];
    FAIL("no built-in operator is called %s", name);
}

bool operator_suits(const char *name, const jp_type *type) {
    int k = index_of(interned(name));
    if (k == MIN || k == MAX)
        return kind_of(type) & (INTEGER | REAL);
    return kind_of(type) & (k <= PRODUCT ? BUILT_IN : BOOLEAN | INTEGER);
}

static void apply_extreme(const Operator *op, void *a, const void *b) {
    if (isnan(load_number(op->type, a, 0).re))
        return;
    int order = compare_numbers(op->type, b, a);
    if (isnan(load_number(op->type, b, 0).re) || order == (index_of(op->name) == MIN ? -1 : 1))
        memcpy(a, b, op->type->size);
}

static Number combine(int which, Number x, Number y) {
    if (which == SUM)
        return (Number){x.bits + y.bits, x.re + y.re, x.im + y.im};
    if (which == PRODUCT)
        return (Number){x.bits * y.bits, x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    unsigned __int128 bits = x.bits ^ y.bits;
    if (which != XOR)
        bits = which == AND ? x.bits & y.bits : x.bits | y.bits;
    return (Number){bits, bits != 0, 0};
}

static void apply_arithmetic(const Operator *op, void *a, const void *b) {
    Number x = load_number(op->type, a, 0), y = load_number(op->type, b, 0);
    store_number(op->type, a, 0, combine(index_of(op->name), x, y));
}

Operator built_in_operator(const char *name, const jp_type *type) {
    name = interned(name);
    bool extreme = index_of(name) == MIN || index_of(name) == MAX;
    return (Operator){name, type, jp_builtin_operator(name),
                      extreme ? apply_extreme : apply_arithmetic};
}

static void apply_affine(const Operator *op, void *a, const void *b) {
    (void)op;
    Affine *first = a;
    const Affine *second = b;
    *first = (Affine){first->m * second->m, first->c * second->m + second->c};
}

/* Adds word by word, and adds a.w[0] * b.w[1] to the last: the product of triangular matrices. */
static const jp_code words_code = {.text = "{\n"
                                           "    const int words = sizeof a.w / sizeof a.w[0];\n"
                                           "    auto sum = a;\n"
                                           "    for (int k = 0; k < words; k++)\n"
                                           "        sum.w[k] += b.w[k];\n"
                                           "    sum.w[words - 1] += a.w[0] * b.w[1];\n"
                                           "    return sum;\n"
                                           "}"};

#define DEFINE_APPLY_WORDS(name, Word)                                                             \
    static void name(const Operator *op, void *a, const void *b) {                                 \
        size_t words = op->type->size / sizeof(Word);                                              \
        ((Word *)a)[words - 1] += ((Word *)a)[0] * ((const Word *)b)[1];                           \
        for (size_t k = 0; k < words; k++)                                                         \
            ((Word *)a)[k] += ((const Word *)b)[k];                                                \
    }
DEFINE_APPLY_WORDS(apply_words_8, uint8_t)
DEFINE_APPLY_WORDS(apply_words_32, uint32_t)
DEFINE_APPLY_WORDS(apply_words_64, uint64_t)

Operator struct_operator(const jp_type *type) {
    static const jp_code affine_code = {.text = "Affine{a.m * b.m, a.c * b.m + b.c}"};
    if (strcmp(type->name, "Affine") == 0)
        return (Operator){"compose", type, &affine_code, apply_affine};
    Operator op = {"add words", type, &words_code, apply_words_32};
    if (type->alignment == 1)
        op.apply = apply_words_8;
    if (type->alignment == 8)
        op.apply = apply_words_64;
    return op;
}

const char add_multiples_of_32[] = "{\n"
                                   "    if (a <= 0 || a % 32 || b <= 0 || b % 32)\n"
                                   "        *(int32_t *)alarm = 1;\n"
                                   "    return a + b;\n"
                                   "}";

const jp_type *accumulator_of(const jp_type *type) {
    return type == JP_F16 || type == JP_BF16 ? JP_F32 : type;
}

/* Units, which are 1, -1, i and -i, and a few twos. */
static void *float_factors(const jp_type *type, int64_t n) {
    void *items = blank_host(type, n);
    for (int64_t i = 0; i < n; i++) {
        long double unit = random_bits() & 1 ? 1 : -1;
        bool imaginary = kind_of(type) == COMPLEX && random_bits() & 1;
        store_number(type, items, i, imaginary ? (Number){.im = unit} : real_number(unit));
    }
    for (int k = 0; n && k < 8; k++)
        store_number(type, items, random_between(0, n - 1), real_number(2));
    return items;
}

/* All bits set, or all clear, but for a few that leave the fold short of settling. */
static void *sparse_bits(const jp_type *type, int64_t n, bool set) {
    bool boolean = kind_of(type) == BOOLEAN;
    int64_t bits = boolean ? 1 : 8 * (int64_t)type->size;
    unsigned char *bytes = random_whole(type, n, -set, -set);
    for (int64_t flips = boolean ? random_between(0, 1) : bits / 2; n && flips; flips--) {
        int64_t bit = random_between(0, bits - 1);
        unsigned char *item = item_at(type, bytes, random_between(0, n - 1));
        item[bit / 8] ^= 1 << bit % 8;
    }
    return bytes;
}

void *random_operands(const Operator *op, int64_t n) {
    const jp_type *type = op->type;
    int which = index_of(op->name);
    if (kind_of(type) & (REAL | COMPLEX) && which <= PRODUCT)
        return which == SUM ? random_whole(type, n, -3, 3) : float_factors(type, n);
    if (which == AND || which == OR || (kind_of(type) == BOOLEAN && which <= PRODUCT))
        return sparse_bits(type, n, which == AND || which == PRODUCT);
    void *items = random_items(type, n);
    /* A product of odd numbers never wraps to zero. */
    if (which == PRODUCT || op->apply == apply_affine)
        for (int64_t i = 0; i < n; i++)
            *(unsigned char *)item_at(type, items, i) |= 1;
    return items;
}

void *empty_fold(const Operator *op) {
    void *item = blank_host(op->type, 1);
    int which = index_of(op->name);
    if (which == MIN || which == MAX) {
        unsigned __int128 greatest = ~(unsigned __int128)0;
        if (kind_of(op->type) == SIGNED)
            greatest >>= 129 - 8 * op->type->size;
        store_number(op->type, item, 0,
                     which == MIN ? (Number){greatest, INFINITY} : (Number){~greatest, -INFINITY});
    } else if (which != NOT_BUILT_IN) {
        store_number(op->type, item, 0, real_number(which == AND ? -1 : which == PRODUCT));
    }
    return item;
}

void *serial_reduce(const Operator *op, const void *init, const void *items, int64_t n) {
    if (!init && !n)
        return empty_fold(op);
    void *fold = host_copy(op->type, init ? init : items, 1);
    for (int64_t i = init ? 0 : 1; i < n; i++)
        op->apply(op, fold, item_at(op->type, items, i));
    return fold;
}

void *serial_scan(const Operator *op, const void *init, const void *items, int64_t n) {
    const jp_type *type = op->type;
    void *folds = blank_host(type, n + 1);
    memcpy(folds, init ? init : empty_fold(op), type->size);
    for (int64_t i = 0; i < n; i++) {
        void *fold = item_at(type, folds, i + 1);
        if (i == 0 && !init) {
            memcpy(fold, items, type->size);
            continue;
        }
        memcpy(fold, item_at(type, folds, i), type->size);
        op->apply(op, fold, item_at(type, items, i));
    }
    return folds;
}
