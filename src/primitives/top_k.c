/* kernels_src/device/top_k.cuh describes the tree of minima. Where k is too large for one block, or
 * all segments are tiny, a segmented sort that stops at k takes its place. */
#include "primitives/segmented_sort.h"

#include <inttypes.h>
#include <jitprim/top_k.h>

enum { MAX_LEVELS = 12, LOADS = 8, THREAD_CANDIDATES = 8, STATIC_SHARED_BYTES = 1024 };

/* Up to this many segments each get a large block, since they cannot fill the device anyway. */
#define FEW_SEGMENTS 512
#define TINY_SEGMENT 128
#define SHORT_SEGMENT 4096

/* The twin of Tree in the kernels. */
typedef struct tree {
    int64_t bound, fewest_nodes, direct;
    void *owners, *above[MAX_LEVELS];
} tree;

typedef struct plan {
    const jp_top_k_args *args;
    jpi_order order;
    jpi_segments segments;
    const jp_type *position, *rank;
    int pack, levels;
} plan;

static void choose_ranks(plan *p) {
    const jpi_order *order = &p->order;
    p->position = jpi_position_type(p->args->n);
    p->rank = order->type->size <= JPI_MAX_HELD_KEY_BYTES ? order->type : p->position;
    if (order->is_radix) {
        uint64_t bytes = order->fields ? 0 : order->type->size;
        for (uint64_t k = 0; order->fields && k < order->fields->count; k++)
            bytes += order->fields->fields[k].type->size;
        p->rank = bytes <= 4 ? JP_U32 : bytes <= 8 ? JP_U64 : JP_U128;
    }
}

/* Room for the candidates, each a rank and a position, and for half as many positions. */
static int shared_bytes(const plan *p, int threads) {
    int64_t alignment = jpi_max((int64_t)p->rank->alignment, 8);
    int64_t position = (int64_t)p->position->size;
    int64_t unpadded = (jpi_divide_up((int64_t)p->rank->size, position) + 1) * position;
    int64_t candidate = jpi_divide_up(unpadded, alignment) * alignment;
    return threads * THREAD_CANDIDATES * (int)(candidate + position / 2);
}

static bool fits(const jpi_call *call, const plan *p, int threads) {
    return threads <= (p->rank->size <= 8 ? 1024 : 256) &&
           (uint32_t)shared_bytes(p, threads) + STATIC_SHARED_BYTES <=
               call->context->device->max_shared_bytes;
}

static bool all_are_within(const plan *p, int64_t length) {
    return p->args->segments && p->segments.form == JPI_FIXED && p->segments.length <= length;
}

/* The threads of a block that finds a segment's first k, or 0 if it is better to sort. */
static int choose_threads(const jpi_call *call, const plan *p, int64_t k) {
    if (k == 0 || all_are_within(p, TINY_SEGMENT))
        return 0;
    int threads = all_are_within(p, SHORT_SEGMENT)    ? 32
                  : p->segments.count <= FEW_SEGMENTS ? 512
                                                      : 128;
    threads = jpi_tune(call, "top_k.threads", threads);
    while (!fits(call, p, threads))
        threads /= 2;
    for (; fits(call, p, threads); threads *= threads < 512 ? 4 : 2)
        if (k <= jpi_min(threads * THREAD_CANDIDATES / 2, jpi_tune(call, "top_k.most", 1 << 20)))
            return threads;
    return 0;
}

static tree lay_out(jpi_layout *layout, const jpi_call *call, plan *p, int64_t k) {
    int64_t n = p->args->n, fan = 32 * (int64_t)p->pack;
    tree t = {n, 2 * k, jpi_tune(call, "top_k.direct", 16384)};
    p->levels = 0;
    for (int64_t nodes = jpi_longest_segment(&p->segments, n);
         nodes > t.direct && nodes / fan >= t.fewest_nodes; nodes /= fan)
        t.above[p->levels++] = jpi_lay_out(layout, n /= fan, p->rank->size);
    if (p->levels && p->segments.form != JPI_FIXED)
        t.owners = jpi_lay_out(layout, p->args->n / (fan * LOADS), sizeof(int64_t));
    return t;
}

static jp_status build_tree(jpi_call *call, const plan *p, tree *t) {
    int threads = jpi_tune(call, "top_k.minima_threads", 256);
    bool has_owners = p->levels && p->segments.form != JPI_FIXED;
    jpi_shape owners = {has_owners ? jpi_divide_up(p->segments.count, threads) : 0, threads};
    JPI_TRY(JPI_LAUNCH(call, "top_k_owners", owners, t));
    int64_t keys_under_node = 1, fan = 32 * (int64_t)p->pack;
    for (int level = 0; level < p->levels; level++, keys_under_node *= fan) {
        int64_t stretches = jpi_divide_up(p->args->n / keys_under_node, fan * LOADS);
        jpi_shape shape = {jpi_divide_up(stretches, threads / 32), threads,
                           .early = has_owners || level > 0};
        JPI_TRY(JPI_LAUNCH(call, "top_k_minima", shape, t, &level, &keys_under_node));
    }
    return JP_OK;
}

