// The last launch of jp_group_by.
#pragma once

#include <jitprim/device/common/declare.h>

// clang-format off
JPI_DECLARE_KERNEL(group, count_groups,
    (OPERANDS, View, n_device) // of the items that were left to the sort
    (OPERANDS, View, keys)     // with `keep`, these two are given only for `groups`
    (OPERANDS, Predicate, keep)
    (OPERANDS, View, groups, counts, count)
    (TYPE, Word, uint32_t)
    (PARAMETER, int64_t, bound)
    (PARAMETER, JPI_POINTER(Word), starts)
    (PARAMETER, JPI_POINTER(Word), sorted_groups)
    (PARAMETER, int64_t, *hashed_groups) // null if there was no hashing
)
