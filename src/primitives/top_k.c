/* There are four ways to the first k:
 *
 *     a warp takes a few of a short row, one by one           kernels_src/device/top_k_rows.cu
 *     a block for each segment searches a tree of minima      kernels_src/device/top_k.cuh
 *     the grid narrows a limit, where k is large for a block  kernels_src/device/top_k_limit.cu
 *     a segmented sort stops at k, for tiny segments and for all that the others cannot take
 */
#include "primitives/segmented_sort.h"

#include <inttypes.h>
#include <jitprim/top_k.h>

enum { MAX_LEVELS = 12, LOADS = 8, STATIC_SHARED_BYTES = 2048 };

/* Up to this many segments each get a large block, since they cannot fill the device anyway. */
#define FEW_SEGMENTS 512

/* Level 1 has no more nodes than this, unless its fan is as wide as can be. */
#define NODE_BUDGET (INT64_C(1) << 19)

/* The twin of Tree in the kernels. */
typedef struct tree {
    int64_t bound, fewest_nodes, direct;
    void *owners, *above[MAX_LEVELS];
    int32_t levels;
    uint8_t fan_bits[MAX_LEVELS];
} tree;

/* The twin of Search, and the sizes that go with it. */
typedef struct search {
    int64_t bound, groups, row_length;
    void *states, *minima, *listed;
    int32_t position_bits, blocks;
} search;

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    STATE_BYTES = 48,
    GROUP = 128,
    GROUPS_AT_ONCE = 4
};

typedef struct plan {
    jp_top_k_args *args;
    jpi_order order;
    jpi_segments segments;
    const jp_type *position, *rank;
    int64_t k;
    int pack, threads, thread_packs, capacity;
} plan;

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

static jp_status add_args(jpi_call *call, plan *p) {
    jp_top_k_args *args = p->args;
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    unsigned read = args->segments ? JPI_SEGMENTED : 0;
    JPI_TRY(jpi_input(call, "keys", &args->keys, args->n, read | JPI_WIDE));
    JPI_TRY(jpi_input(call, "values", &args->values, args->n,
                      read | (args->values_out.kind ? 0 : JPI_OPTIONAL)));
    JPI_TRY(jpi_add_order(call, &p->order));
    const jp_segments whole = {.count = 1, .length = args->n};
    JPI_TRY(jpi_add_segments(call, args->segments ? args->segments : &whole, &p->segments));
    return add_outputs(call, p);
}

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

/* Room for the candidates, each a position and a rank, and for half as many positions. */
static int shared_bytes(const plan *p) {
    int64_t position = (int64_t)p->position->size, alignment = (int64_t)p->rank->alignment;
    int64_t unpadded = jpi_max(position, alignment) + (int64_t)p->rank->size;
    alignment = jpi_max(alignment, 8);
    return p->capacity * (int)(jpi_divide_up(unpadded, alignment) * alignment + position / 2);
}

static int64_t usual_length(const plan *p) {
    return p->segments.form == JPI_FIXED ? p->segments.length
                                         : p->args->n / jpi_max(p->segments.count, 1);
}

/* The block that finds a segment's first k. Says whether it has room for that many. */
static bool choose_block(const jpi_call *call, plan *p) {
    bool are_few = p->segments.count <= FEW_SEGMENTS;
    uint64_t key_bytes = p->order.type->size;
    p->pack = jpi_tune(call, "top_k.pack",
                       key_bytes <= 2   ? 8
                       : key_bytes <= 4 ? 4
                       : key_bytes <= 8 ? 2
                                        : 1);
    p->threads = are_few || p->k > 256 ? 512 : usual_length(p) > 2048 || p->k > 64 ? 128 : 32;
    p->threads = jpi_tune(call, "top_k.threads", p->threads);
    p->thread_packs = jpi_tune(call, "top_k.thread_packs",
                               p->threads == 32 ? 1
                               : p->pack == 8   ? 2
                                                : 4);

    p->capacity = p->threads * jpi_tune(call, "top_k.thread_candidates", 8);
    while (p->capacity < 4 * p->k)
        p->capacity *= 2;
    while (shared_bytes(p) + STATIC_SHARED_BYTES > (int)call->context->device->max_shared_bytes)
        p->capacity /= 2;
    return p->capacity >= 2 * p->k;
}

