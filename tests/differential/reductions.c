/* jp_reduce, jp_extrema and jp_spmv. */
#include "families.h"
#include "fold.h"
#include "order.h"
#include "scale.h"
#include "segments.h"

static void check_reduce(const char *forms) {
    Fold fold = choose_fold(false);
    Count n = count_up_to("n_device", draw_size("n", footprint(fold.in)));
    Segments segments = draw_segments(forms, n, 2 * footprint(fold.out));
    Array in = input("in", fold.in, n.bound), inits = draw_inits(&fold, &segments);
    Array out =
        inits.type ? output_over("out", fold.out, &inits) : output("out", fold.out, segments.bound);
    fill_operands(&fold, &in);
    RUN(reduce, .in = in.view, .out = out.view, .n = n.bound, .n_device = n.device,
        .segments = segments.given, .op = fold.op, .init = inits.type ? (jp_view){0} : fold.init,
        .inits = inits.view, .portable = choose_one_in("portable", 5));
    for (int64_t s = 0; s < segments.live; s++) {
        take_init(&fold, &inits, s);
        Partial partial;
        restart(&fold, &partial);
        for (int64_t t = 0; t < segments.spans[s].length; t++)
            fold_in(&fold, &partial, in.type, at(&in, position_in(&segments, s, t)));
        put_partial(&fold, &partial, &out, s);
    }
    compare_by_value(&out);
}

void reduce_case(void) {
    check_reduce(UNSEGMENTED);
}

void segmented_reduce_case(void) {
    check_reduce(SEGMENTED);
}

typedef struct Extreme {
    bool is_max, last_wins;
    Array values, indices;
} Extreme;

static int64_t find_extreme(const Extreme *wanted, const Order *order, const Array *in) {
    int64_t best = -1;
    u128 best_rank = 0;
    for (int64_t i = 0; i < in->n; i++) {
        const void *item = at(in, i);
        u128 rank = rank_of_key(order, item);
        rank = is_nan(in->type, item) ? ~(u128)0 : wanted->is_max ? rank : ~rank;
        if (best < 0 || rank > best_rank || (rank == best_rank && wanted->last_wins)) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static void put_extremes(const Extreme *wanted, const Order *order, const Array *in,
                         const Segments *segments) {
    Fold fold = fold_of(wanted->is_max ? MAX : MIN, in->type);
    for (int64_t s = 0; s < segments->live; s++) {
        Array items = items_of(in, segments, s);
        int64_t best = find_extreme(wanted, order, &items);
        put_number(&wanted->indices, s, best);
        if (best >= 0)
            put_item(&wanted->values, s, &items, best);
        else if (!order->less)
            put_partial(&fold, &(Partial){0}, &wanted->values, s);
    }
    compare_by_value(&wanted->values);
}

void extrema_case(void) {
    const Type *type = choose_type("type", KEY_TYPES), *index = choose_type("index", INDEX_TYPES);
    Order order = choose_order(type, 0);
    order.descending = false;
    Count n = count_up_to("n_device", draw_size("n", footprint(type)));
    Segments segments =
        draw_segments(PERHAPS_SEGMENTED, n, 2 * footprint(type) + 2 * footprint(index));
    Array in = input("in", type, n.bound);
    fill_keys(&order, &in);
    if (draw_one_in(2))
        remove_nans(&in);
    Extreme min = {false}, max = {true, choose_one_in("last_max", 3)};
    min.values = output("min", maybe("min", type, 2), segments.bound);
    min.indices = output("min_index", maybe("min_index", index, 2), segments.bound);
    max.values = output("max", maybe("max", type, 2), segments.bound);
    bool has_output = min.values.type || min.indices.type || max.values.type;
    max.indices = output("max_index", maybe("max_index", index, 1 + has_output), segments.bound);
    RUN(extrema, .in = in.view, .min = min.values.view, .min_index = min.indices.view,
        .max = max.values.view, .max_index = max.indices.view, .n = n.bound, .n_device = n.device,
        .segments = segments.given, .less = order.less, .last_max = max.last_wins);
    put_extremes(&min, &order, &in, &segments);
    put_extremes(&max, &order, &in, &segments);
}

typedef struct Product {
    Fold add, multiply;
    Array values, indices, x, y, alpha, beta;
} Product;

/* Adds factor * item, or the item alone where there is no factor. */
static void add_term(const Product *p, Partial *sum, const Array *factors, int64_t i,
                     const Type *type, const void *item) {
    Partial term;
    term.has_value = false;
    if (factors->type)
        fold_in(&p->multiply, &term, factors->type, at(factors, i));
    fold_in(&p->multiply, &term, type, item);
    fold_in(&p->add, sum, p->add.acc, &term.value);
}

static void put_row(const Product *p, const Segments *rows, const Array *out, int64_t r) {
    Partial sum, result;
    sum.has_value = result.has_value = false;
    for (int64_t t = 0; t < rows->spans[r].length; t++) {
        int64_t i = position_in(rows, r, t);
        int64_t column = (int64_t)load_integer(p->indices.type, at(&p->indices, i));
        add_term(p, &sum, &p->values, i, p->x.type, at(&p->x, column));
    }
    if (sum.has_value)
        add_term(p, &result, &p->alpha, 0, p->add.acc, &sum.value);
    if (p->y.type)
        add_term(p, &result, &p->beta, 0, p->y.type, at(&p->y, r));
    put_partial(&p->add, &result, out, r);
}

static Array small_numbers(const char *name, const Type *type, int64_t n) {
    Array array = input(name, type, n);
    fill_evenly_between(&array, -2, 2);
    return array;
}

void spmv_case(void) {
    const Type *type = choose_type("type", "u8 i16 i32 u32*2 u64 f16 bf16 f32*3 f64*2");
    const Type *index = choose_type("index", INDEX_TYPES);
    const char *semiring = choose_word(
        "semiring", type->kind == UNSIGNED ? "usual tropical dihedral*2" : "usual*3 tropical");
    Product p = {fold_of(is(semiring, "usual")      ? SUM
                         : is(semiring, "tropical") ? MIN
                                                    : DIHEDRAL,
                         type),
                 fold_of(is(semiring, "tropical") ? SUM : PRODUCT, type)};
    Count n = count_up_to("n_device", draw_size("n", 2 * footprint(type) + footprint(index)));
    Segments rows = draw_segments(SEGMENTED, n, 2 * footprint(type));
    int64_t columns = draw_awkward(1, lesser(n.bound + 1, 1 << 22));
    note("columns=%" PRId64, columns);
    p.values = small_numbers("values", type, n.bound);
    p.indices = input("indices", index, n.bound);
    fill_between(&p.indices, 0, columns - 1);
    p.x = small_numbers("x", type, columns);
    p.alpha = small_numbers("alpha", maybe("alpha", type, 2), 1);
    p.y = small_numbers("y", maybe("y", type, 2), rows.bound);
    p.beta = small_numbers("beta", maybe("beta", p.y.type, 2), 1);
    Array out = p.y.type ? output_over("out", type, &p.y) : output("out", type, rows.bound);
    RUN(spmv, .values = p.values.view, .indices = p.indices.view, .n = n.bound,
        .n_device = n.device, .segments = rows.given, .x = p.x.view, .columns = columns,
        .out = out.view, .alpha = p.alpha.view, .beta = p.beta.view, .y = p.y.view, .op = p.add.op,
        .multiply = p.multiply.op);
    for (int64_t r = 0; r < rows.live; r++)
        put_row(&p, &rows, &out, r);
    compare_by_value(&out);
}
