// jp_extrema down columns.
#pragma once

#include <jitprim/device/engines/columns/columns.h>
#include <jitprim/device/reduce/extremes.h>

// clang-format off
JPI_DECLARE_KERNEL(reduce, column_extrema,
    (USES, extremes)
    (USES, columns)
    (PARAMETER, jpi_column_tiling, tiling)
)