static int floor_log2(int64_t number) {
    return 63 - __builtin_clzll((uint64_t)number | 1);
}

/* A wide fan makes a level cheap to build, but the block then reads k times as many nodes. A top of
 * 4 k nodes gives a bound that few more than k keys are within. */
static void choose_fans(const jpi_call *call, const plan *p, tree *t) {
    int64_t widest = floor_log2(32 * (int64_t)p->pack);
    int64_t usual = jpi_max(floor_log2(jpi_tune(call, "top_k.reads", 16384) / p->k), 3);
    int64_t narrowest = jpi_min(floor_log2((p->args->n - 1) / NODE_BUDGET) + 1, widest);
    for (int64_t nodes = jpi_longest_segment(&p->segments, p->args->n);
         nodes > t->direct && t->levels < MAX_LEVELS; narrowest = 0) {
        int64_t bits = jpi_min(jpi_min(usual, widest), floor_log2(nodes / (4 * p->k)));
        bits = jpi_max(bits, jpi_max(narrowest, 2));
        nodes >>= bits;
        if (nodes < t->fewest_nodes)
            break;
        t->fan_bits[t->levels++] = (uint8_t)bits;
    }
}

/* There is room for any fans, so that the scratch never grows as n or k shrinks. */
static void lay_out(jpi_layout *layout, const plan *p, tree *t) {
    int64_t n = p->args->n, widest = 32 * (int64_t)p->pack;
    if (jpi_longest_segment(&p->segments, n) <= t->direct)
        return;
    int64_t nodes = jpi_max(jpi_min(n / 4, NODE_BUDGET), n / widest);
    for (int level = 0; level < MAX_LEVELS; level++, nodes /= 4)
        t->above[level] = jpi_lay_out(layout, nodes, p->rank->size);
    if (p->segments.form != JPI_FIXED)
        t->owners = jpi_lay_out(layout, n / (widest * LOADS), sizeof(int64_t));
}

static jp_status build_tree(jpi_call *call, const plan *p, tree *t) {
    int threads = jpi_tune(call, "top_k.minima_threads", 256);
    bool has_owners = t->levels && p->segments.form != JPI_FIXED;
    jpi_shape owners = {has_owners ? jpi_divide_up(p->segments.count, threads) : 0, threads};
    JPI_TRY(JPI_LAUNCH(call, "top_k_owners", owners, t));
    int64_t keys_under_node = 1, stretch = 32 * (int64_t)p->pack * LOADS;
    for (int level = 0; level < t->levels; keys_under_node <<= t->fan_bits[level++]) {
        int64_t stretches = jpi_divide_up(p->args->n / keys_under_node, stretch);
        jpi_shape shape = {jpi_divide_up(stretches, threads / 32), threads,
                           .early = has_owners || level > 0};
        JPI_TRY(JPI_LAUNCH(call, "top_k_minima", shape, t, &level, &keys_under_node));
    }
    return JP_OK;
}

static jp_status search_trees(jpi_call *call, plan *p) {
    JPI_TRY(jpi_input(call, "first_k", &JP_VALUE(JP_I64, &p->k), 1, 0));
    jpi_type(call, "Position", p->position);
    jpi_constant(call, "holds_keys", p->order.type->size <= JPI_MAX_HELD_KEY_BYTES);
    jpi_constant(call, "pack", p->pack);
    jpi_constant(call, "loads", LOADS);
    jpi_constant(call, "threads", p->threads); /* in one place, whichever kernel is first */

    tree t = {p->args->n, 2 * p->k, jpi_tune(call, "top_k.direct", 8192)};
    choose_fans(call, p, &t);
    jpi_layout size = {0}, layout = {0};
    lay_out(&size, p, &t);
    JPI_TRY(jpi_scratch(call, size.bytes, (void **)&layout.base));
    lay_out(&layout, p, &t);
    JPI_TRY(build_tree(call, p, &t));

    jpi_constant(call, "thread_packs", p->thread_packs);
    int ordered = !p->args->unordered;
    int64_t blocks = jpi_min(p->segments.count, jpi_tune(call, "top_k.blocks", 16384));
    jpi_shape shape = {blocks, p->threads, shared_bytes(p), .early = t.levels > 0};
    return JPI_LAUNCH(call, "top_k", shape, &t, &p->capacity, &ordered);
}

