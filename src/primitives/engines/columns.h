/* The host side of the column engine in kernels_src/device/engines/columns/. */
#ifndef JPI_COLUMNS_H
#define JPI_COLUMNS_H

#include "primitives/engines/walker.h"

#include <jitprim/device/engines/columns/columns.h>

typedef struct jpi_column_launch {
    jpi_shape shape;
    jpi_columns_group constants;
    jpi_column_tiling tiling;
} jpi_column_launch;

typedef enum jpi_column_work {
    JPI_COLUMN_FOLD,
    JPI_COLUMN_EXTREMA,
    JPI_COLUMN_SCAN
} jpi_column_work;

/* Whether the engine should take the walk. The segment walker takes any, but is slow down columns. */
bool jpi_suits_columns(const jpi_plan *plan, const jpi_walked *walked, jpi_column_work work);

jpi_column_launch jpi_plan_columns(jpi_plan *plan, const jpi_walked *walked, jpi_column_work work);

#endif
