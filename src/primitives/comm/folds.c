/* Reduce, scan and histogram across ranks: each rank folds its part, and the folds are pooled. An
 * empty part has no fold, so no operator needs an identity. */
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

/* Each part is scanned from its carry: the initial value and the folds of the parts before it. */
jp_status jpi_scan_across(jpi_team *team, void *given) {
    jp_scan_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->segments, "segments"));
    JPI_TRY(jpi_refuse_with_comm(args->keys.kind, "keys"));
    JPI_TRY(jpi_settle_accumulator(team, &args->acc, args->op, &args->in, &args->out, &args->total,
                                   &args->init));
    JPI_MEET(team, args, JPI_SAME_TYPE(in), JPI_SAME_TYPE(out), JPI_SAME_TYPE(total),
             JPI_SAME_CODE(op), JPI_SAME_VALUE(init), jpi_type_term("acc", args->acc),
             JPI_SAME_FLAG(exclusive));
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

    jp_scan_args earlier = total_of(args, folds, share.before, carry);
    jp_scan_args whole = total_of(args, folds, share.count, args->total);
    jp_scan_args first = *args, later = *args;
    first.total = later.total = none;
    later.init = carry;
    bool is_first = args->out.kind && (!share.before || !team->queue); /* jp_prepare covers both */
    bool is_later = args->out.kind && (share.before || !team->queue);
    return JPI_FINISH(team, is_later ? &earlier : NULL, is_later ? &later : NULL,
                      is_first ? &first : NULL, args->total.kind ? &whole : NULL);
}

#define SAME_CHANNEL(channel)                                                                      \
    jpi_number_term("bins", (channel).bins), jpi_type_term("the type of out", (channel).out.type), \
        jpi_value_term(team, "lower", &(channel).lower),                                           \
        jpi_value_term(team, "upper", &(channel).upper),                                           \
        jpi_type_term("the type of edges", (channel).edges.type)

jp_status jpi_histogram_across(jpi_team *team, void *given) {
    jp_histogram_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->weights.kind, "weights"));
    jp_channel of[JP_MAX_CHANNELS] = {
        {args->out, args->bins, args->lower, args->upper, args->edges}};
    for (uint32_t c = 0; c < args->channel_count; c++)
        of[c] = args->channels[c];
    JPI_MEET(team, args, JPI_SAME_TYPE(in), JPI_SAME_NUMBER(channel_count), JPI_SAME_FLAG(closed),
             SAME_CHANNEL(of[0]), SAME_CHANNEL(of[1]), SAME_CHANNEL(of[2]), SAME_CHANNEL(of[3]));
    jpi_board board;
    JPI_TRY(jpi_new_board(team, &board, (const jp_type *[3]){JP_U64},
                          of[0].bins + of[1].bins + of[2].bins + of[3].bins));

    jp_transform_args copies[JP_MAX_CHANNELS];
    const void *calls[JP_MAX_CHANNELS] = {NULL};
    jp_view counters = board.columns[0];
    for (int c = 0; c < JP_MAX_CHANNELS; c++) {
        if (!of[c].bins)
            continue;
        JPI_TRY(jpi_check_holds(team, "out", &of[c].out, jpi_total(team)));
        copies[c] = *JP_ARGS(transform, .in = counters, .out = of[c].out, .n = of[c].bins);
        calls[c] = &copies[c];
        of[c].out = counters;
        counters = jpi_from(counters, of[c].bins);
    }
    if (args->channels)
        args->channels = of;
    else
        args->out = of[0].out;
    JPI_TRY(jpi_call_locally(team, args));
    JPI_TRY(jpi_pool(team, &board));
    return jpi_finish(team, calls, JP_MAX_CHANNELS);
}
