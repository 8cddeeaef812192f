/* The sort of segments behind jp_sort, and behind jp_top_k where sorting is the better way. */
#ifndef JPI_SEGMENTED_SORT_H
#define JPI_SEGMENTED_SORT_H

#include "primitives/layout.h"
#include "primitives/sort.h"

/* Keys up to this size are moved; for bigger ones their positions are. */
enum { JPI_MAX_HELD_KEY_BYTES = 32 };

/* Up to this many segments each get a large block, since they cannot fill the device anyway. */
enum { JPI_FEW_SEGMENTS = 512 };

/* Takes a call as sort.h describes it. Unless `first_k` is NULL, only that many items of segment s
 * are written, from s * *first_k on. It is added to Args under that name. */
jp_status jpi_segmented_sort(jpi_call *call, const jp_sort_args *args, const jpi_order *order,
                             const jpi_segments *segments, const int64_t *first_k);

/* Unsigned numbers in a primitive's scratch, in rows of one length. There is at least one. */
typedef struct jpi_rows {
    const jp_type *type;
    void *numbers;
    int64_t count, length;
} jpi_rows;

/* Sorts each row in place, in `scratch` of the size that the first gives. The call forgets all that
 * was added to it. */
uint64_t jpi_row_sort_bytes(const jpi_call *call, const jpi_rows *rows);
jp_status jpi_sort_rows(jpi_call *call, const jpi_rows *rows, void *scratch);

/* The type that kernels know as Position, which holds twice any position. */
static inline const jp_type *jpi_position_type(int64_t n) {
    return n <= INT64_C(1) << 31 ? JP_U32 : JP_U64;
}

/* A length that no segment exceeds. */
static inline int64_t jpi_longest_segment(const jpi_segments *segments, int64_t n) {
    return segments->form == JPI_FIXED ? jpi_min(segments->length, n) : n;
}

#endif
