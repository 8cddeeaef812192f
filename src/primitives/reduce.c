#include "primitives/engines.h"

#include <jitprim/reduce.h>

static jp_status reduce(jpi_call *call, jp_reduce_args *args) {
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_input(call, "in", &args->in, args->n, JPI_WIDE));
    JPI_TRY(jpi_output(call, "out", &args->out, 1, JPI_IN_PLACE));
    JPI_TRY(jpi_input(call, "init", &args->init, 1, JPI_OPTIONAL | JPI_IN_PLACE));
    JPI_TRY(jpi_accumulator(call, &args->in, "out", &args->out, &args->init, args->op, &args->acc));
    JPI_TRY(jpi_check_overlaps(call));
    return jpi_launch_fold(call, "reduce", args->n, args->acc->size, args->portable);
}

JPI_PRIMITIVE(reduce, reduce);
