/* jp_group_by. Only the device learns how many groups there are, so the plan has every method in
 * turn: hashing for few groups, hashing for many (hashing.c), and a sort (sorting.c). Each gets a count
 * of 0 from the device unless those before it have failed. */
#include "primitives/group/group_by.h"

#include "primitives/common/accumulator.h"
#include "primitives/common/look_back.h"

static jp_status add_keys(jpi_plan *plan, jp_group_by_args *args, jpi_grouping *call) {
    JPI_TRY(jpi_item_count(plan, &call->n_device, &args->n, &args->n_device));
    int64_t n = args->n;
    call->word = jpi_count_type(n);
    JPI_TRY(jpi_input(plan, &call->keys, "keys", &args->keys, n, 0));
    JPI_TRY(jpi_output(plan, &call->keys_out, "keys_out", &args->keys_out, n,
                       JPI_OPTIONAL | JPI_AT_MOST));
    JPI_TRY(jpi_check_copy(call->keys, call->keys_out));
    JPI_TRY(jpi_predicate(plan, &call->keep, "keep", args->keep, args->keys.type, n, 0));
    return jpi_add_order(plan, &call->order);
}

static jp_status add_values(jpi_plan *plan, const jp_group_by_args *args, jpi_grouping *call) {
    bool folds =
        args->values.kind || args->values_out.kind || args->op || args->init.kind || args->acc;
    unsigned needed = folds ? 0 : JPI_OPTIONAL;
    jpi_fold_views views = {0};
    jpi_ref op;
    JPI_TRY(jpi_input(plan, &views.in, "values", &args->values, args->n, needed));
    JPI_TRY(jpi_output(plan, &views.out, "values_out", &args->values_out, args->n,
                       needed | JPI_AT_MOST));
    JPI_TRY(jpi_input(plan, &views.init, "init", &args->init, 1, JPI_OPTIONAL));
    call->values_out = views.out;
    return folds ? jpi_accumulator(plan, views, args->acc, args->op, &call->acc, &op) : JP_OK;
}

static jp_status add_numbers(jpi_plan *plan, const jp_group_by_args *args, jpi_grouping *call) {
    int64_t n = args->n;
    JPI_TRY(jpi_index_output(plan, &call->counts, "counts", &args->counts, n, n, JPI_AT_MOST));
    JPI_TRY(jpi_index_output(plan, &call->groups, "groups", &args->groups, n, n - 1, 0));
    return jpi_index_output(plan, &call->count, "count", &args->count, 1, n, 0);
}

static jp_status group_by(jpi_plan *plan, jp_group_by_args *args) {
    jpi_grouping call = {
        args, {args->keys.type, args->less, args->fields, .descending = args->descending != 0}};
    JPI_TRY(add_keys(plan, args, &call));
    JPI_TRY(add_values(plan, args, &call));
    JPI_TRY(add_numbers(plan, args, &call));
    if (!call.keys_out && !call.values_out && !call.counts && !call.groups && !call.count)
        return jpi_fail(JP_ERROR_MISSING,
                        "keys_out, values_out, counts, groups and count are all missing");
    JPI_TRY(jpi_check_overlaps(plan));
    jpi_hash_outcome *hashed = NULL;
    if (jpi_suits_hashing(plan, &call))
        JPI_TRY(jpi_group_by_hashing(plan, &call, &hashed));
    return jpi_group_by_sorting(plan, &call, hashed);
}

JPI_PRIMITIVE(group_by, group_by);
