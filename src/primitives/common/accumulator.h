/* The type in which a fold works. By default it is chosen so that no input changes on its way in. */
#ifndef JPI_ACCUMULATOR_H
#define JPI_ACCUMULATOR_H

#include "runtime/primitive.h"

#include <jitprim/segments.h>

/* `in` and one of the outputs are given. */
typedef struct jpi_fold_views {
    jpi_ref in, out, total, init;
} jpi_fold_views;

/* Sets *acc to the checked `given`, or without one to the default, and adds the operator on it. */
jp_status jpi_accumulator(jpi_plan *plan, jpi_fold_views views, const jp_type *given,
                          const jp_code *op, const jp_type **acc, jpi_ref *added_op);

/* Adds the optional `inits` of `count` segments, which cannot go with `init`. An output with the
 * flag JPI_IN_PLACE_2 may be in their place. */
jp_status jpi_add_inits(jpi_plan *plan, const jp_view *inits, const jp_segments *segments,
                        int64_t count, jpi_ref init, jpi_ref *added);

/* `acc`, or if `op` would see an integer of type `item` change in it, a type that keeps it. */
const jp_type *jpi_keep_items(const jp_type *acc, const jp_type *item, const jp_code *op);

/* The same for a single term or factor, which may be left out. A fraction cannot widen a default
 * integer accumulator, since that would round the items, so it is refused. */
jp_status jpi_keep_term(const jp_type **acc, jpi_ref term, const jp_code *op);

/* For an output that gets folds of `op` in the type `acc`: if `op` has an identity that the output
 * cannot hold, the output gets its own type's identity instead. */
void jpi_keep_identity(jpi_ref out, const jp_type *acc, const jp_code *op);

#endif
