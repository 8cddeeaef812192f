/* The two methods of jp_reduce_by_index, and what they share. */
#ifndef JPI_BY_INDEX_H
#define JPI_BY_INDEX_H

#include "runtime/primitive.h"

#include <jitprim/device/group/by_index/by_index.h>
#include <jitprim/group.h>

/* A checked call, with a `width` of at least 1. */
typedef struct jpi_by_index {
    const jp_reduce_by_index_args *args;
    jpi_ref n_device, bins_device, indices, values;
    jpi_folding_group folding;
    jpi_results_group results;
    const jp_type *word; /* unsigned; holds any position and any bin, and more */
} jpi_by_index;

/* The most bytes of an accumulator that is folded in shared memory. */
enum { JPI_MAX_BINNED_BYTES = 64 };

/* log2 of the bins in a window. For single values, at most JPI_MAX_BINNED_BYTES, and no more bins
 * than items, the bits of a fold do not depend on which bin of its window it has. */
int jpi_window_bits(const jpi_plan *plan, const jp_type *acc, int64_t bins);

bool jpi_suits_shared_bins(const jpi_plan *plan, const jpi_by_index *call);
jp_status jpi_fold_in_shared_bins(jpi_plan *plan, const jpi_by_index *call);
jp_status jpi_fold_rows(jpi_plan *plan, const jpi_by_index *call);

/* A stable sort of the items by window. */
typedef struct jpi_index_sort {
    int window_bits;
    int64_t windows;
    jp_view values_out, positions_out; /* what to move: one of them */

    /* Found by jpi_sort_indices. Each is an array of words. */
    jpi_ref keys;
    void *starts;    /* of each window among the sorted items, and where the last ends */
    uint64_t mask;   /* the keys' bits that they are sorted by, and those below */
    bool is_checked; /* the keys of all bad indices are all ones, and have been reported */
} jpi_index_sort;

jp_status jpi_sort_indices(jpi_plan *plan, const jpi_by_index *call, jpi_index_sort *sort);

/* For counts of at least 1. */
#endif
