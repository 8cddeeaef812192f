/* The primitives on sorted inputs: jp_merge, jp_set_operation and jp_search. */
#include "families.h"
#include "records.h"
#include "scale.h"
#include "segments.h"

typedef struct Problem {
    Order order;
    Count a, b;
    Sources from;
    Targets to;
    Array count;
} Problem;

/* Two arrays of random keys would seldom tie. */
static void share_keys(const Array *to, const Array *from) {
    int64_t odds = draw_magnitude(1, 64);
    for (int64_t i = 0; i < to->n && from->n; i++)
        if (draw_one_in(odds))
            put_item(to, i, from, lesser(from->n - 1, i * from->n / to->n + draw_between(0, 3)));
}

static Problem draw_problem(unsigned ways) {
    RecordTypes types = choose_record_types();
    Problem p = {choose_order(types.key, ways)};
    int64_t n = draw_size("n", input_footprint(&types) + output_footprint(&types));
    int64_t part = draw_one_in(2) ? draw_between(0, n) : draw_awkward(0, n);
    int64_t n_a = draw_one_in(2) ? part : n - part;
    note("n_a=%" PRId64, n_a);
    p.a = count_up_to("n_a_device", n_a);
    p.b = count_up_to("n_b_device", n - n_a);
    for (int side = 0; side < 2; side++) {
        int64_t bound = side ? p.b.bound : p.a.bound;
        p.from.keys[side] = input(side ? "keys_b" : "keys_a", types.key, bound);
        p.from.values[side] = input(side ? "values_b" : "values_a", types.value, bound);
        fill_keys(&p.order, &p.from.keys[side]);
        fill_with_noise(&p.from.values[side]);
    }
    share_keys(&p.from.keys[1], &p.from.keys[0]);
    if (!p.order.is_inconsistent || draw_one_in(2)) {
        sort_keys(&p.order, &p.from.keys[0], p.a.live);
        sort_keys(&p.order, &p.from.keys[1], p.b.live);
    }
    p.to = make_targets(&types, n);
    p.count = output("count", maybe_index("count", 2), 1);
    return p;
}

#define TWO_INPUTS(p)                                                                              \
    .keys_a = (p).from.keys[0].view, .keys_b = (p).from.keys[1].view,                              \
    .keys_out = (p).to.keys.view, .values_a = (p).from.values[0].view,                             \
    .values_b = (p).from.values[1].view, .values_out = (p).to.values.view,                         \
    .indices = (p).to.indices.view, .count = (p).count.view, .n_a = (p).a.bound,                   \
    .n_b = (p).b.bound, .n_a_device = (p).a.device, .n_b_device = (p).b.device,                    \
    .less = (p).order.less, .fields = (p).order.fields, .descending = (p).order.descending

/* Below 0 if the next key of a goes first, above if that of b does, and 0 for a tie. */
static int compare_next(const Problem *p, int64_t i, int64_t j) {
    if (i == p->a.live || j == p->b.live)
        return i == p->a.live ? 1 : -1;
    u128 a = rank_of_key(&p->order, at(&p->from.keys[0], i));
    u128 b = rank_of_key(&p->order, at(&p->from.keys[1], j));
    return (a > b) - (a < b);
}

void merge_case(void) {
    Problem p = draw_problem(WITH_FIELDS | WITH_INCONSISTENT);
    RUN(merge, TWO_INPUTS(p));
    int64_t n = p.a.live + p.b.live;
    uint32_t *positions = temporary(n, sizeof *positions);
    for (int64_t i = 0, j = 0, k = 0; k < n; k++)
        positions[k] = (uint32_t)(compare_next(&p, i, j) <= 0 ? i++ : p.a.bound + j++);
    if (p.order.is_inconsistent) {
        Targets got = fetch_targets(&p.to);
        match_records(&got, 0, n, &p.from, positions, n);
    }
    put_records(&p.to, 0, &p.from, positions, n);
    put_number(&p.count, 0, n);
}

