/* jp_group_by by hashing; kernels_src/device/group/by_key/hashed.h says how. */
#include "primitives/group/by_index.h"
#include "primitives/group/group_by.h"
#include "primitives/group/key_hash.h"
#include "runtime/memory.h"

#include <jitprim/device/group/by_key/hash_keys.h>
#include <jitprim/device/group/by_key/list_ids.h>
#include <jitprim/device/group/by_key/number_items.h>
#include <jitprim/device/group/by_key/write_groups.h>
#include <jitprim/histogram.h>

enum { THREADS = 256 };

JPI_KNOBS(hashing, {
    int small;                      /* up to 2^small items are just sorted */
    int part_bits;                  /* log2 of the parts of the second attempt */
    int few_spare_bits, spare_bits; /* log2 of the slots for each id, in the two tables */
    int threads, rows, blocks;
});

/* log2 of how many parts an attempt has, and of the ids in each. */
typedef struct id_parts {
    int bits, size_bits;
} id_parts;

typedef struct job {
    const jpi_grouping *call;
    hashing_knobs tuned;
    const jp_type *bits;
    jpi_hashed hashed;
    id_parts parts[JPI_ATTEMPTS];
    uint64_t *tables[JPI_ATTEMPTS];
    int64_t all_ids;
    jpi_ref folds, counts; /* by id */
} job;

static hashing_knobs tune(const jpi_plan *plan, const jpi_grouping *call) {
    return tune_hashing(plan, (jpi_workload){call->order.key_bits / 8, call->args->n});
}

static int window_bits(const jpi_plan *plan, const jpi_grouping *call, int id_bits) {
    return jpi_window_bits(plan, call->acc ? call->acc : call->word, jpi_two_to(id_bits));
}

bool jpi_suits_hashing(const jpi_plan *plan, const jpi_grouping *call) {
    return call->order.is_radix && (!call->acc || call->acc->size <= JPI_MAX_BINNED_BYTES) &&
           call->args->n >
               jpi_two_to((int)jpi_max(tune(plan, call).small, window_bits(plan, call, 0)));
}

/* A part must lie within a window of the fold. Wider ones hold more groups, but their table pays only
 * for a long input. */
static void choose_parts(const jpi_plan *plan, job *hash) {
    enum { ITEMS_TO_AN_ID_BITS = 4 };
    int n_bits = jpi_ceil_log2(hash->call->args->n), size_bits = window_bits(plan, hash->call, 0);
    int part_bits = (int)jpi_min(hash->tuned.part_bits, n_bits - size_bits);
    hash->parts[JPI_FEW_GROUPS] = (id_parts){0, size_bits};
    while (part_bits + size_bits + ITEMS_TO_AN_ID_BITS < n_bits &&
           window_bits(plan, hash->call, part_bits + size_bits + 1) > size_bits)
        size_bits++;
    hash->parts[JPI_MANY_GROUPS] = (id_parts){part_bits, size_bits};
    hash->hashed.window_bits = size_bits;
    hash->all_ids = (1 + jpi_two_to(part_bits)) << size_bits;
}

static int64_t ids_of(const job *hash, int attempt) {
    return jpi_two_to(hash->parts[attempt].bits + hash->parts[attempt].size_bits);
}

static int slot_bits(const job *hash, int attempt) {
    int spare = attempt == JPI_FEW_GROUPS ? hash->tuned.few_spare_bits : hash->tuned.spare_bits;
    return jpi_floor_log2(ids_of(hash, attempt)) + spare;
}

/* Keys that tie, and yet differ, need the position of each group's first. */
static bool needs_firsts(const jpi_grouping *call) {
    return call->keys_out && (call->order.fields || jpi_class_of(call->order.type) == JPI_FLOAT);
}

/* All that starts as zeros is one piece of scratch, after the outcome. */
static jp_status take_zeros(jpi_plan *plan, job *hash) {
    int64_t entry_words = (int64_t)hash->bits->size / 4;
    int64_t few = jpi_round_up(sizeof(jpi_hash_outcome) / 8, 16);
    int64_t many = few + (entry_words << slot_bits(hash, JPI_FEW_GROUPS));
    int64_t firsts = many + (entry_words << slot_bits(hash, JPI_MANY_GROUPS));
    int64_t words = firsts + (needs_firsts(hash->call) ? hash->all_ids : 0);
    uint64_t *zeros = jpi_scratch(plan, words, sizeof *zeros);
    hash->hashed.outcome = (jpi_hash_outcome *)zeros;
    hash->tables[JPI_FEW_GROUPS] = zeros + few;
    hash->tables[JPI_MANY_GROUPS] = zeros + many;
    hash->hashed.firsts = needs_firsts(hash->call) ? zeros + firsts : NULL;
    return jpi_add_zeroing(plan, zeros, (uint64_t)words * sizeof *zeros);
}

static jp_status take_tables_by_id(jpi_plan *plan, job *hash) {
    const jpi_grouping *call = hash->call;
    hash->hashed.key_bits = jpi_scratch(plan, hash->all_ids, hash->bits->size);
    hash->hashed.order = jpi_scratch(plan, hash->all_ids, sizeof(uint32_t));
    if (call->acc || call->counts || call->groups)
        hash->hashed.ids = jpi_scratch(plan, call->args->n, sizeof(uint32_t));
    if (call->acc)
        JPI_TRY(jpi_scratch_array(plan, &hash->folds, call->acc, hash->all_ids, 0));
    return call->counts ? jpi_scratch_array(plan, &hash->counts, call->word, hash->all_ids, 0)
                        : JP_OK;
}

