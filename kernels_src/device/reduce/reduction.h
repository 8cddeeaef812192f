// What jp_reduce has, with segments or without.
#pragma once

#include <jitprim/device/common/declare.h>

// clang-format off
JPI_DECLARE_GROUP(reduction,
    (OPERANDS, View, n_device, in, out, init)
    (OPERANDS, None, inits)
    (OPERANDS, Operator, op)
    (TYPE, Acc, int)
    (CONSTANT, require_results, true)
)
