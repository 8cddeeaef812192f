// jp_reduce down columns.
#pragma once

#include <jitprim/device/engines/columns/columns.h>
#include <jitprim/device/reduce/reduction.h>

// clang-format off
JPI_DECLARE_KERNEL(reduce, column_reduce,
    (USES, reduction)
    (USES, columns)
    (PARAMETER, jpi_column_tiling, tiling)
)
