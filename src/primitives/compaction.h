/* The host side of kernels_src/device/compaction.cuh. */
#ifndef JPI_COMPACTION_H
#define JPI_COMPACTION_H

#include "primitives/engines.h"

/* A tile has read its input and n_device before any other can write over them. */
enum {
    JPI_COLUMN = JPI_WIDE | JPI_IN_PLACE,        /* an input that may be compacted in place */
    JPI_OVER_COLUMN = JPI_AT_MOST | JPI_IN_PLACE /* an output that may lie over one */
};

/* Checks `n`, and adds n_device such that a count may be written over it. */
jp_status jpi_compaction_count(jpi_call *call, int64_t *n, const jp_view *n_device);

/* Adds an optional output of one count of at most `n`. */
jp_status jpi_count_output(jpi_call *call, const char *name, const jp_view *view, int64_t n);

/* Adds an optional output that gets at most `n` of the items of the input `in`. */
jp_status jpi_picked_output(jpi_call *call, const char *name, const jp_view *view,
                            const char *in_name, const jp_view *in, int64_t n, unsigned flags);

/* The kernel's Count. */
const jp_type *jpi_count_type(int64_t n);

typedef struct jpi_compaction {
    jpi_shape shape;
    int64_t n;
    void *state;
    int lead; /* how many tiles ahead a block prefetches */
} jpi_compaction;

/* How many of its items a primitive mostly writes. Any share is right, but this one is fastest. */
typedef enum jpi_picking {
    JPI_PICKS_FEW,
    JPI_PICKS_FOLDS, /* few, with the folds of the other column between them */
    JPI_PICKS_ANY,
    JPI_PICKS_ALL
} jpi_picking;

/* Tunes a kernel whose tile has columns of these types, of which the other may be NULL. */
jpi_compaction jpi_plan_compaction(jpi_call *call, int64_t n, jpi_picking picking,
                                   const jp_type *column, const jp_type *other_column);

/* Gets state for tallies of `tally_bytes`, and launches a kernel of (Args, n, state, lead). */
jp_status jpi_launch_compaction(jpi_call *call, const char *kernel, jpi_compaction plan,
                                uint64_t tally_bytes);

#endif
