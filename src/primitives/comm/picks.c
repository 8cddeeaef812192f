/* Extrema and top-k across ranks: each rank picks from its part, and then from all ranks' picks.
 * Those stand in the order of the ranks, so ties fall as they would in the whole. */
#include "primitives/comm/terms.h"

enum { KEYS, VALUES, POSITIONS }; /* the columns of the board */

/* A rank with items picks two: its least and then its greatest. */
jp_status jpi_extrema_across(jpi_team *team, void *given) {
    jp_extrema_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->segments, "segments"));
    JPI_MEET(team, args, JPI_SAME_TYPE(in), JPI_SAME_TYPE(min_index), JPI_SAME_TYPE(max_index),
             JPI_SAME_CODE(less), JPI_SAME_FLAG(last_max));
    JPI_TRY(jpi_check_holds(team, "min_index", &args->min_index, jpi_total(team) - 1));
    JPI_TRY(jpi_check_holds(team, "max_index", &args->max_index, jpi_total(team) - 1));
    const jp_type *position = args->min_index.kind || args->max_index.kind ? JP_I64 : NULL;
    jpi_share share = jpi_share_of(team, 1);
    jpi_board board;
    jp_view picked;
    JPI_TRY(jpi_new_board(team, &board, (const jp_type *[3]){args->in.type, NULL, position},
                          2 * share.count));
    JPI_TRY(jpi_new_array(team, &picked, position, 2));

    const int64_t *start = &team->starts[team->comm.rank];
    const jp_view keys = jpi_from(board.columns[KEYS], 2 * share.before),
                  positions = jpi_from(board.columns[POSITIONS], 2 * share.before);
    if (args->n > 0)
        JPI_TRY(jpi_call_locally(
            team, JP_ARGS(extrema, .in = args->in, .min = keys, .max = jpi_from(keys, 1),
                          .min_index = JPI_OFFSET_INTO(positions, start),
                          .max_index = JPI_OFFSET_INTO(jpi_from(positions, 1), start), .n = args->n,
                          .less = args->less, .last_max = args->last_max)));
    JPI_TRY(jpi_pool(team, &board));

    jp_extrema_args last = *args;
    last.in = board.columns[KEYS];
    last.n = 2 * share.count;
    last.min_index = picked;
    last.max_index = jpi_from(picked, 1);
    return JPI_FINISH(team, &last,
                      JPI_LOOK_UP(board.columns[POSITIONS], last.min_index, args->min_index, 1),
                      JPI_LOOK_UP(board.columns[POSITIONS], last.max_index, args->max_index, 1));
}

jp_status jpi_top_k_across(jpi_team *team, void *given) {
    jp_top_k_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->segments, "segments"));
    JPI_MEET(team, args, JPI_SAME_TYPE(keys), JPI_SAME_TYPE(values), JPI_SAME_TYPE(indices),
             JPI_SAME_NUMBER(k), JPI_SAME_CODE(less), jpi_order_term(args->fields, args->bits),
             JPI_SAME_FLAG(descending));
    JPI_TRY(jpi_check_holds(team, "indices", &args->indices, jpi_total(team) - 1));
    const jp_type *position = args->indices.kind ? JP_I64 : NULL;
    jpi_share share = jpi_share_of(team, args->k);
    jpi_board board;
    JPI_TRY(jpi_new_board(team, &board,
                          (const jp_type *[3]){args->keys.type, args->values.type, position},
                          share.count));

    args->unordered = 0; /* so that all ranks get the same */
    jp_top_k_args own = *args, last = *args;
    own.k = jpi_min(args->k, args->n);
    own.keys_out = jpi_from(board.columns[KEYS], share.before);
    own.values_out = jpi_from(board.columns[VALUES], share.before);
    own.indices = JPI_OFFSET_INTO(jpi_from(board.columns[POSITIONS], share.before),
                                  &team->starts[team->comm.rank]);
    own.count = (jp_view){.kind = JP_VIEW_NONE};
    if (own.k > 0)
        JPI_TRY(jpi_call_locally(team, &own));
    JPI_TRY(jpi_pool(team, &board));

    last.keys = board.columns[KEYS];
    last.values = board.columns[VALUES];
    last.n = share.count;
    JPI_TRY(jpi_new_array(team, &last.indices, position, args->k));
    return JPI_FINISH(team, &last,
                      JPI_LOOK_UP(board.columns[POSITIONS], last.indices, args->indices, args->k));
}
