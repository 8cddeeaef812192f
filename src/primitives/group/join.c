/* jp_join; kernels_src/device/group/join/join.h says how it works. */
#include "primitives/common/look_back.h"
#include "primitives/group/key_hash.h"

#include <jitprim/device/group/join/join_build.h>
#include <jitprim/device/group/join/join_expand.h>
#include <jitprim/device/group/join/join_hash.h>
#include <jitprim/device/group/join/join_probe.h>
#include <jitprim/group.h>
#include <jitprim/scan.h>

JPI_KNOBS(join, {
    int threads;
    int slot_eighths; /* of the table, for each right key; at least 8 */
    int blocks;       /* that write results, for each multiprocessor */
});

typedef struct job {
    const jp_join_args *args;
    jpi_order order;
    jpi_ref right;
    join_knobs tuned;
    jpi_join_probe_kernel probe;
    jpi_join_expand_kernel expand;
} job;

static bool is_paired(const jp_join_args *args) {
    return args->how == JP_JOIN_INNER || args->how == JP_JOIN_LEFT;
}

static jp_status add_inputs(jpi_plan *plan, jp_join_args *args, job *join) {
    const unsigned count = JPI_OPTIONAL | JPI_INDEX;
    jpi_join_probe_kernel *k = &join->probe;
    JPI_TRY(jpi_count(plan, "n_left", &args->n_left));
    JPI_TRY(jpi_count(plan, "n_right", &args->n_right));
    JPI_TRY(jpi_input(plan, &k->n_left_device, "n_left_device", &args->n_left_device, 1, count));
    JPI_TRY(jpi_input(plan, &k->n_right_device, "n_right_device", &args->n_right_device, 1, count));
    JPI_TRY(jpi_input(plan, &k->left, "left", &args->left, args->n_left, 0));
    JPI_TRY(jpi_input(plan, &join->right, "right", &args->right, args->n_right, 0));
    if (!jpi_same_type(args->left.type, args->right.type))
        return jpi_fail(JP_ERROR_TYPE, "left has type %s, but right has type %s",
                        args->left.type->name, args->right.type->name);
    return JP_OK;
}

static jp_status add_outputs(jpi_plan *plan, const jp_join_args *args, jpi_join_expand_kernel *k) {
    JPI_TRY(jpi_check_count("capacity", args->capacity));
    int64_t room = args->n_left ? args->capacity : 0;
    JPI_TRY(jpi_index_output(plan, &k->left_indices, "left_indices", &args->left_indices, room,
                             args->n_left - 1, JPI_AT_MOST));
    JPI_TRY(jpi_index_output(plan, &k->right_indices, "right_indices", &args->right_indices, room,
                             args->n_right - 1, JPI_AT_MOST));
    JPI_TRY(jpi_index_output(plan, &k->count, "count", &args->count, 1, args->capacity, 0));
    JPI_TRY(jpi_index_output(plan, &k->total, "total", &args->total, 1, 0, 0));
    if (k->right_indices && !is_paired(args))
        return jpi_fail(JP_ERROR_INVALID, "right_indices is set, but a semi or anti join has none");
    if (!k->left_indices && !k->right_indices && !k->count && !k->total)
        return jpi_fail(JP_ERROR_MISSING,
                        "left_indices, right_indices, count and total are all missing");
    return JP_OK;
}

/* The size of a JoinEntry. */
static uint64_t entry_bytes(const job *join) {
    return 2 * (uint64_t)jpi_max((int64_t)jpi_bits_type(&join->order)->size,
                                 (int64_t)join->probe.Word->size);
}

/* For a thread to each right key. */
static jpi_shape right_shape(const job *join) {
    return (jpi_shape){jpi_divide_up(join->args->n_right, join->tuned.threads),
                       join->tuned.threads};
}

static jp_status sort_right(jpi_plan *plan, job *join) {
    const jp_join_args *args = join->args;
    jpi_right_side *right = &join->probe.right;
    const jp_type *type = join->order.is_radix ? jpi_bits_type(&join->order) : args->right.type;
    right->keys = jpi_scratch(plan, args->n_right, type->size);
    right->positions = jpi_scratch(plan, args->n_right, join->probe.Word->size);
    jp_sort_args sort =
        *JP_ARGS(sort, .keys = args->right, .keys_out = JP_ARRAY(type, right->keys),
                 .indices = JP_ARRAY(join->probe.Word, right->positions), .n = args->n_right,
                 .n_device = args->n_right_device, .less = args->less, .fields = args->fields);
    if (join->order.is_radix) {
        JPI_TRY(JPI_LAUNCH(plan, join_hash, right_shape(join),
                           .n_right_device = join->probe.n_right_device, .right = join->right,
                           .order = join->order.group, .bound = args->n_right,
                           .hashes = right->keys));
        sort.keys = sort.keys_out;
        sort.fields = NULL;
    }
    return jpi_nest_plan(plan, &sort);
}