void set_operation_case(void) {
    Problem p = draw_problem(WITH_FIELDS);
    uint32_t operation =
        JP_SET_UNION + choose("operation", "union intersection difference symmetric_difference");
    RUN(set_operation, TWO_INPUTS(p), .operation = operation);
    bool keeps_ties = operation == JP_SET_UNION || operation == JP_SET_INTERSECTION;
    bool keeps_a = operation != JP_SET_INTERSECTION;
    bool keeps_b = operation == JP_SET_UNION || operation == JP_SET_SYMMETRIC_DIFFERENCE;
    uint32_t *positions = temporary(p.a.live + p.b.live, sizeof *positions);
    int64_t kept = 0;
    for (int64_t i = 0, j = 0; i < p.a.live || j < p.b.live;) {
        int side = compare_next(&p, i, j);
        if (side < 0 ? keeps_a : side > 0 ? keeps_b : keeps_ties)
            positions[kept++] = (uint32_t)(side <= 0 ? i : p.a.bound + j);
        i += side <= 0;
        j += side >= 0;
    }
    put_records(&p.to, 0, &p.from, positions, kept);
    put_number(&p.count, 0, kept);
}

/* Answers the queries in their sorted order, in one walk along the keys. */
static void put_bounds(const Order *order, const Array *keys, const Array *queries, bool upper,
                       const Array *indices, uint32_t *positions) {
    sort_positions(order, queries, 0, queries->n, positions);
    for (int64_t k = 0, before = 0; k < queries->n; k++) {
        u128 query = rank_of_key(order, at(queries, positions[k]));
        for (; before < keys->n; before++) {
            u128 key = rank_of_key(order, at(keys, before));
            if (upper ? key > query : key >= query)
                break;
        }
        put_number(indices, positions[k], before);
    }
}

void search_case(void) {
    const Type *type = choose_type("key", KEY_TYPES), *index = choose_type("index", INDEX_TYPES);
    Order order = choose_order(type, WITH_FIELDS);
    size_t bytes = 2 * footprint(type) + footprint(index);
    Count n = count_up_to("n_device", draw_size("n", bytes));
    int64_t asked = draw_size("query_count", is_huge() ? 8 * bytes : bytes);
    Count query_count = count_up_to("query_count_device", asked);
    Array keys = input("keys", type, n.bound), queries = input("queries", type, asked);
    Array indices = output("indices", index, asked);
    fill_keys(&order, &keys);
    fill_keys(&order, &queries);
    share_keys(&queries, &keys);
    Segments segments = draw_segments(PERHAPS_SEGMENTED, n, footprint(type_named("i32")));
    Segments query_segments = draw_segments_like(&segments, query_count);
    bool upper = choose_one_in("upper", 2), are_sorted = choose_one_in("queries_sorted", 2);
    for (int64_t s = 0; s < segments.live; s++) {
        Array sorted = items_of(&keys, &segments, s),
              asking = items_of(&queries, &query_segments, s);
        sort_keys(&order, &sorted, sorted.n);
        sort_keys(&order, &asking, are_sorted ? asking.n : 0);
    }
    RUN(search, .keys = keys.view, .queries = queries.view, .indices = indices.view, .n = n.bound,
        .n_device = n.device, .query_count = asked, .query_count_device = query_count.device,
        .less = order.less, .descending = order.descending, .upper = upper,
        .queries_sorted = are_sorted, .fields = order.fields, .segments = segments.given,
        .query_segments = query_segments.given);
    uint32_t *positions = temporary(asked, sizeof *positions);
    for (int64_t s = 0; s < segments.live; s++) {
        Array sorted = items_of(&keys, &segments, s),
              asking = items_of(&queries, &query_segments, s);
        Array found = items_of(&indices, &query_segments, s);
        put_bounds(&order, &sorted, &asking, upper, &found, positions);
    }
}
