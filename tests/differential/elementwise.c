/* jp_transform and jp_adjacent_difference. */
#include "families.h"
#include "fold.h"
#include "predicates.h"
#include "scale.h"

void transform_case(void) {
    const Type *type = choose_type("type", KEY_TYPES), *out_type = type;
    if (type->kind != STRUCT && choose_one_in("converts", 2))
        out_type = choose_type("out_type", type->kind == REAL ? REAL_TYPES : INTEGER_TYPES);
    Count n = count_up_to("n_device", draw_size("n", footprint(type) + footprint(out_type)));
    Array in = input("in", type, n.bound);
    fill(&in);
    Predicate where = choose_one_in("where", 3) ? draw_predicate(&in, 0) : (Predicate){0};
    bool adds_position = type == out_type && type->kind == UNSIGNED && choose_one_in("op", 2);
    Array out = output_over("out", out_type, &in);
    RUN(transform, .in = in.view, .out = out.view, .n = n.bound, .n_device = n.device,
        .where = where.code, .op = adds_position ? JP_CODE("x + (uint64_t)i") : NULL);
    for (int64_t i = 0; i < n.live; i++) {
        if (where.code && !passes(&where, &in, i))
            continue;
        convert_item(out_type, at(&out, i), type, at(&in, i));
        if (adds_position)
            store_bits(type, at(&out, i), load_bits(type, at(&in, i)) + (u128)i);
    }
    if (type != out_type)
        compare_by_value(&out);
}

static void subtract(const Type *type, void *to, const void *a, const void *b) {
    if (type->kind == REAL)
        store_real(type, to, load_real(type, a) - load_real(type, b));
    else
        store_bits(type, to, load_bits(type, a) - load_bits(type, b));
}

/* NULL `fold` stands for the default operator. */
static void put_differences(const Fold *fold, const Array *in, const Array *out, bool right) {
    for (int64_t i = 0; i < in->n; i++) {
        int64_t other = right ? i + 1 : i - 1;
        if (other < 0 || other == in->n) {
            put_item(out, i, in, i);
        } else if (fold) {
            Partial pair;
            restart(fold, &pair);
            fold_in(fold, &pair, in->type, at(in, i));
            fold_in(fold, &pair, in->type, at(in, other));
            put_partial(fold, &pair, out, i);
        } else {
            subtract(in->type, at(out, i), at(in, i), at(in, other));
        }
    }
}

void adjacent_difference_case(void) {
    const Type *type = choose_type("type", FOLD_TYPES);
    bool has_op = type->kind == STRUCT || choose_one_in("has_op", 3);
    bool right = choose_one_in("right", 2);
    Fold fold = has_op ? choose_operator(type) : fold_of(SUM, type);
    Count n = count_up_to("n_device", draw_size("n", 2 * footprint(type)));
    Segments segments = draw_segments(PERHAPS_IN_ORDER, n, 0);
    Array in = input("in", type, n.bound);
    fill_operands(&fold, &in);
    Array out = output_over("out", type, &in);
    RUN(adjacent_difference, .in = in.view, .out = out.view, .n = n.bound, .n_device = n.device,
        .op = has_op ? fold.op : NULL, .right = right, .segments = segments.given);
    for (int64_t s = 0; s < segments.live; s++) {
        Array items = items_of(&in, &segments, s), differences = items_of(&out, &segments, s);
        put_differences(has_op ? &fold : NULL, &items, &differences, right);
    }
    compare_by_value(&out);
}
