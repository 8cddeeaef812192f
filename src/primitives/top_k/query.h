/* What jp_top_k and jp_nth share. Both ask each segment for windows of its sorted order: a top-k for
 * the first k, and jp_nth for k items at each rank. */
#ifndef JPI_QUERY_H
#define JPI_QUERY_H

#include "primitives/sort/sort.h"

#include <jitprim/device/top_k/results.h>

typedef struct jpi_query {
    jpi_sorting sorting;
    jpi_segments segments;
    jpi_top_k_group group;
    int64_t rank_count, k; /* the windows of a segment, and the items of each */
    bool unordered;
} jpi_query;

/* The members that the args of both have. */
typedef struct jpi_query_args {
    const jp_view *keys, *keys_out, *values, *values_out, *indices, *n_device;
    int64_t n;
    const jp_segments *segments;
    jpi_order order;
} jpi_query_args;

#define JPI_QUERY_ARGS(args)                                                                       \
    &(jpi_query_args) {                                                                            \
        &(args)->keys, &(args)->keys_out, &(args)->values, &(args)->values_out, &(args)->indices,  \
            &(args)->n_device, (args)->n, (args)->segments, {                                      \
            (args)->keys.type, (args)->less, (args)->fields, (args)->bits, (args)->descending != 0 \
        }                                                                                          \
    }

/* Checks and adds them. The query has its rank_count and k, which are not negative. */
jp_status jpi_add_query(jpi_plan *plan, const jpi_query_args *args, jpi_query *query);

static inline int64_t jpi_longest(const jpi_query *query) {
    return jpi_longest_segment(&query->segments, query->sorting.n);
}

/* About the mean. It changes with n only just past a power of two, as jp_prepare needs. */
int64_t jpi_usual_length(const jpi_query *query);

/* Whether jpi_floyd_rivest can answer, and sooner than a sort would. */
bool jpi_can_select(const jpi_plan *plan, const jpi_query *query);
jp_status jpi_floyd_rivest(jpi_plan *plan, const jpi_query *query);

/* Indices in sorted order, `stride` apart. In a top-k each segment has `row_length` of them. */
typedef struct jpi_sorted_indices {
    void *first;
    int64_t stride, row_length;
} jpi_sorted_indices;

/* Writes the outputs from `sorted`, or if that is zero what a sort that stops at k has not. */
jp_status jpi_finish_query(jpi_plan *plan, const jpi_query *query, jpi_sorted_indices sorted);

#endif
