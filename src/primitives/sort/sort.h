/* The algorithms behind jp_sort. jp_top_k nests the last. */
#ifndef JPI_SORT_H
#define JPI_SORT_H

#include "primitives/common/segments.h"
#include "primitives/engines/records.h"

#include <jitprim/device/sort/turns.h>

/* A checked call. At least one output is given, and values and values_out are given together. */
typedef struct jpi_sorting {
    jpi_sorted_group views;
    jpi_order order;
    int64_t n;
} jpi_sorting;

/* Refuses views with no output, or with one that its input cannot be converted to. */
jp_status jpi_check_sort_outputs(const jpi_sorted_group *views);

/* For an order that is_radix. */
jp_status jpi_whole_sort(jpi_plan *plan, const jpi_sorting *sorting);

/* What its two algorithms share. kernels_src/device/sort/turns.h says how the device chooses. */
typedef struct jpi_whole_sorting {
    const jpi_sorting *sorting;
    jpi_records records;
    const jp_type *count; /* holds four times n */
    bool gathers, test_force_rerank, test_force_sample;
    bool may_sample, may_be_bare; /* the plan has launches of the sample sort; for bare floats */
    int64_t least_sampled;        /* fewer items on the device take the radix sort */
    int64_t least_uneven;         /* and so do fewer than this, unless their keys repeat often */
    jpi_workspace spare, work;    /* with a gather to come, positions are left in `work` */
    jpi_turns *turns;
} jpi_whole_sorting;

enum { JPI_MAX_WHOLE_CARRIED_BYTES = 16 };

jp_status jpi_radix_sort(jpi_plan *plan, const jpi_whole_sorting *whole);
jp_status jpi_sample_sort(jpi_plan *plan, const jpi_whole_sorting *whole);

/* For any order. */
jp_status jpi_merge_sort(jpi_plan *plan, const jpi_sorting *sorting);

/* Unless `first_k` is NULL, only that many items of segment s are written, from s * first_k on. */
jp_status jpi_segmented_sort(jpi_plan *plan, const jpi_sorting *sorting,
                             const jpi_segments *segments, jpi_ref first_k);

/* The most that a segmented sort or a top-k carries as a key. */
enum { JPI_MAX_SEGMENTED_KEY_BYTES = 32 };

/* Up to this many segments each get a large block, since they cannot fill the device anyway. */
enum { JPI_FEW_SEGMENTS = 512 };

#endif
