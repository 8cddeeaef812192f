/* jp_sort, jp_top_k and jp_nth, whole and by segment. */
#include "families.h"
#include "records.h"
#include "scale.h"
#include "segments.h"

typedef struct Problem {
    RecordTypes types;
    Order order;
    Count n;
    Sources from;
} Problem;

static Problem draw_problem(bool has_room_for_all, unsigned more_orders) {
    Problem p = {choose_record_types()};
    p.order = choose_order(p.types.key, WITH_FIELDS | WITH_BITS | more_orders);
    size_t bytes = input_footprint(&p.types) + has_room_for_all * output_footprint(&p.types);
    p.n = count_up_to("n_device", draw_size("n", bytes));
    p.from.keys[0] = input("keys", p.types.key, p.n.bound);
    p.from.values[0] = input("values", p.types.value, p.n.bound);
    fill_keys(&p.order, &p.from.keys[0]);
    fill_with_noise(&p.from.values[0]);
    return p;
}

/* Where the first k of segment `s` go: with `k` of -1 all of them, where the segment lies. */
static Targets targets_of(const Targets *all, const Segments *segments, int64_t s, int64_t k) {
    if (k < 0)
        return (Targets){items_of(&all->keys, segments, s), items_of(&all->values, segments, s),
                         items_of(&all->indices, segments, s)};
    return (Targets){picks_of(&all->keys, segments, s, k), picks_of(&all->values, segments, s, k),
                     picks_of(&all->indices, segments, s, k)};
}

static Sources sources_of(const Problem *p, const Segments *segments, int64_t s) {
    return (Sources){{items_of(&p->from.keys[0], segments, s)},
                     {items_of(&p->from.values[0], segments, s)}};
}

static void put_sorted(Problem *p, const Segments *segments, int64_t k, bool unordered,
                       const Targets *all) {
    bool is_free = p->order.is_inconsistent || unordered;
    Targets all_got = is_free ? fetch_targets(all) : (Targets){0};
    uint32_t *positions = temporary(p->n.live, sizeof *positions);
    for (int64_t s = 0; s < segments->live; s++) {
        Sources from = sources_of(p, segments, s);
        Targets to = targets_of(all, segments, s, k), got = targets_of(&all_got, segments, s, k);
        int64_t length = segments->spans[s].length, count = k < 0 ? length : lesser(k, length);
        sort_positions(&p->order, &from.keys[0], 0, length, positions);
        if (is_free)
            match_records(&got, 0, count, &from, positions,
                          p->order.is_inconsistent ? length : count);
        put_records(&to, 0, &from, positions, count);
        for (; count < k; count++)
            put_number(&to.indices, count, -1);
    }
}

static void check_sort(const char *forms) {
    Problem p = draw_problem(true, WITH_INCONSISTENT);
    Segments segments = draw_segments(forms, p.n, 0);
    Targets to = {.keys = output_over("keys_out", p.types.key_out, &p.from.keys[0])};
    to.values = output_over("values_out", p.types.value, &p.from.values[0]);
    to.indices = output("indices", p.types.index, p.n.bound);
    RUN(sort, .keys = p.from.keys[0].view, .keys_out = to.keys.view,
        .values = p.from.values[0].view, .values_out = to.values.view, .indices = to.indices.view,
        .n = p.n.bound, .n_device = p.n.device, .segments = segments.given, .less = p.order.less,
        .fields = p.order.fields, .bits = p.order.bits, .descending = p.order.descending);
    put_sorted(&p, &segments, -1, false, &to);
}

void sort_case(void) {
    check_sort(UNSEGMENTED);
}

void segmented_sort_case(void) {
    check_sort(SEGMENTED);
}

/* A batch keeps to one range of k, since each takes other kernels. */
static int64_t draw_k(int64_t n, int64_t most) {
    static const int64_t ranges[][2] = {{0, 32}, {17, 300}, {200, 2500}, {2000, INT32_MAX}};
    const int64_t *range = ranges[choose("k", "few*2 some*2 many*2 most")];
    most = lesser(lesser(most, range[1]), 2 * n + 40);
    int64_t k = draw_awkward(lesser(range[0], most / 2), most);
    note("k=%" PRId64, k);
    return k;
}

