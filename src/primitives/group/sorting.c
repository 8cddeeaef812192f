/* jp_group_by for any keys and any number of groups: select, sort, find the heads, fold by segment. */
#include "primitives/group/group_by.h"

#include <jitprim/device/group/by_key/count_groups.h>
#include <jitprim/device/group/by_key/mark_heads.h>
#include <jitprim/device/group/by_key/write_heads.h>
#include <jitprim/reduce.h>
#include <jitprim/select.h>

enum { THREADS = 256, BLOCKS_EACH = JPI_HEADS_RESIDENT_BLOCKS };

typedef struct job {
    const jpi_grouping *call;
    jp_view offered; /* the count of the items that come to this method, and of those it keeps */
    jp_view kept;
    jp_view keys, values; /* in scratch, where they are sorted */
    jpi_write_heads_kernel write;
} job;

static jp_view scratch_like(jpi_plan *plan, const jp_view *view, int64_t n) {
    return view->kind ? JP_ARRAY(view->type, jpi_scratch(plan, n, view->type->size)) : *view;
}

static jp_view optional_words(const job *group, const void *words) {
    return group->call->groups ? JP_ARRAY(group->call->word, words) : (jp_view){0};
}

static jp_status select_kept(jpi_plan *plan, job *group) {
    const jp_group_by_args *args = group->call->args;
    const jp_type *word = group->call->word;
    group->kept = JP_ARRAY(word, jpi_scratch(plan, 1, word->size));
    if (group->call->groups)
        group->write.kept = jpi_scratch(plan, args->n, word->size);
    JPI_TRY(jpi_nest_plan(plan, JP_ARGS(select, .in = args->keys, .out = group->keys, .n = args->n,
                                        .n_device = group->offered, .keep = args->keep,
                                        .indices = optional_words(group, group->write.kept),
                                        .count = group->kept)));
    if (!args->values.kind)
        return JP_OK;
    return jpi_nest_plan(plan, JP_ARGS(select, .in = args->values, .out = group->values,
                                       .n = args->n, .n_device = group->offered,
                                       .flags = args->keys, .keep = args->keep));
}

static jp_status sort(jpi_plan *plan, job *group) {
    const jp_group_by_args *args = group->call->args;
    if (group->call->groups)
        group->write.origins = jpi_scratch(plan, args->n, group->call->word->size);
    return jpi_nest_plan(plan, JP_ARGS(sort, .keys = args->keep ? group->keys : args->keys,
                                       .keys_out = group->keys,
                                       .values = args->keep ? group->values : args->values,
                                       .values_out = group->values,
                                       .indices = optional_words(group, group->write.origins),
                                       .n = args->n, .n_device = group->kept, .less = args->less,
                                       .fields = args->fields, .descending = args->descending));
}

static jp_status find_heads(jpi_plan *plan, job *group) {
    const jpi_grouping *call = group->call;
    jpi_write_heads_kernel *k = &group->write;
    int64_t n = call->args->n, steps = jpi_divide_up(n, JPI_HEADS_STEP_KEYS);
    jpi_shape shape = {jpi_min(steps / (THREADS / 32) + 1, BLOCKS_EACH * jpi_multiprocessors(plan)),
                       THREADS};
    JPI_TRY(jpi_input(plan, &k->n_device, "n_device", &group->kept, 1, JPI_OPTIONAL));
    k->heads = (jpi_heads){n, (void *)group->keys.data};
    k->heads.marks = jpi_scratch(plan, steps, JPI_HEADS_STEP_KEYS / 8);
    k->heads.of_warp = jpi_scratch(plan, shape.blocks * THREADS / 32, call->word->size);
    k->starts = jpi_scratch(plan, n + 1, call->word->size);
    k->count = jpi_scratch(plan, 1, call->word->size);
    JPI_TRY(JPI_LAUNCH(plan, mark_heads, shape, .n_device = k->n_device, .order = call->order.group,
                       .Word = call->word, .heads = k->heads));
    return JPI_LAUNCH_WITH(plan, write_heads, shape, k);
}

static jp_status fold_groups(jpi_plan *plan, const job *group) {
    const jp_group_by_args *args = group->call->args;
    const jp_type *word = group->call->word;
    const jp_segments groups = {.count = args->n,
                                .count_device = JP_ARRAY(word, group->write.count),
                                .offsets = JP_ARRAY(word, group->write.starts)};
    return jpi_nest_plan(plan,
                         JP_ARGS(reduce, .in = group->values, .out = args->values_out, .n = args->n,
                                 .n_device = group->kept, .segments = &groups, .op = args->op,
                                 .init = args->init, .acc = group->call->acc));
}

static jp_status count_groups(jpi_plan *plan, const job *group, jpi_hash_outcome *hashed) {
    const jpi_grouping *call = group->call;
    jpi_count_groups_kernel k = {.counts = call->counts,
                                 .count = call->count,
                                 .Word = call->word,
                                 .bound = call->args->n,
                                 .starts = group->write.starts,
                                 .sorted_groups = group->write.count,
                                 .hashed_groups = hashed ? &hashed->groups : NULL};
    if (call->keep && call->groups) {
        JPI_TRY(jpi_input(plan, &k.n_device, "n_device", &group->offered, 1, JPI_OPTIONAL));
        k.keys = call->keys;
        k.keep = call->keep;
        k.groups = call->groups;
    }
    int64_t items = k.counts || k.groups ? jpi_max(k.bound, 1) : k.count != NULL;
    jpi_shape shape = {
        jpi_min(jpi_divide_up(items, THREADS), BLOCKS_EACH * jpi_multiprocessors(plan)), THREADS};
    return JPI_LAUNCH_WITH(plan, count_groups, shape, &k);
}

jp_status jpi_group_by_sorting(jpi_plan *plan, const jpi_grouping *call, jpi_hash_outcome *hashed) {
    const jp_group_by_args *args = call->args;
    job group = {call, .write = {.keys_out = call->keys_out,
                                 .groups = call->groups,
                                 .Key = args->keys.type,
                                 .Word = call->word}};
    group.offered = group.kept =
        hashed ? JP_ARRAY(JP_I64, &hashed->attempts[JPI_MANY_GROUPS].left_over) : args->n_device;
    group.keys = scratch_like(plan, &args->keys, args->n);
    group.values = scratch_like(plan, &args->values, args->n);
    if (args->keep)
        JPI_TRY(select_kept(plan, &group));
    JPI_TRY(sort(plan, &group));
    JPI_TRY(find_heads(plan, &group));
    if (call->acc)
        JPI_TRY(fold_groups(plan, &group));
    return count_groups(plan, &group, hashed);
}
