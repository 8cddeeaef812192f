/* Reduce and scan across ranks: each rank folds its part, and the folds are pooled. An empty part has
 * no fold, so no operator needs an identity. */
#include "primitives/comm/terms.h"

jp_status jpi_reduce_across(jpi_team *team, void *given) {
    jp_reduce_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->segments, "segments"));
    JPI_TRY(jpi_settle_accumulator(team, &args->acc, args->op, &args->in, &args->out, NULL,
                                   &args->init));
    JPI_MEET(team, args, JPI_SAME_TYPE(in), JPI_SAME_TYPE(out), JPI_SAME_CODE(op),
             JPI_SAME_VALUE(init), jpi_type_term("acc", args->acc), JPI_SAME_FLAG(portable));
    jpi_share share = jpi_share_of(team, 1);
    jpi_board board;
    JPI_TRY(jpi_new_board(team, &board, (const jp_type *[3]){args->acc}, share.count));
    if (args->n > 0)
        JPI_TRY(jpi_call_locally(team, JP_ARGS(reduce, .in = args->in,
                                               .out = jpi_from(board.columns[0], share.before),
                                               .n = args->n, .op = args->op, .acc = args->acc,
                                               .portable = args->portable)));
    JPI_TRY(jpi_pool(team, &board));
    args->in = board.columns[0];
    args->n = share.count;
    return JPI_FINISH(team, args);
}

/* The args that fold `n` items as the scan does, with its initial value. */
static jp_scan_args total_of(const jp_scan_args *scan, jp_view in, int64_t n, jp_view total) {
    jp_scan_args args = *scan;
    args.in = in;
    args.n = n;
    args.out = (jp_view){.kind = JP_VIEW_NONE};
    args.total = total;
    args.exclusive = 0;
    return args;
}

/* Each part is scanned from its carry: the initial value and the folds of the parts scanned before it. */
jp_status jpi_scan_across(jpi_team *team, void *given) {
    jp_scan_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->segments, "segments"));
    JPI_TRY(jpi_refuse_with_comm(args->keys.kind, "keys"));
    JPI_TRY(jpi_settle_accumulator(team, &args->acc, args->op, &args->in, &args->out, &args->total,
                                   &args->init));
    JPI_MEET(team, args, JPI_SAME_TYPE(in), JPI_SAME_TYPE(out), JPI_SAME_TYPE(total),
             JPI_SAME_CODE(op), JPI_SAME_VALUE(init), jpi_type_term("acc", args->acc),
             JPI_SAME_FLAG(exclusive), JPI_SAME_FLAG(reverse));
    jpi_share share = jpi_share_of(team, 1);
    jpi_board board;
    jp_view carry;
    JPI_TRY(jpi_new_board(team, &board, (const jp_type *[3]){args->acc}, share.count));
    JPI_TRY(jpi_new_array(team, &carry, args->acc, 1));
    const jp_view folds = board.columns[0], none = {.kind = JP_VIEW_NONE};
    jp_scan_args own = total_of(args, args->in, args->n, jpi_from(folds, share.before));
    own.init = none;
    if (args->n > 0)
        JPI_TRY(jpi_call_locally(team, &own));
    JPI_TRY(jpi_pool(team, &board));

    int64_t skipped = args->reverse ? share.before + (args->n > 0) : 0;
    int64_t carried = args->reverse ? share.count - skipped : share.before;
    jp_scan_args earlier = total_of(args, jpi_from(folds, skipped), carried, carry);
    jp_scan_args whole = total_of(args, folds, share.count, args->total);
    jp_scan_args first = *args, later = *args;
    first.total = later.total = none;
    later.init = carry;
    bool is_first = args->out.kind && (!carried || !team->queue); /* jp_prepare covers both */
    bool is_later = args->out.kind && (carried || !team->queue);
    return JPI_FINISH(team, is_later ? &earlier : NULL, is_later ? &later : NULL,
                      is_first ? &first : NULL, args->total.kind ? &whole : NULL);
}
