/* The primitives on unsorted keys. */
#include "families.h"
#include "fold.h"
#include "order.h"
#include "predicates.h"
#include "scale.h"

/* Positions in the order of their indices, and where each bin's start among them. */
typedef struct Binned {
    uint32_t *positions;
    int64_t *starts;
} Binned;

static Binned put_in_bins(const Array *indices, int64_t n, int64_t bins) {
    Binned binned = {temporary(n, sizeof(uint32_t)), temporary(bins + 2, sizeof(int64_t))};
    uint64_t *words = temporary(n, sizeof *words);
    for (int64_t i = 0; i < n; i++) {
        __int128 index = load_integer(indices->type, at(indices, i));
        words[i] = (uint64_t)(index >= 0 && index < bins ? index : bins);
        binned.positions[i] = (uint32_t)i;
        binned.starts[words[i] + 1]++;
    }
    sort_words(words, binned.positions, n);
    for (int64_t bin = 0; bin < bins; bin++)
        binned.starts[bin + 1] += binned.starts[bin];
    return binned;
}

void reduce_by_index_case(void) {
    const Type *index = choose_type("index", INDEX_TYPES " u8 i16");
    Fold fold = choose_fold(false);
    int64_t width = choose_one_in("rows", 4) ? 2 + draw_magnitude(0, 70) : 1;
    size_t row_bytes = footprint(fold.in) + 2 * footprint(fold.out);
    Count n = count_up_to("n_device", draw_size("n", footprint(index) + row_bytes) / width);
    int64_t most = lesser(draw_one_in(4) ? most_extras(row_bytes) / width : n.bound, 1 << 27);
    Count bins = count_up_to("bins_device", draw_awkward(0, draw_magnitude(0, most)));
    note("width=%" PRId64 " bins=%" PRId64, width, bins.bound);
    Array indices = input("indices", index, n.bound),
          values = input("values", fold.in, n.bound * width);
    fill_between(&indices, -draw_one_in(3), bins.bound);
    fill_operands(&fold, &values);
    Array inits =
        input("inits", fold.init.kind ? NULL : maybe("inits", fold.in, 2), bins.bound * width);
    if (inits.type)
        fill_operands(&fold, &inits);
    Array out = inits.type ? output_over("out", fold.out, &inits)
                           : output("out", fold.out, bins.bound * width);
    RUN(reduce_by_index, .indices = indices.view, .values = values.view, .out = out.view,
        .n = n.bound, .n_device = n.device, .bins = bins.bound, .bins_device = bins.device,
        .width = width, .op = fold.op, .init = fold.init, .inits = inits.view, .drop_outside = 1);
    Binned binned = put_in_bins(&indices, n.live, bins.live);
    for (int64_t k = 0; k < bins.live * width; k++) {
        Partial partial;
        restart(&fold, &partial);
        if (inits.type)
            fold_in(&fold, &partial, inits.type, at(&inits, k));
        for (int64_t j = binned.starts[k / width]; j < binned.starts[k / width + 1]; j++)
            fold_in(&fold, &partial, values.type,
                    at(&values, binned.positions[j] * width + k % width));
        put_partial(&fold, &partial, &out, k);
    }
    compare_by_value(&out);
}

/* Overwrites keys with some of `from`, so that any number of them are distinct. */
static void repeat_keys(const Array *keys, const Array *from, int64_t odds) {
    int64_t distinct = draw_magnitude(lesser(1, from->n), from->n);
    for (int64_t i = 0; distinct && i < keys->n; i++)
        if ((keys != from || i >= distinct) && draw_one_in(odds))
            put_item(keys, i, from, draw_between(0, distinct - 1));
}

static uint32_t *sorted_positions(const Order *order, const Array *keys, int64_t n) {
    uint32_t *positions = temporary(n, sizeof *positions);
    sort_positions(order, keys, 0, n, positions);
    return positions;
}

