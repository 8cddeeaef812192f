// jp_scan down columns.
#pragma once

#include <jitprim/device/engines/columns/columns.h>
#include <jitprim/device/scan/prefixes.h>

// clang-format off
JPI_DECLARE_KERNEL(scan, column_scan,
    (USES, prefixes)
    (USES, columns)
    (PARAMETER, jpi_column_tiling, tiling)
)
