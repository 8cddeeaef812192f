// The second launch of heads.h.
#pragma once

#include <jitprim/device/group/by_key/heads.h>

// clang-format off
JPI_DECLARE_KERNEL(group, write_heads,
    (OPERANDS, View, n_device, keys_out, groups)
    (TYPE, Key, int)
    (TYPE, Word, uint32_t)
    (PARAMETER, jpi_heads, heads)
    (PARAMETER, JPI_POINTER(Word), origins) // for `groups`: each sorted key's place among the kept
    (PARAMETER, JPI_POINTER(Word), kept)    // the position of each of those; null if all are kept
    (PARAMETER, JPI_POINTER(Word), starts)  // outputs: where each group starts, and the last ends
    (PARAMETER, JPI_POINTER(Word), count)
)
