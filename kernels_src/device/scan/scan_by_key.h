// jp_scan with keys.
#pragma once

#include <jitprim/device/engines/window.h>
#include <jitprim/device/scan/prefixes.h>

// clang-format off
JPI_DECLARE_KERNEL(scan, scan_by_key,
    (USES, prefixes)
    (OPERANDS, View, keys)
    (OPERANDS, Operator, equal)
    (USES, window)
    (CONSTANT, reverse, false)
    (PARAMETER, int64_t, bound)
    (PARAMETER, uint64_t, *state)
)