void group_by_case(void) {
    const Type *key = choose_type("key", KEY_TYPES), *index = choose_type("index", INDEX_TYPES);
    Order order = choose_order(key, WITH_FIELDS);
    Fold fold = choose_one_in("no_values", 4) ? (Fold){0} : choose_fold(false);
    size_t bytes =
        2 * (footprint(key) + footprint(index)) + footprint(fold.in) + footprint(fold.out);
    Count n = count_up_to("n_device", draw_size("n", bytes));
    Array keys = input("keys", key, n.bound), values = input("values", fold.in, n.bound);
    fill_keys(&order, &keys);
    repeat_keys(&keys, &keys, 1);
    if (fold.op)
        fill_operands(&fold, &values);
    Predicate keep = choose_one_in("keep", 3) ? draw_predicate(&keys, 0) : (Predicate){0};
    Array keys_out = output("keys_out", maybe("keys_out", key, 2), n.bound);
    Array values_out = output("values_out", fold.out, n.bound);
    Array counts = output("counts", maybe("counts", index, 3), n.bound);
    Array groups = output("groups", maybe("groups", index, 3), n.bound);
    Array count = output("count", index, 1);
    RUN(group_by, .keys = keys.view, .keys_out = keys_out.view, .values = values.view,
        .values_out = values_out.view, .n = n.bound, .n_device = n.device, .keep = keep.code,
        .op = fold.op, .init = fold.init, .less = order.less, .fields = order.fields,
        .counts = counts.view, .groups = groups.view, .count = count.view,
        .descending = order.descending);

    const uint32_t *positions = sorted_positions(&order, &keys, n.live);
    int64_t group = -1, size = 0, first = 0;
    Partial partial;
    for (int64_t k = 0; k < n.live; k++) {
        int64_t i = positions[k];
        if (keep.code && !passes(&keep, &keys, i)) {
            put_number(&groups, i, -1);
            continue;
        }
        if (group < 0 ||
            rank_of_key(&order, at(&keys, i)) != rank_of_key(&order, at(&keys, first))) {
            put_item(&keys_out, ++group, &keys, first = i);
            size = 0;
        }
        put_number(&groups, i, group);
        put_number(&counts, group, ++size);
        if (!fold.op)
            continue;
        if (size == 1)
            restart(&fold, &partial);
        fold_in(&fold, &partial, values.type, at(&values, i));
        put_partial(&fold, &partial, &values_out, group);
    }
    put_number(&count, 0, group + 1);
    if (fold.op)
        compare_by_value(&values_out);
}

/* Whether one of the fields is a NaN, or with none the key. */
static bool has_nan(const Order *order, const void *key) {
    bool found = !order->fields && is_nan(order->key, key);
    for (int k = 0; order->fields && k < order->member_count; k++)
        found |= is_nan(order->members[k].type, (const char *)key + order->members[k].offset);
    return found;
}

typedef struct Sorted {
    const Order *order;
    const Array *keys;
    const uint32_t *positions;
    int64_t n;
} Sorted;

/* How many of the keys go before `key`, or with `ties` do not go after it. */
static int64_t count_before(const Sorted *sorted, const void *key, bool ties) {
    u128 rank = rank_of_key(sorted->order, key);
    int64_t first = 0;
    for (int64_t past = sorted->n; first < past;) {
        int64_t middle = (first + past) / 2;
        u128 other = rank_of_key(sorted->order, at(sorted->keys, sorted->positions[middle]));
        if (other < rank || (ties && other == rank))
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

void join_case(void) {
    const Type *key = choose_type("key", KEY_TYPES), *index = choose_type("index", INDEX_TYPES);
    Order order = choose_order(key, WITH_FIELDS);
    uint32_t how = (uint32_t)choose("how", "inner*2 left*2 semi anti");
    bool is_paired = how <= JP_JOIN_LEFT;
    int64_t size = draw_size("n", 2 * (footprint(key) + footprint(index)));
    Count n_left = count_up_to("n_left_device", draw_one_in(4) ? draw_awkward(0, size) : size);
    Count n_right = count_up_to("n_right_device", draw_awkward(0, draw_magnitude(0, size)));
    int64_t capacity = draw_one_in(3) ? draw_awkward(0, size) : size;
    note("n_left=%" PRId64 " n_right=%" PRId64 " capacity=%" PRId64, n_left.bound, n_right.bound,
         capacity);
    Array left = input("left", key, n_left.bound), right = input("right", key, n_right.bound);
    fill_keys(&order, &left);
    fill_keys(&order, &right);
    repeat_keys(&left, &right, draw_magnitude(1, 100));
    Array lefts = output("left_indices", index, capacity);
    Array rights = output("right_indices", is_paired ? index : NULL, capacity);
    Array count = output("count", maybe("count", index, 2), 1),
          total = output("total", type_named("i64"), 1);
    RUN(join, .left = left.view, .n_left = n_left.bound, .n_left_device = n_left.device,
        .right = right.view, .n_right = n_right.bound, .n_right_device = n_right.device,
        .capacity = capacity, .left_indices = lefts.view, .right_indices = rights.view,
        .count = count.view, .total = total.view, .less = order.less, .fields = order.fields,
        .how = how);

    Sorted sorted = {&order, &right, sorted_positions(&order, &right, n_right.live), n_right.live};
    int64_t sum = 0;
    for (int64_t i = 0; i < n_left.live; i++) {
        int64_t first = count_before(&sorted, at(&left, i), false);
        int64_t matches =
            has_nan(&order, at(&left, i)) ? 0 : count_before(&sorted, at(&left, i), true) - first;
        int64_t results = !matches    ? how == JP_JOIN_LEFT || how == JP_JOIN_ANTI
                          : is_paired ? matches
                                      : how == JP_JOIN_SEMI;
        for (int64_t k = 0; k < lesser(results, capacity - sum); k++) {
            put_number(&lefts, sum + k, i);
            put_number(&rights, sum + k,
                       matches && is_paired ? (int64_t)sorted.positions[first + k] : -1);
        }
        sum += results;
    }
    put_number(&count, 0, lesser(sum, capacity));
    put_number(&total, 0, sum);
}
