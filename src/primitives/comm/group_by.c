/* A group-by across ranks: each rank groups its part, the groups go to ranks as in a sort, and each
 * rank groups what comes in. That stands in the order of its senders, so folds keep their order. */
#include "primitives/comm/splitters.h"
#include "primitives/comm/terms.h"

/* Arrays with an item for each group; all but `keys` may be left zero. */
typedef struct groups {
    jp_view keys, folds, counts;
    int64_t count;
} groups;

/* The args that group these keys in the call's order, with no output yet. */
static jp_group_by_args grouping(const jp_group_by_args *args, jp_view keys, int64_t n) {
    return *JP_ARGS(group_by, .keys = keys, .n = n, .less = args->less, .fields = args->fields,
                    .descending = args->descending);
}

static jp_status count_groups(jpi_team *team, jp_group_by_args *args, int64_t *count) {
    *count = args->n;
    JPI_TRY(jpi_new_array(team, &args->count, JP_I64, 1));
    JPI_TRY(jpi_call_locally(team, args));
    return jpi_to_host(team, count, args->count.data, sizeof *count);
}

/* If the call wants group numbers, `picks` gets for each item its group among this rank's. */
static jp_status group_own_part(jpi_team *team, const jp_group_by_args *args, groups *own,
                                jp_view *picks) {
    JPI_TRY(jpi_new_array(team, &own->keys, args->keys.type, args->n));
    JPI_TRY(jpi_new_array(team, &own->folds, args->values.kind ? args->acc : NULL, args->n));
    JPI_TRY(jpi_new_array(team, &own->counts, args->counts.kind ? JP_I64 : NULL, args->n));
    JPI_TRY(jpi_new_array(team, picks, args->groups.kind ? JP_I64 : NULL, args->n));
    jp_group_by_args call = *args;
    call.keys_out = own->keys;
    call.values_out = own->folds;
    call.counts = own->counts;
    call.groups = *picks;
    call.init = (jp_view){.kind = JP_VIEW_NONE};
    call.unordered = 0;
    return count_groups(team, &call, &own->count);
}

/* Gives the number in the whole of each group that this rank sent, by asking where it went. */
static jp_status number_groups(jpi_team *team, const jp_group_by_args *args, const groups *arrived,
                               jpi_routes routes, jp_view *numbers) {
    jp_group_by_args call = grouping(args, arrived->keys, arrived->count);
    int64_t count, *starts;
    JPI_TRY(jpi_new_array(team, numbers, JP_I64, arrived->count));
    call.groups = *numbers;
    JPI_TRY(count_groups(team, &call, &count));
    JPI_TRY(jpi_share_counts(team, count, &starts));
    JPI_TRY(jpi_check_holds(team, "groups", &args->groups, starts[team->comm.ranks] - 1));
    const jp_code *in_whole = JP_CODE("x + first", JP_SCALAR("first", &starts[team->comm.rank]));
    JPI_TRY(jpi_call_locally(team, JP_ARGS(transform, .in = *numbers, .out = *numbers,
                                           .n = arrived->count, .op = in_whole)));
    return jpi_move(team, (jpi_routes){routes.received, routes.sent}, numbers);
}

static jp_status exchange_groups(jpi_team *team, const jp_group_by_args *args, groups *moved,
                                 jpi_routes *routes) {
    int64_t *starts;
    JPI_TRY(jpi_share_counts(team, moved->count, &starts));
    jpi_split split = {
        moved->keys, starts, .keeps_ties_together = true,
        .order = {.less = args->less, .fields = args->fields, .descending = args->descending}};
    JPI_TRY(jpi_find_routes(team, &split, routes));
    moved->count = routes->received[team->comm.ranks];
    JPI_TRY(jpi_move(team, *routes, &moved->keys));
    JPI_TRY(jpi_move(team, *routes, &moved->folds));
    return jpi_move(team, *routes, &moved->counts);
}

jp_status jpi_group_by_across(jpi_team *team, void *given) {
    jp_group_by_args *args = given;
    if (args->values.kind)
        JPI_TRY(jpi_settle_accumulator(team, &args->acc, args->op, &args->values, &args->values_out,
                                       NULL, &args->init));
    JPI_MEET(team, args, JPI_SAME_TYPE(keys), JPI_SAME_TYPE(values), JPI_SAME_TYPE(values_out),
             JPI_SAME_TYPE(counts), JPI_SAME_TYPE(groups), JPI_SAME_CODE(op), JPI_SAME_VALUE(init),
             jpi_type_term("acc", args->values.kind ? args->acc : NULL), JPI_SAME_CODE(less),
             jpi_order_term(args->fields, NULL), JPI_SAME_FLAG(descending));
    JPI_TRY(jpi_check_holds(team, "counts", &args->counts, jpi_total(team)));
    groups partial;
    jpi_routes routes;
    jp_view picks, numbers = {.kind = JP_VIEW_NONE};
    JPI_TRY(group_own_part(team, args, &partial, &picks));
    JPI_TRY(exchange_groups(team, args, &partial, &routes));
    if (args->groups.kind)
        JPI_TRY(number_groups(team, args, &partial, routes, &numbers));

    jp_group_by_args folds = grouping(args, partial.keys, partial.count), counts = folds;
    folds.keys_out = args->keys_out;
    folds.values = partial.folds;
    folds.values_out = args->values_out;
    folds.op = args->op;
    folds.init = args->init;
    folds.acc = args->acc;
    folds.count = args->count;
    counts.values = partial.counts;
    counts.values_out = args->counts;
    counts.op = JP_SUM;
    bool has_folds = args->keys_out.kind || args->values_out.kind || args->count.kind;
    return JPI_FINISH(team, has_folds ? &folds : NULL, args->counts.kind ? &counts : NULL,
                      JPI_LOOK_UP(numbers, picks, args->groups, args->n));
}