/* Writes the outputs from `listed`, or without that what a sort has left unwritten. */
static jp_status finish(jpi_call *call, const plan *p, const jpi_rows *listed, int position_bits) {
    enum { THREADS = 256 };
    const jp_top_k_args *args = p->args;
    JPI_TRY(jpi_input(call, "first_k", &JP_VALUE(JP_I64, &p->k), 1, 0));
    call->spec.aligned = false;
    jpi_type(call, "Number", listed ? listed->type : JP_U64);
    jpi_constant(call, "is_listed", listed != NULL);
    void *numbers = listed ? listed->numbers : NULL;
    int64_t row_length = listed ? listed->length : 0;
    int64_t places = jpi_max(args->indices.kind ? p->k : row_length, args->count.kind != 0);
    jpi_shape shape = {jpi_divide_up(p->segments.count * places, THREADS), THREADS,
                       .early = listed != NULL};
    return JPI_LAUNCH(call, "top_k_finish", shape, (void *)&args->n, &places, &numbers, &row_length,
                      &position_bits);
}

static bool can_narrow(const plan *p) {
    return p->segments.form == JPI_FIXED && p->order.is_radix && p->rank->size <= 8 &&
           p->segments.count > 0 && jpi_longest_segment(&p->segments, p->args->n) > 0;
}

/* Gives the scratch of the sort that follows. */
static void *lay_out_search(jpi_layout *layout, const jpi_call *call, const plan *p, search *s,
                            jpi_rows *listed) {
    s->states = jpi_lay_out(layout, listed->count, STATE_BYTES + DIGITS * p->position->size);
    s->minima = jpi_lay_out(layout, listed->count * s->groups, p->rank->size);
    s->listed = listed->numbers =
        jpi_lay_out(layout, listed->count * listed->length, listed->type->size);
    return p->args->unordered ? NULL : jpi_lay_out(layout, 1, jpi_row_sort_bytes(call, listed));
}

static jp_status launch_rounds(jpi_call *call, const plan *p, const jpi_rows *listed, search *s) {
    int threads = jpi_tune(call, "top_k.limit_threads", 512);
    int blocks = jpi_tune(call, "top_k.limit_blocks", 2);
    int64_t most_blocks = jpi_max(1, (int64_t)call->context->device->multiprocessors * blocks);
    s->blocks = (int32_t)jpi_min(jpi_divide_up(s->groups, threads / 32 * GROUPS_AT_ONCE),
                                 jpi_max(1, most_blocks / listed->count));
    JPI_TRY(jpi_input(call, "first_k", &JP_VALUE(JP_I64, &p->k), 1, 0));
    jpi_type(call, "Position", p->position);
    jpi_type(call, "Number", listed->type);
    call->spec.aligned = false; /* rows start anywhere, so keys are read one by one */
    jpi_constant(call, "resident_blocks", blocks);
    JPI_TRY(jpi_zero(call, s->states, (uint64_t)((char *)s->minima - (char *)s->states)));
    int rounds = (int)jpi_divide_up(p->order.width + s->position_bits, DIGIT_BITS);
    for (int round = 0; round <= rounds; round++) {
        jpi_shape shape = {s->blocks * listed->count, threads, .early = round > 0};
        JPI_TRY(JPI_LAUNCH(call, "top_k_limit", shape, s, &round));
    }
    return JP_OK;
}

static jp_status narrow_and_list(jpi_call *call, plan *p) {
    int64_t longest = jpi_longest_segment(&p->segments, p->args->n);
    jpi_rows listed = {p->rank->size + p->position->size <= 8 ? JP_U64 : JP_U128, NULL,
                       p->segments.count, jpi_min(p->k, longest)};
    search s = {p->args->n, jpi_divide_up(longest, GROUP), listed.length,
                .position_bits = floor_log2(longest - 1) + 1};
    jpi_layout size = {0}, layout = {0};
    lay_out_search(&size, call, p, &s, &listed);
    JPI_TRY(jpi_scratch(call, size.bytes, (void **)&layout.base));
    void *sort_scratch = lay_out_search(&layout, call, p, &s, &listed);

    JPI_TRY(launch_rounds(call, p, &listed, &s));
    if (!p->args->unordered)
        JPI_TRY(jpi_sort_rows(call, &listed, sort_scratch));
    jpi_rewind(call, JPI_EMPTY_MARK);
    JPI_TRY(add_args(call, &(plan){p->args, p->order}));
    return finish(call, p, &listed, s.position_bits);
}

