// What jp_adjacent_difference has, with segments or without.
#pragma once

#include <jitprim/device/common/packs.h>

// clang-format off
JPI_DECLARE_GROUP(differences,
    (OPERANDS, View, n_device, in, out)
    (OPERANDS, Operator, op)
    (USES, packs)
    (TYPE, Difference, int) // in which the default operator subtracts
    (CONSTANT, right, false)
)
