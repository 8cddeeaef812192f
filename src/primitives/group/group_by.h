/* The two methods of jp_group_by. */
#ifndef JPI_GROUP_BY_H
#define JPI_GROUP_BY_H

#include "primitives/common/order.h"

#include <jitprim/device/group/by_key/hashed.h>
#include <jitprim/group.h>

/* A checked call. */
typedef struct jpi_grouping {
    const jp_group_by_args *args;
    jpi_order order;
    jpi_ref n_device, keys, keep, keys_out, values_out, counts, groups, count;
    const jp_type *acc;  /* NULL without values */
    const jp_type *word; /* unsigned; holds any count */
} jpi_grouping;

bool jpi_suits_hashing(const jpi_plan *plan, const jpi_grouping *call);

/* Writes all outputs but `count`, unless the data make it fail. *outcome says so, on the device. */
jp_status jpi_group_by_hashing(jpi_plan *plan, const jpi_grouping *call,
                               jpi_hash_outcome **outcome);

/* Groups the items that hashing has left over, or all if `hashed` is NULL, and writes `count`. */
jp_status jpi_group_by_sorting(jpi_plan *plan, const jpi_grouping *call, jpi_hash_outcome *hashed);

#endif