static void check_top_k(const char *forms) {
    Problem p = draw_problem(false, WITH_INCONSISTENT);
    const Type *count_type = maybe_index("count", 3);
    size_t record_bytes = output_footprint(&p.types);
    Segments segments = draw_segments(forms, p.n, 4 * record_bytes + 2 * footprint(count_type));
    int64_t k = draw_k(p.n.bound, most_extras(2 * record_bytes) / greater(segments.bound, 1));
    Targets to = make_targets(&p.types, segments.bound * k);
    Array counts = output("count", count_type, segments.bound);
    bool unordered = choose_one_in("unordered", 4);
    RUN(top_k, .keys = p.from.keys[0].view, .keys_out = to.keys.view,
        .values = p.from.values[0].view, .values_out = to.values.view, .indices = to.indices.view,
        .count = counts.view, .n = p.n.bound, .n_device = p.n.device, .k = k,
        .segments = segments.given, .less = p.order.less, .fields = p.order.fields,
        .bits = p.order.bits, .descending = p.order.descending, .unordered = unordered);
    put_sorted(&p, &segments, k, unordered, &to);
    for (int64_t s = 0; s < segments.live; s++)
        put_number(&counts, s, lesser(k, segments.spans[s].length));
}

void top_k_case(void) {
    check_top_k(UNSEGMENTED);
}

void segmented_top_k_case(void) {
    check_top_k(SEGMENTED);
}

/* Each segment has its own, and now and then one that is out of range. */
static jp_view draw_ranks(const Segments *segments, int64_t count, int64_t width, Array *ranks) {
    *ranks = plain_array("ranks", type_named("i64"), segments->bound * count);
    bool may_stray = draw_one_in(8);
    for (int64_t j = 0; j < ranks->n; j++) {
        int64_t length = segments->spans[j / count].length;
        int64_t rank = draw_awkward(0, greater(length - width, 0) + may_stray);
        put_number(ranks, j, draw_one_in(2) ? rank : -width - rank);
    }
    if (!segments->given)
        return ranks->view;
    int64_t *each = temporary(1, sizeof *each);
    *each = count;
    const jp_binding bindings[] = {JP_TABLE("all", JP_I64, ranks->device),
                                   JP_SCALAR("each", JP_I64, each)};
    return JP_COMPUTED(JP_I64, code_of("all[segment * each + i]", bindings, 2));
}

/* Writes a segment's windows, and says whether it has them all. */
static bool put_windows(const Order *order, const Sources *from, const int64_t *ranks,
                        int64_t count, int64_t width, const Targets *to, uint32_t *positions) {
    bool has_all = true;
    int64_t length = from->keys[0].n;
    sort_positions(order, &from->keys[0], 0, length, positions);
    for (int64_t j = 0, slot = 0; j < count; j++, slot += width) {
        int64_t first = ranks[j] + (ranks[j] < 0 ? length : 0);
        bool exists = first >= 0 && first + width <= length;
        if (exists)
            put_records(to, slot, from, positions + first, width);
        for (int64_t t = 0; t < width && !exists; t++)
            put_number(&to->indices, slot + t, -1);
        has_all &= exists;
    }
    return has_all;
}

void nth_case(void) {
    Problem p = draw_problem(false, 0);
    if (p.n.bound == 0) { /* which is refused */
        upload_arena();
        return;
    }
    bool sorts = choose_one_in("many_ranks", 6);
    int64_t count = sorts ? draw_between(13, 16) : draw_magnitude(1, 12);
    size_t rank_bytes = output_footprint(&p.types) + sizeof(int64_t);
    Segments segments = draw_segments(PERHAPS_SEGMENTED, p.n, 32 * rank_bytes);
    int64_t most = most_extras(rank_bytes) / greater(segments.bound * count, 1);
    if (segments.given && segments.given->length)
        most = lesser(most, segments.given->length);
    int64_t width = draw_magnitude(1, greater(1, lesser(lesser(most, p.n.bound), 16)));
    note("rank_count=%" PRId64 " width=%" PRId64, count, width);
    Array ranks;
    jp_view given = draw_ranks(&segments, count, width, &ranks);
    Targets to = make_targets(&p.types, segments.bound * count * width);
    jp_queue *queue = upload_arena();
    must(jp_nth(queue,
                JP_ARGS(nth, .keys = p.from.keys[0].view, .keys_out = to.keys.view,
                        .values = p.from.values[0].view, .values_out = to.values.view,
                        .indices = to.indices.view, .n = p.n.bound, .n_device = p.n.device,
                        .ranks = given, .rank_count = count, .k = width, .segments = segments.given,
                        .less = p.order.less, .fields = p.order.fields, .bits = p.order.bits,
                        .descending = p.order.descending)));
    uint32_t *positions = temporary(p.n.live, sizeof *positions);
    bool has_all = true;
    for (int64_t s = 0; s < segments.live; s++) {
        Sources from = sources_of(&p, &segments, s);
        Targets windows = targets_of(&to, &segments, s, count * width);
        has_all &=
            put_windows(&p.order, &from, at(&ranks, s * count), count, width, &windows, positions);
    }
    if (jp_wait(queue) != (has_all ? JP_OK : JP_ERROR_DATA))
        fail_case("jp_wait: %s", has_all ? jp_last_error() : "no rank was out of range");
}
