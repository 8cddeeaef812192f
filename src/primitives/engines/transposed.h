/* How a sort, a top-k or an nth takes segments with an `inner`: it transposes its inputs into scratch,
 * nests its own plan over the rows there, and transposes the results back. */
#ifndef JPI_TRANSPOSED_H
#define JPI_TRANSPOSED_H

#include "primitives/common/segments.h"

#include <jitprim/device/engines/records.h>

/* The members that the args of all three have. */
typedef struct jpi_sorting_args {
    void *all;
    jp_view *keys, *keys_out, *values, *values_out, *indices, *n_device;
    int64_t *n;
    const jp_segments **segments;
} jpi_sorting_args;

#define JPI_SORTING_ARGS(args)                                                                     \
    ((jpi_sorting_args){args, &(args)->keys, &(args)->keys_out, &(args)->values,                   \
                        &(args)->values_out, &(args)->indices, &(args)->n_device, &(args)->n,      \
                        &(args)->segments})

enum { JPI_WHOLE_SEGMENTS = -1 };

/* Plans the rest of a call that has been checked, and changes its args. The outputs have `picks`
 * items a segment, of which those with the index -1 get no key or value; or JPI_WHOLE_SEGMENTS. */
jp_status jpi_nest_transposed(jpi_plan *plan, jpi_sorting_args args, const jpi_sorted_group *views,
                              const jpi_segments *segments, int64_t picks);

#endif
