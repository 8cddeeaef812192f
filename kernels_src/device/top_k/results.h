// What the kernels of jp_top_k and jp_nth share. Their records carry nothing but a key's bits.
#pragma once

#include <jitprim/device/common/segments.h>
#include <jitprim/device/engines/records.h>

// clang-format off
JPI_DECLARE_GROUP(top_k,
    (USES, sorted)
    (USES, records)
    (USES, segments)
    (OPERANDS, View, count)
    (OPERANDS, View, ranks)         // of jp_nth
    (OPERANDS, Number, rank_count)  // 1 in a top-k
    (OPERANDS, Number, first_k)     // the items of a window: k, or the width of jp_nth
)
