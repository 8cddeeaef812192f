/* The algorithms behind jp_sort.
 *
 * Each gets a checked call whose Args hold n_device, keys, keys_out, values, values_out, indices,
 * the order, and the segments if there are any. At least one output is given, and values and
 * values_out are given together. With `call->in_place`, keys_out or values_out is the memory of
 * keys or values, or of one of their columns. */
#ifndef JPI_SORT_H
#define JPI_SORT_H

#include "primitives/order.h"
#include "primitives/segments.h"

/* For an order that is_radix. */
jp_status jpi_radix_sort(jpi_call *call, const jp_sort_args *args, const jpi_order *order);

/* For any order. */
jp_status jpi_merge_sort(jpi_call *call, const jp_sort_args *args, const jpi_order *order);

/* The bytes of a BlockRadixRankStorage, and of a BlockRadixSortStorage for keys alone. */
int jpi_block_rank_bytes(int threads);
int jpi_block_sort_bytes(int threads, int items, int key_bits);

/* Refuses args with no output, or with one that its input cannot be converted to. */
jp_status jpi_check_sort_outputs(const jp_sort_args *args);

#endif
