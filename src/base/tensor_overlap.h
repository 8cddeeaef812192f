/* Whether items of tensors share a byte. That is a subset-sum problem, so the search has a bound,
 * and the answer is true only where it is certain. */
#ifndef JPI_TENSOR_OVERLAP_H
#define JPI_TENSOR_OVERLAP_H

#include "base/views.h"

/* For checked spans that have items, with a layout or without. */
bool jpi_tensors_overlap(const jpi_span *a, const jpi_span *b);
bool jpi_overlaps_itself(const jpi_span *span);

/* Whether the layouts of two spans put each item as far from item 0. */
bool jpi_tensors_coincide(const jpi_span *a, const jpi_span *b);

#endif