static jp_status sort_and_cut(jpi_call *call, const plan *p) {
    const jp_top_k_args *args = p->args;
    jp_sort_args as_sort = {.keys = args->keys,
                            .keys_out = args->keys_out,
                            .values = args->values,
                            .values_out = args->values_out,
                            .indices = args->indices,
                            .n = args->n};
    jpi_mark mark = jpi_set_mark(call);
    if (p->k > 0)
        JPI_TRY(jpi_segmented_sort(call, &as_sort, &p->order, &p->segments, &p->k));
    jpi_rewind(call, mark);
    return finish(call, p, NULL, 0);
}

/* How many keys each lane holds if a warp takes a row, or 0 where that would be slower. */
static int choose_lane_keys(const jpi_call *call, const plan *p) {
    if (!p->args->segments || p->segments.form != JPI_FIXED || !p->order.is_radix ||
        p->rank->size > 4 || p->k > 32 || p->segments.length > 1024)
        return 0;
    int keys = p->segments.length <= 64 ? 2 : (int)jpi_divide_up(p->segments.length, 128) * 4;
    return p->k * (keys + 3) <= jpi_tune(call, "top_k.row_work", 192) ? keys : 0;
}

static jp_status take_from_rows(jpi_call *call, const plan *p, int lane_keys) {
    int threads = jpi_tune(call, "top_k.row_threads", 128);
    JPI_TRY(jpi_input(call, "first_k", &JP_VALUE(JP_I64, &p->k), 1, 0));
    jpi_constant(call, "lane_keys", lane_keys);
    call->spec.aligned = false;
    jpi_shape shape = {jpi_divide_up(p->segments.count, threads / 32), threads};
    return JPI_LAUNCH(call, "top_k_rows", shape, (void *)&p->args->n);
}

static jp_status find_first(jpi_call *call, plan *p, int64_t k) {
    p->k = k;
    if (k == 0 ||
        (p->segments.count > FEW_SEGMENTS && usual_length(p) <= jpi_tune(call, "top_k.tiny", 64)))
        return sort_and_cut(call, p);
    int lane_keys = choose_lane_keys(call, p);
    if (lane_keys)
        return take_from_rows(call, p, lane_keys);
    if (k <= jpi_tune(call, "top_k.most", can_narrow(p) ? 2048 : 1 << 16) && choose_block(call, p))
        return search_trees(call, p);
    return can_narrow(p) ? narrow_and_list(call, p) : sort_and_cut(call, p);
}

/* jp_prepare also covers each smaller k, and fewer segments of as many items. A k takes another way
 * than the one before only just past a power of two. */
static jp_status prepare(jpi_call *call, plan *p) {
    jpi_mark mark = jpi_set_mark(call);
    const int64_t counts[] = {p->segments.count, FEW_SEGMENTS + 1, FEW_SEGMENTS};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        p->segments.count = jpi_min(p->segments.count, counts[c]);
        for (int64_t k = 0; !k || p->k < p->args->k; k += jpi_max(1, k - 1)) {
            JPI_TRY(find_first(call, p, jpi_min(k, p->args->k)));
            jpi_rewind(call, mark);
        }
    }
    return JP_OK;
}

static jp_status top_k(jpi_call *call, jp_top_k_args *args) {
    plan p = {args, {args->keys.type, args->less, args->fields, args->bits, args->descending != 0}};
    JPI_TRY(add_args(call, &p));
    JPI_TRY(jpi_check_overlaps(call));
    choose_ranks(&p);

    return call->queue ? find_first(call, &p, args->k) : prepare(call, &p);
}

JPI_REHEARSED_PRIMITIVE(top_k, top_k);
