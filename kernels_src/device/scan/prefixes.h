// What every form of jp_scan has.
#pragma once

#include <jitprim/device/common/declare.h>

// clang-format off
JPI_DECLARE_GROUP(prefixes,
    (OPERANDS, View, n_device, in, out, init, total)
    (OPERANDS, None, inits)
    (OPERANDS, Operator, op)
    (TYPE, Acc, int)
    (CONSTANT, exclusive, false)
)
