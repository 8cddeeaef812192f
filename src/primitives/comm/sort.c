/* A sort across ranks: each sorts its part, cuts it at exact splitters, sends each piece to its rank,
 * and sorts what comes in. That stands in the order of its senders, so the whole is stable. */
#include "primitives/comm/splitters.h"
#include "primitives/comm/terms.h"

jp_status jpi_sort_across(jpi_team *team, void *given) {
    jp_sort_args *args = given;
    JPI_TRY(jpi_refuse_with_comm(args->segments, "segments"));
    JPI_MEET(team, args, JPI_SAME_TYPE(keys), JPI_SAME_TYPE(values), JPI_SAME_TYPE(indices),
             JPI_SAME_CODE(less), jpi_order_term(args->fields, args->bits),
             JPI_SAME_FLAG(descending));
    JPI_TRY(jpi_check_holds(team, "indices", &args->indices, jpi_total(team) - 1));
    const jp_type *position = args->indices.kind ? JP_I64 : NULL;
    jp_sort_args own = *args, last = *args;
    jp_view positions;
    JPI_TRY(jpi_new_array(team, &own.keys_out, args->keys.type, args->n));
    JPI_TRY(jpi_new_array(team, &own.values_out, args->values.type, args->n));
    JPI_TRY(jpi_new_array(team, &positions, position, args->n));
    own.indices = JPI_OFFSET_INTO(positions, &team->starts[team->comm.rank]);
    last.indices = positions; /* which are free again once they have been sent */
    JPI_TRY(jpi_call_locally(team, &own));

    jpi_routes routes;
    JPI_TRY(jpi_find_routes(team, &(jpi_split){own.keys_out, team->starts, *args}, &routes));
    last.keys = own.keys_out;
    last.values = own.values_out;
    JPI_TRY(jpi_move(team, routes, &last.keys));
    JPI_TRY(jpi_move(team, routes, &last.values));
    JPI_TRY(jpi_move(team, routes, &positions));
    return JPI_FINISH(team, &last, JPI_LOOK_UP(positions, last.indices, args->indices, args->n));
}
