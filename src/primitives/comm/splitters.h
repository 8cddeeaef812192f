/* Where to cut each rank's sorted keys, so that the pieces make up the parts of the whole order. */
#ifndef JPI_SPLITTERS_H
#define JPI_SPLITTERS_H

#include "primitives/comm/team.h"

typedef struct jpi_split {
    jp_view keys;          /* an array of this rank's, sorted */
    const int64_t *starts; /* of each rank's keys; it also gets that stretch of the order */
    jp_sort_args order;    /* only `less`, `fields`, `bits` and `descending` */
    /* No rank has two keys that tie, and those that do all go where the first of them would. */
    bool keeps_ties_together;
} jpi_split;

/* Keys that tie go in the order of their ranks. If `less` proves to be no order, none moves. */
jp_status jpi_find_routes(jpi_team *team, const jpi_split *split, jpi_routes *routes);

#endif