static jp_status build(jpi_plan *plan, job *join) {
    int64_t n = join->args->n_right;
    jpi_right_side *right = &join->probe.right;
    *right = (jpi_right_side){n, .slot_eighths = join->tuned.slot_eighths};
    JPI_TRY(sort_right(plan, join));
    right->run_lengths = jpi_scratch(plan, n, join->probe.Word->size);
    if (join->order.is_radix) {
        int64_t slots = jpi_join_homes(n, right->slot_eighths) + JPI_JOIN_MAX_PROBES;
        right->table = jpi_scratch(plan, slots, entry_bytes(join));
        JPI_TRY(jpi_add_zeroing(plan, right->table, (uint64_t)slots * entry_bytes(join)));
    }
    return JPI_LAUNCH(plan, join_build, right_shape(join),
                      .n_right_device = join->probe.n_right_device, .order = join->order.group,
                      .Word = join->probe.Word, .right = *right);
}

static jp_status probe(jpi_plan *plan, job *join) {
    const jp_join_args *args = join->args;
    jpi_join_probe_kernel *k = &join->probe;
    int64_t tiles = jpi_divide_up(args->n_left, JPI_JOIN_TILE_ITEMS);
    k->matches =
        (jpi_matches){args->n_left, .tiles = tiles, .is_paired = is_paired(args),
                      .keeps_matched = args->how != JP_JOIN_ANTI,
                      .keeps_unmatched = args->how == JP_JOIN_LEFT || args->how == JP_JOIN_ANTI};
    if (join->expand.left_indices || join->expand.right_indices)
        k->matches.of_key = jpi_scratch(plan, args->n_left, k->Word->size);
    int64_t *results = k->matches.of_tile = jpi_scratch(plan, tiles + 1, sizeof(int64_t));
    jpi_shape shape = {jpi_divide_up(tiles, join->tuned.threads / 32), join->tuned.threads};
    JPI_TRY(JPI_LAUNCH_WITH(plan, join_probe, shape, k));
    return jpi_nest_plan(plan, JP_ARGS(scan, .in = JP_ARRAY(JP_I64, results),
                                       .out = JP_ARRAY(JP_I64, results), .n = tiles, .op = JP_SUM,
                                       .total = JP_ARRAY(JP_I64, results + tiles), .exclusive = 1));
}

static jp_status expand(jpi_plan *plan, job *join) {
    jpi_join_expand_kernel *k = &join->expand;
    k->n_left_device = join->probe.n_left_device;
    k->Word = join->probe.Word;
    k->right = join->probe.right;
    k->matches = join->probe.matches;
    k->capacity = join->args->capacity;
    int64_t warps = k->matches.of_key ? k->matches.tiles + k->capacity / JPI_JOIN_TILE_ITEMS : 1;
    jpi_shape shape = {jpi_min(jpi_divide_up(warps, join->tuned.threads / 32),
                               jpi_multiprocessors(plan) * join->tuned.blocks),
                       join->tuned.threads};
    return JPI_LAUNCH_WITH(plan, join_expand, shape, k);
}

static jp_status join(jpi_plan *plan, jp_join_args *args) {
    if (args->how > JP_JOIN_ANTI)
        return jpi_fail(JP_ERROR_TOO_NEW, "how is %u, which is none of the JP_JOIN_ values",
                        args->how);
    job join = {args, {args->left.type, args->less, args->fields}};
    JPI_TRY(add_inputs(plan, args, &join));
    JPI_TRY(add_outputs(plan, args, &join.expand));
    JPI_TRY(jpi_add_order(plan, &join.order));
    JPI_TRY(jpi_check_overlaps(plan));
    join.tuned = tune_join(plan, (jpi_workload){(int64_t)args->left.type->size, args->n_right});
    join.probe.order = join.order.group;
    join.probe.Word = jpi_count_type(args->n_right);
    JPI_TRY(build(plan, &join));
    JPI_TRY(probe(plan, &join));
    return expand(plan, &join);
}

JPI_PRIMITIVE(join, join);
