#include "primitives/common/segments.h"
#include "primitives/transform/elementwise.h"

#include <jitprim/device/common/sizes.h>
#include <jitprim/device/transform/adjacent_difference.h>
#include <jitprim/device/transform/segmented_difference.h>
#include <jitprim/transform.h>

/* The type in which the default operator subtracts. Integers are not rounded first for an output of
 * floats, and a signed type that is twice as wide holds any difference of theirs. */
static const jp_type *difference_type(const jp_type *in, const jp_type *out) {
    if (!(jpi_class_of(in) & JPI_INTEGER) || !(jpi_class_of(out) & (JPI_FLOAT | JPI_COMPLEX)))
        return jpi_common_type(in, out);
    return in->size <= 2 ? JP_I32 : in->size == 4 ? JP_I64 : JP_I128;
}

static jp_status add_operands(jpi_plan *plan, jp_adjacent_difference_args *args,
                              jpi_differences_group *d) {
    const unsigned flags = JPI_WIDE | JPI_IN_PLACE;
    JPI_TRY(jpi_item_count(plan, &d->n_device, &args->n, &args->n_device));
    JPI_TRY(jpi_input(plan, &d->in, "in", &args->in, args->n,
                      flags | (args->segments ? JPI_SEGMENTED : 0)));
    JPI_TRY(jpi_output(plan, &d->out, "out", &args->out, args->n, flags));
    const jp_type *in = args->in.type, *out = args->out.type;
    JPI_TRY(jpi_check_copy(d->in, d->out));
    d->Difference = args->op ? out : difference_type(in, out);
    return args->op ? jpi_binary(plan, &d->op, "op", args->op, in, in, out)
                    : jpi_comparator(plan, &d->op, "op", NULL, in, JPI_NUMBER);
}

/* In place, a neighbour could be overwritten by any block, so the input is copied first. */
static jp_status difference_by_segment(jpi_plan *plan, const jpi_differences_group *d,
                                       const jpi_segments *segments, int64_t n) {
    jpi_segmented_difference_kernel k = {*d, segments->group, .bound = n};
    JPI_TRY(jpi_map_segments("segments", segments, n, &k.map));
    jpi_shape shape = jpi_elementwise_shape(plan, n, &k.differences.packs);
    if (plan->call.in_place) {
        jpi_segmented_difference_kernel copy = k;
        copy.only_copies = true;
        copy.differences.op = NULL;
        JPI_TRY(jpi_scratch_array(plan, &k.differences.in, jpi_type_of(d->in), n, JPI_WIDE));
        copy.differences.out = k.differences.in;
        JPI_TRY(JPI_LAUNCH_WITH(plan, segmented_difference, shape, &copy));
    }
    return JPI_LAUNCH_WITH(plan, segmented_difference, shape, &k);
}

static jp_status adjacent_difference(jpi_plan *plan, jp_adjacent_difference_args *args) {
    jpi_differences_group d = {.right = args->right != 0};
    jpi_segments segments;
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(add_operands(plan, args, &d));
    if (args->segments)
        JPI_TRY(jpi_add_segments(plan, args->segments, args->n, &segments));
    JPI_TRY(jpi_check_overlaps(plan));
    if (args->segments)
        return difference_by_segment(plan, &d, &segments, args->n);

    jpi_shape shape = jpi_elementwise_shape(plan, args->n, &d.packs);
    bool hands_on_edges = plan->call.in_place && shape.blocks > 1;
    uint64_t state_bytes = hands_on_edges ? jpi_state_bytes(shape.blocks, args->in.type->size) : 0;
    return JPI_LAUNCH(plan, adjacent_difference, shape, .differences = d, .bound = args->n,
                      .state = jpi_state(plan, state_bytes));
}

JPI_PRIMITIVE(adjacent_difference, adjacent_difference);
