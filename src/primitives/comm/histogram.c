/* A histogram across ranks. Counts are added up by the all-reduce itself. Sums of weights may be
 * floats, whose order it would not keep, so each rank adds up a stretch of all ranks' bins. */
#include "primitives/comm/terms.h"

typedef struct channels {
    jp_channel of[JP_MAX_CHANNELS]; /* with no bins if it is skipped */
    jp_view sums[JP_MAX_CHANNELS];  /* arrays that stand in for their outputs */
} channels;

static jp_status fill_sums(jpi_team *team, jp_histogram_args args, channels all) {
    for (int c = 0; c < JP_MAX_CHANNELS; c++)
        all.of[c].out = all.sums[c];
    if (args.channels)
        args.channels = all.of;
    else
        args.out = all.sums[0];
    return jpi_call_locally(team, &args);
}

static jp_status count_samples(jpi_team *team, const jp_histogram_args *args, channels *all) {
    const jp_channel *of = all->of;
    jpi_board board;
    JPI_TRY(jpi_new_board(team, &board, (const jp_type *[3]){JP_U64},
                          of[0].bins + of[1].bins + of[2].bins + of[3].bins));
    for (int64_t c = 0, first = 0; c < JP_MAX_CHANNELS; first += of[c++].bins) {
        JPI_TRY(jpi_check_holds(team, "out", &of[c].out, jpi_total(team)));
        if (of[c].bins)
            all->sums[c] = jpi_from(board.columns[0], first);
    }
    JPI_TRY(fill_sums(team, *args, *all));
    return jpi_pool(team, &board);
}

/* Replaces this rank's sums by those over all ranks: a reduce-scatter, and then an all-gather. */
static jp_status add_up(jpi_team *team, jp_view *sums, int64_t bins) {
    int64_t ranks = team->comm.ranks, each = jpi_divide_up(bins, ranks);
    int64_t first = jpi_min(team->comm.rank * each, bins);
    int64_t own = team->queue ? jpi_min(each, bins - first) : each;
    jpi_routes routes;
    jpi_board board;
    JPI_TRY(jpi_new_routes(team, &routes));
    for (int64_t r = 1; r <= ranks; r++) {
        routes.sent[r] = jpi_min(r * each, bins);
        routes.received[r] = r * own;
    }
    JPI_TRY(jpi_move(team, routes, sums));
    JPI_TRY(jpi_new_board(team, &board, (const jp_type *[3]){sums->type}, bins));
    const jp_code *by_bin =
        JP_CODE("sums[i % ranks * own + i / ranks]", JP_TABLE("sums", sums->type, sums->data),
                JP_SCALAR("ranks", &ranks), JP_SCALAR("own", &own));
    if (own > 0)
        JPI_TRY(jpi_call_locally(
            team, JP_ARGS(reduce, .in = JP_COMPUTED(sums->type, by_bin),
                          .out = jpi_from(board.columns[0], first), .n = ranks * own,
                          .segments = JP_SEGMENTS(.count = own, .length = ranks), .op = JP_SUM)));
    *sums = board.columns[0];
    return jpi_pool(team, &board);
}

static jp_status sum_weights(jpi_team *team, const jp_histogram_args *args, channels *all) {
    for (int c = 0; c < JP_MAX_CHANNELS; c++) {
        const jp_type *acc = NULL;
        if (all->of[c].bins)
            JPI_TRY(jpi_settle_accumulator(team, &acc, JP_SUM, &args->weights, &all->of[c].out,
                                           NULL, NULL));
        JPI_TRY(jpi_new_array(team, &all->sums[c], acc, all->of[c].bins));
    }
    JPI_TRY(fill_sums(team, *args, *all));
    for (int c = 0; c < JP_MAX_CHANNELS; c++)
        if (all->of[c].bins)
            JPI_TRY(add_up(team, &all->sums[c], all->of[c].bins));
    return JP_OK;
}

#define SAME_CHANNEL(channel)                                                                      \
    jpi_number_term("bins", (channel).bins), jpi_type_term("the type of out", (channel).out.type), \
        jpi_value_term(team, "lower", &(channel).lower),                                           \
        jpi_value_term(team, "upper", &(channel).upper),                                           \
        jpi_type_term("the type of edges", (channel).edges.type)

#define WRITE_CHANNEL(all, c)                                                                      \
    ((all).of[c].bins                                                                              \
         ? JP_ARGS(transform, .in = (all).sums[c], .out = (all).of[c].out, .n = (all).of[c].bins)  \
         : NULL)

jp_status jpi_histogram_across(jpi_team *team, void *given) {
    jp_histogram_args *args = given;
    channels all = {{{args->out, args->bins, args->lower, args->upper, args->edges}}};
    for (uint32_t c = 0; c < args->channel_count; c++)
        all.of[c] = args->channels[c];
    JPI_MEET(team, args, JPI_SAME_TYPE(in), JPI_SAME_TYPE(weights), JPI_SAME_NUMBER(channel_count),
             JPI_SAME_FLAG(closed), SAME_CHANNEL(all.of[0]), SAME_CHANNEL(all.of[1]),
             SAME_CHANNEL(all.of[2]), SAME_CHANNEL(all.of[3]));
    JPI_TRY((args->weights.kind ? sum_weights : count_samples)(team, args, &all));
    return JPI_FINISH(team, WRITE_CHANNEL(all, 0), WRITE_CHANNEL(all, 1), WRITE_CHANNEL(all, 2),
                      WRITE_CHANNEL(all, 3));
}