static jp_status search_trees(jpi_call *call, plan *p, int64_t k, int threads) {
    uint64_t key_bytes = p->order.type->size;
    p->pack = jpi_tune(call, "top_k.pack", key_bytes <= 4 ? 4 : key_bytes <= 8 ? 2 : 1);
    p->pack = key_bytes <= JPI_MAX_HELD_KEY_BYTES ? p->pack : 1;
    JPI_TRY(jpi_input(call, "first_k", &JP_VALUE(JP_I64, &k), 1, 0));
    jpi_type(call, "Position", p->position);
    jpi_constant(call, "holds_keys", key_bytes <= JPI_MAX_HELD_KEY_BYTES);
    jpi_constant(call, "pack", p->pack);
    jpi_constant(call, "loads", LOADS);
    jpi_constant(call, "threads", threads);

    jpi_layout size = {0}, layout = {0};
    lay_out(&size, call, p, k);
    JPI_TRY(jpi_scratch(call, size.bytes, (void **)&layout.base));
    tree t = lay_out(&layout, call, p, k);
    JPI_TRY(build_tree(call, p, &t));
    jpi_constant(call, "unordered", p->args->unordered != 0);
    jpi_shape shape = {jpi_min(p->segments.count, 1 << 30), threads, shared_bytes(p, threads),
                       .early = p->levels > 0};
    return JPI_LAUNCH(call, "top_k", shape, &t);
}

static jp_status sort_and_cut(jpi_call *call, const plan *p, int64_t k) {
    enum { THREADS = 256 };
    const jp_top_k_args *args = p->args;
    jp_sort_args as_sort = {.keys = args->keys,
                            .keys_out = args->keys_out,
                            .values = args->values,
                            .values_out = args->values_out,
                            .indices = args->indices,
                            .n = args->n};
    jpi_mark mark = jpi_set_mark(call);
    if (k > 0)
        JPI_TRY(jpi_segmented_sort(call, &as_sort, &p->order, &p->segments, &k));
    jpi_rewind(call, mark);
    JPI_TRY(jpi_input(call, "first_k", &JP_VALUE(JP_I64, &k), 1, 0));
    int64_t places = jpi_max(args->indices.kind ? k : 0, args->count.kind != 0);
    jpi_shape shape = {jpi_divide_up(p->segments.count * places, THREADS), THREADS};
    return JPI_LAUNCH(call, "top_k_counts", shape, (void *)&args->n);
}

static jp_status find_first(jpi_call *call, plan *p, int64_t k) {
    int threads = choose_threads(call, p, k);
    return threads ? search_trees(call, p, k, threads) : sort_and_cut(call, p, k);
}

/* jp_prepare also covers each smaller k, and few segments of as many items. A k takes another way
 * than the one before only just past a power of two. */
static jp_status prepare(jpi_call *call, plan *p) {
    jpi_mark mark = jpi_set_mark(call);
    for (int few = 0; few < 2; few++) {
        for (int64_t k = 0; k <= p->args->k; k += jpi_max(1, k - 1)) {
            JPI_TRY(find_first(call, p, k));
            jpi_rewind(call, mark);
        }
        p->segments.count = jpi_min(p->segments.count, FEW_SEGMENTS);
    }
    return JP_OK;
}

static jp_status add_outputs(jpi_call *call, const plan *p) {
    const jp_top_k_args *args = p->args;
    int64_t room, longest = jpi_longest_segment(&p->segments, args->n);
    if (args->k < 0 || __builtin_mul_overflow(args->k, p->segments.count, &room) ||
        room > INT64_C(1) << 62)
        return jpi_fail(JP_ERROR_COUNT, "k is %" PRId64 "; %s", args->k,
                        args->k < 0 ? "it must not be negative" : "no memory holds the outputs");
    JPI_TRY(jpi_output(call, "keys_out", &args->keys_out, room, JPI_OPTIONAL));
    JPI_TRY(jpi_output(call, "values_out", &args->values_out, room,
                       args->values.kind ? 0 : JPI_OPTIONAL));
    JPI_TRY(jpi_index_output(call, "indices", &args->indices, room, longest - 1, 0));
    JPI_TRY(jpi_index_output(call, "count", &args->count, p->segments.count,
                             jpi_min(args->k, longest), 0));
    if (!args->keys_out.kind && !args->values_out.kind && !args->indices.kind)
        return jpi_fail(JP_ERROR_MISSING, "keys_out, values_out and indices are all missing");
    if (args->keys_out.kind)
        JPI_TRY(jpi_check_conversion("keys", args->keys.type, "keys_out", args->keys_out.type));
    if (args->values.kind)
        JPI_TRY(
            jpi_check_conversion("values", args->values.type, "values_out", args->values_out.type));
    return JP_OK;
}

static jp_status top_k(jpi_call *call, jp_top_k_args *args) {
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    unsigned read = args->segments ? JPI_SEGMENTED : 0;
    JPI_TRY(jpi_input(call, "keys", &args->keys, args->n, read | JPI_WIDE));
    JPI_TRY(jpi_input(call, "values", &args->values, args->n,
                      read | (args->values_out.kind ? 0 : JPI_OPTIONAL)));
    plan p = {args, {args->keys.type, args->less, args->fields, args->bits, args->descending != 0}};
    JPI_TRY(jpi_add_order(call, &p.order));
    const jp_segments whole = {.count = 1, .length = args->n};
    JPI_TRY(jpi_add_segments(call, args->segments ? args->segments : &whole, &p.segments));
    JPI_TRY(add_outputs(call, &p));
    JPI_TRY(jpi_check_overlaps(call));
    choose_ranks(&p);

    return call->queue ? find_first(call, &p, args->k) : prepare(call, &p);
}

JPI_REHEARSED_PRIMITIVE(top_k, top_k);
