/* For each primitive, a function that draws a case, RUNs it and writes what it should give. */
#ifndef DIFFERENTIAL_FAMILIES_H
#define DIFFERENTIAL_FAMILIES_H

/* The slowest references come first, so that their huge cases start early. */
#define FAMILIES(X)                                                                                \
    X(sort)                                                                                        \
    X(segmented_sort)                                                                              \
    X(top_k)                                                                                       \
    X(nth)                                                                                         \
    X(merge)                                                                                       \
    X(set_operation)                                                                               \
    X(search)                                                                                      \
    X(group_by)                                                                                    \
    X(join)                                                                                        \
    X(reduce_by_index)                                                                             \
    X(scan)                                                                                        \
    X(reduce)                                                                                      \
    X(select)                                                                                      \
    X(histogram)                                                                                   \
    X(reduce_by_key)                                                                               \
    X(partition)                                                                                   \
    X(unique)                                                                                      \
    X(segmented_reduce)                                                                            \
    X(segmented_scan)                                                                              \
    X(scan_by_key)                                                                                 \
    X(segmented_top_k)                                                                             \
    X(extrema)                                                                                     \
    X(spmv)                                                                                        \
    X(run_length_encode)                                                                           \
    X(run_length_decode)                                                                           \
    X(transform)                                                                                   \
    X(adjacent_difference)                                                                         \
    X(for_each)                                                                                    \
    X(find)                                                                                        \
    X(copy_batched)                                                                                \
    X(copy_strided)

#define DECLARE_FAMILY(name) void name##_case(void);
FAMILIES(DECLARE_FAMILY)

#define NUMBER_FAMILY(name) FAMILY_##name,
enum { FAMILIES(NUMBER_FAMILY) FAMILY_COUNT };

#endif
