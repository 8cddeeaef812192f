#include "primitives/engines.h"

#include <jitprim/transform.h>

static jp_status transform(jpi_call *call, jp_transform_args *args) {
    const unsigned flags = JPI_WIDE | JPI_IN_PLACE;
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_input(call, "in", &args->in, args->n, flags));
    JPI_TRY(jpi_output(call, "out", &args->out, args->n, flags));
    JPI_TRY(jpi_map(call, "op", args->op, args->in.type, args->out.type, args->n, flags));
    if (!args->op)
        JPI_TRY(jpi_check_conversion("in", args->in.type, "out", args->out.type));
    JPI_TRY(
        jpi_predicate(call, "where", args->where, args->in.type, args->n, flags | JPI_OPTIONAL));
    JPI_TRY(jpi_check_overlaps(call));
    return JPI_LAUNCH(call, "transform", jpi_elementwise_shape(call, args->n, 0), &args->n);
}

JPI_PRIMITIVE(transform, transform);