static jp_status give_ids(jpi_plan *plan, const job *hash, int attempt) {
    const jpi_grouping *call = hash->call;
    const hashing_knobs *tuned = &hash->tuned;
    int64_t n = call->args->n, rows = call->order.type->size <= 16 ? tuned->rows : 1;
    jpi_shape shape = {
        jpi_min(jpi_divide_up(n, tuned->threads * rows), jpi_multiprocessors(plan) * tuned->blocks),
        tuned->threads};
    return JPI_LAUNCH(plan, hash_keys, shape, .n_device = call->n_device, .keys = call->keys,
                      .keep = call->keep, .order = call->order.group, .rows = rows,
                      .resident_blocks = tuned->blocks, .bound = n, .hashed = hash->hashed,
                      .table = hash->tables[attempt], .attempt = attempt,
                      .slot_bits = slot_bits(hash, attempt), .part_bits = hash->parts[attempt].bits,
                      .size_bits = hash->parts[attempt].size_bits);
}

/* The attempt's own stretch of a table by id. */
static jp_view stretch_of(const job *hash, jpi_ref by_id, int attempt) {
    const jp_type *type = jpi_type_of(by_id);
    return JP_ARRAY(type,
                    (const char *)by_id->data + (attempt * type->size << hash->hashed.window_bits));
}

static jp_status fold_by_id(jpi_plan *plan, const job *hash, int attempt) {
    const jp_group_by_args *args = hash->call->args;
    const jpi_attempt *state = &hash->hashed.outcome->attempts[attempt];
    bool are_few = attempt == JPI_FEW_GROUPS;
    jp_view ids = JP_ARRAY(are_few ? JP_U16 : JP_U32, hash->hashed.ids);
    jp_view items = JP_ARRAY(JP_I64, &state->items), used = JP_ARRAY(JP_U32, &state->parts[0].size);
    if (hash->folds)
        JPI_TRY(jpi_nest_plan(
            plan, JP_ARGS(reduce_by_index, .indices = ids, .values = args->values,
                          .out = stretch_of(hash, hash->folds, attempt), .n = args->n,
                          .n_device = items, .bins = ids_of(hash, attempt),
                          .bins_device = are_few ? used : (jp_view){0}, .op = args->op,
                          .init = args->init, .acc = hash->call->acc, .drop_outside = 1)));
    if (!hash->counts)
        return JP_OK;
    return jpi_nest_plan(plan, JP_ARGS(histogram, .in = ids,
                                       .out = stretch_of(hash, hash->counts, attempt), .n = args->n,
                                       .n_device = items, .bins = ids_of(hash, attempt)));
}

static jp_status order_ids(jpi_plan *plan, const job *hash) {
    int64_t most = ids_of(hash, JPI_MANY_GROUPS);
    void *bits = jpi_scratch(plan, most, hash->bits->size);
    jpi_shape shape = {1 << hash->parts[JPI_MANY_GROUPS].bits, THREADS};
    JPI_TRY(JPI_LAUNCH(plan, list_ids, shape, .Bits = hash->bits, .hashed = hash->hashed,
                       .listed_bits = bits));
    if (hash->call->args->unordered)
        return JP_OK;
    jp_view ids = JP_ARRAY(JP_U32, hash->hashed.order);
    return jpi_nest_plan(
        plan, JP_ARGS(sort, .keys = JP_ARRAY(hash->bits, bits), .values = ids, .values_out = ids,
                      .n = most, .n_device = JP_ARRAY(JP_I64, &hash->hashed.outcome->unsorted)));
}

static jp_status write_outputs(jpi_plan *plan, const job *hash) {
    const jpi_grouping *call = hash->call;
    uint32_t *groups_by_id = jpi_scratch(plan, hash->all_ids, sizeof(uint32_t));
    jpi_shape shape = {jpi_divide_up(ids_of(hash, JPI_MANY_GROUPS), THREADS), THREADS};
    JPI_TRY(JPI_LAUNCH(plan, write_groups, shape, .keys = call->keys, .keys_out = call->keys_out,
                       .values_out = call->values_out, .counts = call->counts,
                       .folds_by_id = hash->folds, .counts_by_id = hash->counts,
                       .order = call->order.group, .hashed = hash->hashed,
                       .groups_by_id = groups_by_id));
    if (!call->groups)
        return JP_OK;
    shape.blocks = jpi_min(jpi_divide_up(call->args->n, THREADS), 8 * jpi_multiprocessors(plan));
    return JPI_LAUNCH(plan, number_items, shape, .groups = call->groups, .hashed = hash->hashed,
                      .groups_by_id = groups_by_id);
}

jp_status jpi_group_by_hashing(jpi_plan *plan, const jpi_grouping *call,
                               jpi_hash_outcome **outcome) {
    job hash = {call, tune(plan, call), jpi_bits_type(&call->order)};
    choose_parts(plan, &hash);
    /* Only the outcome, which comes first, is needed afterwards. The sort takes the room of the rest. */
    uint64_t lasting_scratch =
        plan->call.scratch_taken + (uint64_t)jpi_round_up(sizeof **outcome, JPI_MEMORY_ALIGNMENT);
    JPI_TRY(take_zeros(plan, &hash));
    *outcome = hash.hashed.outcome;
    JPI_TRY(take_tables_by_id(plan, &hash));
    for (int attempt = 0; attempt < JPI_ATTEMPTS; attempt++) {
        JPI_TRY(give_ids(plan, &hash, attempt));
        JPI_TRY(fold_by_id(plan, &hash, attempt));
    }
    JPI_TRY(order_ids(plan, &hash));
    JPI_TRY(write_outputs(plan, &hash));
    plan->call.scratch_taken = lasting_scratch;
    return JP_OK;
}
